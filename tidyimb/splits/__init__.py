"""Splitting rows into training, validation and test sets, as rsample does."""
