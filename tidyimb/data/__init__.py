"""Users' frames, factors, the outcome and its event, and the rows that a fit learns from."""
