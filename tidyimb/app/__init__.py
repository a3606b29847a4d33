"""The classroom app that `tidyimb explore` serves."""
