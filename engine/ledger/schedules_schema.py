"""The tables of format 1 that hold schedules and what their runs hand on."""

# The trigger queues a hand-off in the same transaction as the move, whichever process makes it.
SCHEDULES = """
CREATE TABLE schedules (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    state TEXT NOT NULL,
    next_at REAL,
    started_at REAL NOT NULL,
    kind TEXT NOT NULL,
    spec TEXT NOT NULL,
    zone TEXT NOT NULL,
    daily_cost REAL NOT NULL,
    workspace TEXT NOT NULL,
    options TEXT NOT NULL,
    append_to TEXT,
    command TEXT,
    notify TEXT,
    note TEXT NOT NULL DEFAULT '',
    task TEXT NOT NULL
);
CREATE INDEX schedules_by_time ON schedules (next_at) WHERE state = 'active';
CREATE UNIQUE INDEX one_run_for_a_due_time ON runs (schedule_id, due_at)
WHERE schedule_id IS NOT NULL;
CREATE INDEX unread_runs ON runs (position) WHERE unread;

CREATE TABLE handoffs (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    run_id TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    kind TEXT NOT NULL,
    target TEXT NOT NULL,
    state TEXT NOT NULL DEFAULT 'pending',
    problem TEXT NOT NULL DEFAULT ''
);
CREATE INDEX handoffs_by_run ON handoffs (run_id);
CREATE INDEX open_handoffs ON handoffs (state) WHERE state != 'done';

CREATE TRIGGER hand_on_scheduled_run AFTER UPDATE OF status ON runs
WHEN new.schedule_id IS NOT NULL BEGIN
    INSERT INTO handoffs (run_id, kind, target)
    SELECT new.id, kind, target FROM (
        SELECT 'append' AS kind, append_to AS target FROM schedules
        WHERE id = new.schedule_id AND new.status = 'delivered'
        UNION ALL SELECT 'command', command FROM schedules
        WHERE id = new.schedule_id AND new.status = 'delivered'
        UNION ALL SELECT 'notice', notify FROM schedules
        WHERE id = new.schedule_id AND new.status IN ('held', 'waiting', 'failed', 'interrupted')
    ) WHERE target IS NOT NULL;
END;
"""
