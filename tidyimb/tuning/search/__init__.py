"""Strategies that decide which trials to run."""
