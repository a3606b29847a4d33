"""The nearest-neighbour search."""
