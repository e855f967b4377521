"""The geode-tui engine."""
