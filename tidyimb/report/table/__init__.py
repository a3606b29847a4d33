"""What is decided about a user's table before any model is fitted."""
