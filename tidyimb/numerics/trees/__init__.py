"""Trees as flat arrays, and the compiled loops that grow and walk them."""
