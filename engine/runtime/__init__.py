"""The life of a run outside the loop: queueing it, owning it, executing it and reviewing it."""
