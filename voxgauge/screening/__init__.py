"""Screening studies: classifiers on measures, and the guards that keep their figures honest."""
