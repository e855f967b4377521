"""The tables of format 1 that hold what was learned from reviews."""

CASES = ""
