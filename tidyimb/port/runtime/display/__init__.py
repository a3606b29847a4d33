"""Plots, tables and descriptions."""
