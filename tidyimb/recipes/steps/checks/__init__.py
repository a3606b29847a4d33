"""Steps that change nothing, and stop at rows that break a rule."""
