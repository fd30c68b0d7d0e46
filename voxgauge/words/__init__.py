"""Recognising isolated words, from a few examples or with a phone model."""
