"""Discriminant analysis and naive Bayes."""
