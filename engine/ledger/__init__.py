"""The SQLite record of every run."""
