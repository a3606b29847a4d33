"""Engines: arrays in, predictions out. Only this layer knows the libraries that fit models."""
