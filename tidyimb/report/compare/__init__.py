"""The run and the page of `tidyimb compare`."""
