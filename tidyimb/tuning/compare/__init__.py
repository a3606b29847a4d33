"""Comparing remedies for imbalance."""
