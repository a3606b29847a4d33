"""Fitting and scoring candidates on resamples, on any number of workers."""
