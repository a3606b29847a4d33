"""Comparing strategies on a table that nobody has prepared, and writing the result up as a page."""
