"""A typed decision for each row of a table, or each of many files: the tool and its parts.

`tables` and `files` read the input, `question` is what is asked, `job` asks it, and `results`
and `summary` say what came of it. The command `decide` is built from the same parts.
"""
