"""Workflows: a preprocessor and a model that are fitted and applied as one."""
