"""Steps that remove columns or rows."""
