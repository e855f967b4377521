"""Judging: the three contracts, admission, evidence, redaction and the judges."""
