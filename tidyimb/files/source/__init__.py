"""Open a file, and turn its bytes into text."""
