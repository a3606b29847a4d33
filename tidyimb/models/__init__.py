"""Model specifications and their fits, as in parsnip."""
