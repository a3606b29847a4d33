"""probably's calibrators, which are learned from a frame of predictions or from resampling results."""
