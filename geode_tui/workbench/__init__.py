"""The terminal app: its frame, its panes and their widgets."""
