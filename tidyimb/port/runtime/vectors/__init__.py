"""Functions of vectors: numbers, text, factors, dates and random draws."""
