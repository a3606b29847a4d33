"""Resampling and tuning workflows, alone or in sets, and comparing strategies for imbalance."""
