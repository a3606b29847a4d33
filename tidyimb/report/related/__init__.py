"""The search for rows that must stay in one fold."""
