"""The command line. A command is a function from parsed arguments to an exit code."""
