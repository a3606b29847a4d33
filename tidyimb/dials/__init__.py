"""R's dials: the ranges of tuning parameters, and grids of candidates."""
