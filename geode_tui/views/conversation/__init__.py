"""A thread as a conversation: what was said, the work between, and what waits for a decision."""
