"""Ported documents: `cells.py` translates, and `quarto.py` and `notebook.py` write the result."""
