"""What a fit remembers of its training rows: counts and distributions, and never a row."""
