"""Schemes that compute case weights from the training rows."""
