"""Figures that say how right a result is."""
