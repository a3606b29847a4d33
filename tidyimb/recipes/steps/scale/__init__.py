"""Steps that rescale or transform numbers."""
