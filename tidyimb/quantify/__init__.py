"""Quantification: how many unlabelled rows belong to each class."""
