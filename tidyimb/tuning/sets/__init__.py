"""Workflow sets."""
