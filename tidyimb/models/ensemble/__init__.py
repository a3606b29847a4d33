"""Ensembles of a model on balanced samples."""
