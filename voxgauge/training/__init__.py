"""Training acoustic models: accumulate, sum, update."""
