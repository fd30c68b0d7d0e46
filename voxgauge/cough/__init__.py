"""Finding coughs and their phases."""
