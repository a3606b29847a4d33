"""Find the header and the index column of a table."""
