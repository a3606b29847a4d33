"""Functions of vectors: numbers, factors, dates and random draws."""
