"""The tables of format 1 that hold what was learned from reviews."""

from engine.records.cases import PARTICULAR

IS_CORRECTION = "(note != '' OR edit != '')"
IS_STANDING = f"reach > {PARTICULAR} AND {IS_CORRECTION}"

# `case_words` is a plain table, not FTS5, so that a word's latest cases in one workspace are a
# short range of the key, and a forgotten case leaves nothing behind. `place` is a workspace's hash,
# with its bits inverted for corrections.
CASES = """
CREATE TABLE cases (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    run_id TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    at REAL NOT NULL,
    outcome TEXT NOT NULL,
    reach INTEGER NOT NULL,
    workspace TEXT NOT NULL,
    task TEXT NOT NULL,
    note TEXT NOT NULL,
    edit TEXT NOT NULL,
    answer TEXT NOT NULL
);
CREATE INDEX cases_by_run ON cases (run_id);
CREATE INDEX cases_by_workspace ON cases (workspace);
CREATE INDEX corrections ON cases (workspace, reach) WHERE note != '' OR edit != '';

CREATE TABLE case_words (
    place INTEGER NOT NULL,
    word TEXT NOT NULL,
    case_id INTEGER NOT NULL REFERENCES cases (id) ON DELETE CASCADE,
    PRIMARY KEY (place, word, case_id)
) WITHOUT ROWID;
CREATE INDEX case_words_by_case ON case_words (case_id);
"""
