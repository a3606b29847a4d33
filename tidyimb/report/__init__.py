"""What `tidyimb compare` and `tidyimb fit` do with a table that nobody has prepared, and the pages that they write."""
