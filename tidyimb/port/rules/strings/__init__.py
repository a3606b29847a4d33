"""stringr, and base R's functions for text."""
