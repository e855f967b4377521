"""Trials: whole runs of the real loop, graded by rules that the agent cannot see."""
