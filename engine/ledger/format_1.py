"""The tables of format 1 that hold runs, their timelines and the search index."""

# Short columns come first, so that a listing never reads past a long answer or diff.
RUNS = """
CREATE TABLE runs (
    position INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    status TEXT NOT NULL,
    created_at REAL NOT NULL,
    updated_at REAL NOT NULL,
    outcome TEXT,
    judge TEXT,
    verdict_id INTEGER,
    was_held INTEGER NOT NULL DEFAULT 0,
    approved_at REAL,
    delivered_at REAL,
    override INTEGER NOT NULL DEFAULT 0,
    mark TEXT,
    unread INTEGER NOT NULL DEFAULT 0,
    for_any_worker INTEGER NOT NULL DEFAULT 0,
    asked_to_stop INTEGER NOT NULL DEFAULT 0,
    schedule_id INTEGER REFERENCES schedules (id) ON DELETE SET NULL,
    due_at REAL,
    indexed_through INTEGER NOT NULL DEFAULT 0,
    parent_id TEXT REFERENCES runs (id) ON DELETE SET NULL,
    workspace TEXT NOT NULL,
    model TEXT NOT NULL,
    review TEXT NOT NULL,
    options TEXT NOT NULL,
    agent_usage TEXT NOT NULL DEFAULT '{}',
    judge_usage TEXT NOT NULL DEFAULT '{}',
    digest TEXT NOT NULL DEFAULT '',
    request TEXT NOT NULL,
    cause TEXT NOT NULL DEFAULT '',
    permission TEXT NOT NULL DEFAULT 'null',
    text TEXT NOT NULL DEFAULT '',
    pending_text TEXT,
    byproducts TEXT NOT NULL DEFAULT '[]',
    changes TEXT NOT NULL DEFAULT '[]',
    CHECK ((status = 'held') = (pending_text IS NOT NULL)),
    CHECK (text = '' OR status IN ('delivered', 'undone'))
);
CREATE INDEX runs_by_status ON runs (status);
CREATE INDEX runs_by_parent ON runs (parent_id) WHERE parent_id IS NOT NULL;
CREATE INDEX runs_for_filters ON runs (position, status, outcome, judge, workspace, created_at);
"""

TIMELINE = """
CREATE TABLE events (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    run_id TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    at REAL NOT NULL,
    kind TEXT NOT NULL,
    data TEXT NOT NULL
);
CREATE INDEX events_by_run ON events (run_id);
CREATE TRIGGER events_are_never_changed BEFORE UPDATE ON events
BEGIN SELECT RAISE(ABORT, 'the timeline is append-only'); END;
CREATE TRIGGER events_go_only_with_their_run BEFORE DELETE ON events
WHEN EXISTS (SELECT 1 FROM runs WHERE id = old.run_id)
BEGIN SELECT RAISE(ABORT, 'the timeline is append-only'); END;

CREATE TABLE observations (
    event_id INTEGER PRIMARY KEY REFERENCES events (id) ON DELETE CASCADE,
    run_id TEXT NOT NULL,
    number INTEGER NOT NULL,
    tool TEXT NOT NULL,
    result TEXT NOT NULL,
    source TEXT NOT NULL,
    images TEXT NOT NULL,
    arguments TEXT NOT NULL,
    output TEXT NOT NULL
);
CREATE INDEX observations_by_run ON observations (run_id);

CREATE TABLE verdicts (
    event_id INTEGER PRIMARY KEY REFERENCES events (id) ON DELETE CASCADE,
    run_id TEXT NOT NULL,
    purpose TEXT NOT NULL,
    attempt INTEGER NOT NULL,
    outcome TEXT NOT NULL,
    judge TEXT NOT NULL,
    route TEXT NOT NULL,
    served_model TEXT NOT NULL,
    seconds REAL NOT NULL,
    checked_sources INTEGER NOT NULL,
    saw_changes INTEGER NOT NULL,
    invalid INTEGER NOT NULL,
    in_cascade INTEGER NOT NULL,
    usage TEXT NOT NULL,
    probabilities TEXT NOT NULL,
    reason TEXT NOT NULL,
    raw_reply TEXT NOT NULL,
    judge_input TEXT NOT NULL
);
CREATE INDEX verdicts_by_run ON verdicts (run_id);
"""

WORK_IN_HAND = """
CREATE TABLE inbox (
    id INTEGER PRIMARY KEY,
    run_id TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    text TEXT NOT NULL
);
CREATE INDEX inbox_by_run ON inbox (run_id);

-- A row stands while a run's files are being written. One left behind means a crash.
CREATE TABLE transfers (
    run_id TEXT PRIMARY KEY REFERENCES runs (id),
    undoing INTEGER NOT NULL
);

CREATE TABLE permission_rules (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    workspace TEXT NOT NULL,
    kind TEXT NOT NULL,
    subject TEXT NOT NULL,
    allowed INTEGER NOT NULL,
    UNIQUE (workspace, kind, subject)
);
"""

# One document for each run, so that a query's words may come from different parts of it. The
# index keeps no text of its own. `indexed_through` moves only when the status does, which keeps
# indexing out of the agent's steps and the view stable for the triggers that remove a document.
SEARCH = """
CREATE VIEW run_documents AS
SELECT position, id, request, coalesce(pending_text, text) AS answer, (
    SELECT group_concat(arguments || char(10) || output, char(10)) FROM observations
    WHERE run_id = runs.id AND event_id <= runs.indexed_through
) AS observed
FROM runs;

CREATE VIRTUAL TABLE search USING fts5(
    id, request, answer, observed,
    content='', tokenize='unicode61 remove_diacritics 2', prefix='1 2 3', detail=none
);

CREATE TRIGGER index_new_run AFTER INSERT ON runs BEGIN
    INSERT INTO search (rowid, id, request, answer, observed)
    SELECT * FROM run_documents WHERE position = new.position;
END;
CREATE TRIGGER unindex_deleted_run BEFORE DELETE ON runs BEGIN
    INSERT INTO search (search, rowid, id, request, answer, observed)
    SELECT 'delete', * FROM run_documents WHERE position = old.position;
END;
CREATE TRIGGER unindex_changed_run BEFORE UPDATE ON runs
WHEN (old.indexed_through, coalesce(old.pending_text, old.text))
  != (new.indexed_through, coalesce(new.pending_text, new.text)) BEGIN
    INSERT INTO search (search, rowid, id, request, answer, observed)
    SELECT 'delete', * FROM run_documents WHERE position = old.position;
END;
CREATE TRIGGER index_changed_run AFTER UPDATE ON runs
WHEN (old.indexed_through, coalesce(old.pending_text, old.text))
  != (new.indexed_through, coalesce(new.pending_text, new.text)) BEGIN
    INSERT INTO search (rowid, id, request, answer, observed)
    SELECT * FROM run_documents WHERE position = new.position;
END;
"""
