"""One importer for each corpus. Each takes the corpus's official layout, in any audio format."""
