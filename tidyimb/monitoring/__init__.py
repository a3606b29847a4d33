"""Comparing new rows with those on which a model was trained."""
