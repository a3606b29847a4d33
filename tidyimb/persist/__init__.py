"""Fits in files: data only, in a format that later releases go on reading."""

from tidyimb.persist.verbs import load, save

__all__ = ["load", "save"]
