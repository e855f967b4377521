"""The plain values that the layers pass around: runs, events, verdicts and model messages."""
