"""Sampling algorithms on plain arrays. The recipe steps that wrap them are in `recipes.steps`."""
