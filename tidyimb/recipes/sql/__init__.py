"""Users' expressions, and the check of SQL text."""
