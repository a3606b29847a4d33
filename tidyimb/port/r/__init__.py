"""Reading R: the grammar, the tree, and documents with chunks."""
