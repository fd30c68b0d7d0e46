"""What every compiled loop is built from: the `kernel` decorator, and vectors of lanes."""
