"""Files, and the data sets of R's packages."""
