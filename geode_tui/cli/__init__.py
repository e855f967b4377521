"""The command line. A handler returns its exit code, or None for success."""
