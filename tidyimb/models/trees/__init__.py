"""Decision trees, bagging and forests."""
