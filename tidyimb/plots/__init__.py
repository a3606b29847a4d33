"""Plots. Importing this registers them with `autoplot`; plotnine itself loads when the first is drawn."""

from tidyimb.plots import confusion, frames, stacks, trees, tuning

__all__ = ["confusion", "frames", "stacks", "trees", "tuning"]
