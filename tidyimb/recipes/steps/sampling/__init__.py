"""Steps that balance the classes, by sampling or by weights."""
