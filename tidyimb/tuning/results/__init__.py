"""The results of a run, and choosing among its candidates."""
