"""The parts of a run under review: its tabs, its diff, its files, and the queue."""
