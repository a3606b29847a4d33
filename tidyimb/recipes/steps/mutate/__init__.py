"""Steps that compute columns with the user's expressions or transformers."""
