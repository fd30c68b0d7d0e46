"""Infants: their cries, and a learner of melodies."""
