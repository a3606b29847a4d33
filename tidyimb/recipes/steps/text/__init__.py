"""Steps that turn free text into tokens, and tokens into numbers."""
