"""The verbs of dplyr, tidyr and janitor that Polars lacks."""
