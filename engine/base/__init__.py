"""What every other layer builds on: errors, text, files, locks, the home folder and redaction."""
