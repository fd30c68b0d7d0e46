"""Prosody: pitch, stress, phrases, word boundaries and sentence modality."""
