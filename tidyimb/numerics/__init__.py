"""Numerical methods on plain arrays, which models, steps and samplers share."""
