"""The one way to be parallel: map over pieces of a corpus, and reduce in order."""
