"""Recordings, transcripts, lexicons and tables, and the files that hold them."""
