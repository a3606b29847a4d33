"""The metrics themselves."""
