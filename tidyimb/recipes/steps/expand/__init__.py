"""Steps that make several columns from others."""
