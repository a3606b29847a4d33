"""Boosted trees, and forests on xgboost."""
