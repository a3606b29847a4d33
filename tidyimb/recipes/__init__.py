"""Recipes: lists of preprocessing steps that learn from training rows."""
