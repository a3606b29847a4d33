"""Stacks: workflows whose predictions are blended by weights that are learned on held-out rows."""
