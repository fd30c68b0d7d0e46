"""Pronunciation verification: how well each expected phone was said, and what was said instead."""
