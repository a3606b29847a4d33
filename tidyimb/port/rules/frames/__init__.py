"""dplyr, tidyr, tibble and janitor."""
