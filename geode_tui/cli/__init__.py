"""The command line. Each command is a function of the parsed arguments that returns an exit code."""
