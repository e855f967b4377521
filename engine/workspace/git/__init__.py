"""The user's own git, run outside the sandbox: reading a history, and committing at approval."""
