"""The null model."""
