"""Frames at the door, factors, the outcome and its event, and the rows that a fit learns from."""
