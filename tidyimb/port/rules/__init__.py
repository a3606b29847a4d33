"""Translations of the R that courses use around tidymodels. Importing a module registers its rules."""

from tidyimb.port.rules import (
    base,
    control,
    dplyr,
    factors,
    files,
    indexing,
    mutate,
    operators,
    summaries,
    tidyr,
)

__all__ = [
    "base",
    "control",
    "dplyr",
    "factors",
    "files",
    "indexing",
    "mutate",
    "operators",
    "summaries",
    "tidyr",
]
