"""Translations of the R that courses use around tidymodels. Importing a module registers its rules."""

# ruff: noqa: F401
from tidyimb.port.rules import (
    base,
    comparisons,
    conditions,
    control,
    dplyr,
    factors,
    files,
    indexing,
    mutate,
    operators,
    purrr,
    summaries,
    tidyr,
)
