"""Reading users' own files."""
