"""Judges the turns of Claude Code, Codex and other agents, from their transcripts."""
