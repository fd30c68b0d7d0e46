"""The commands. Each parses, calls the library and writes. Numerical libraries load only inside a command."""
