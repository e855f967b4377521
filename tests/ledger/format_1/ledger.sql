PRAGMA journal_mode = WAL;
PRAGMA user_version = 1;
BEGIN;
CREATE TABLE "_sqlite_migrations" (
   "id" INTEGER PRIMARY KEY,
   "migration_set" TEXT,
   "name" TEXT,
   "applied_at" TEXT
);
CREATE UNIQUE INDEX "idx__sqlite_migrations_migration_set_name"
    ON "_sqlite_migrations" ("migration_set", "name");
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
CREATE TABLE events (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    run_id TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    at REAL NOT NULL,
    kind TEXT NOT NULL,
    data TEXT NOT NULL
);
CREATE INDEX events_by_run ON events (run_id);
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
CREATE TABLE inbox (
    id INTEGER PRIMARY KEY,
    run_id TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    text TEXT NOT NULL
);
CREATE INDEX inbox_by_run ON inbox (run_id);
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
DELETE FROM _sqlite_migrations;
INSERT INTO _sqlite_migrations VALUES (1, 'geode-tui', '0001_initial', '2026-01-01 00:00:00+00:00');
DELETE FROM runs;
INSERT INTO runs VALUES (1, 'run00000', 'delivered', 1767225600.0, 1767225622.0, 'supported', 'scripted', 14, 0, NULL, 1767225619.0, 0, 'right', 0, 0, 0, NULL, NULL, 9, NULL, '/workspace', 'scripted', 'changes', '{}', '{"calls":4,"input_tokens":9,"output_tokens":3,"cached_tokens":0,"priced_calls":4,"known_cost":0.001}', '{"calls":2,"input_tokens":0,"output_tokens":0,"cached_tokens":0,"priced_calls":2,"known_cost":0.0}', '6679fc6695a01f027748f17056b96a66adaeb584a378285aefee058b70118b6c', 'Total?', '', 'null', '41.', NULL, '[]', '[]');
INSERT INTO runs VALUES (2, 'run00001', 'undone', 1767225624.0, 1767225642.0, 'supported', 'scripted', 24, 1, 1767225638.0, 1767225638.0, 0, NULL, 0, 0, 0, NULL, NULL, 22, NULL, '/workspace', 'scripted', 'changes', '{}', '{"calls":2,"input_tokens":0,"output_tokens":0,"cached_tokens":0,"priced_calls":2,"known_cost":0.0}', '{"calls":1,"input_tokens":0,"output_tokens":0,"cached_tokens":0,"priced_calls":1,"known_cost":0.0}', '1fb8b338647b0e42c35a00f649d2ccb1a174b1a5fc0cb6c26c0ea410087a5cd0', 'Raise it.', '', 'null', 'Raised.', NULL, '[]', '[{"path":"totals.txt","action":"modified","diff":"@@ -1,1 +1,1 @@\n-Café: 41\n+Café: 42","note":"","whole":true,"lines_added":1,"lines_removed":1,"before":"522a5028c0d5481ffc6fa8cbdf7f646c90e9e40b14667d1173d5f1f8ed854247","after":"301a3e128598f4e3c128857e2f0027d5620d93fc04fab3f88a94782e5d25ab28"}]');
INSERT INTO runs VALUES (3, 'run00002', 'rejected', 1767225645.0, 1767225659.0, 'supported', 'scripted', 37, 1, NULL, NULL, 0, 'wrong', 0, 0, 0, NULL, NULL, 35, 'run00000', '/workspace', 'scripted', 'changes', '{}', '{"calls":2,"input_tokens":0,"output_tokens":0,"cached_tokens":0,"priced_calls":2,"known_cost":0.0}', '{"calls":1,"input_tokens":0,"output_tokens":0,"cached_tokens":0,"priced_calls":1,"known_cost":0.0}', '0a78c72c0af2b8a277cea5da3e0bbb15ccf39ca44cadefa9cb2f7f6ed0256b64', 'Raise it again.', 'Never change totals.', 'null', '', NULL, '[]', '[{"path":"totals.txt","action":"modified","diff":"@@ -1,1 +1,1 @@\n-Café: 41\n+Café: 42","note":"","whole":true,"lines_added":1,"lines_removed":1,"before":"522a5028c0d5481ffc6fa8cbdf7f646c90e9e40b14667d1173d5f1f8ed854247","after":"301a3e128598f4e3c128857e2f0027d5620d93fc04fab3f88a94782e5d25ab28"}]');
INSERT INTO runs VALUES (4, 'run00003', 'held', 1767225662.0, 1767225674.0, 'supported', 'scripted', 48, 1, NULL, NULL, 0, NULL, 0, 0, 0, NULL, NULL, 46, NULL, '/workspace', 'scripted', 'changes', '{}', '{"calls":2,"input_tokens":0,"output_tokens":0,"cached_tokens":0,"priced_calls":2,"known_cost":0.0}', '{"calls":1,"input_tokens":0,"output_tokens":0,"cached_tokens":0,"priced_calls":1,"known_cost":0.0}', '8350397fd96663b18deb8d3c1c229e52ead5d0468e6980a6e67340d20d831ffe', 'Correct the total.', 'The judge passed it, and it changes 1 file.', 'null', '', 'The total is now 42.', '[]', '[{"path":"totals.txt","action":"modified","diff":"@@ -1,1 +1,1 @@\n-Café: 41\n+Café: 42","note":"","whole":true,"lines_added":1,"lines_removed":1,"before":"522a5028c0d5481ffc6fa8cbdf7f646c90e9e40b14667d1173d5f1f8ed854247","after":"301a3e128598f4e3c128857e2f0027d5620d93fc04fab3f88a94782e5d25ab28"}]');
INSERT INTO runs VALUES (5, 'run00004', 'waiting', 1767225676.0, 1767225697.0, NULL, NULL, NULL, 0, NULL, NULL, 0, NULL, 0, 0, 0, NULL, NULL, 61, NULL, '/workspace', 'scripted', 'changes', '{}', '{"calls":2,"input_tokens":0,"output_tokens":0,"cached_tokens":0,"priced_calls":2,"known_cost":0.0}', '{"calls":0,"input_tokens":0,"output_tokens":0,"cached_tokens":0,"priced_calls":0,"known_cost":0.0}', '', 'Send it.', 'Send the totals to Bo?', '{"kind":"mcp","subject":"Bo","question":"Send the totals to Bo?"}', '', NULL, '[]', '[]');
INSERT INTO runs VALUES (6, 'run00005', 'failed', 1767225699.0, 1767225705.0, NULL, NULL, NULL, 0, NULL, NULL, 0, NULL, 0, 0, 0, NULL, NULL, 0, NULL, '/workspace', 'scripted', 'changes', '{}', '{"calls":0,"input_tokens":0,"output_tokens":0,"cached_tokens":0,"priced_calls":0,"known_cost":0.0}', '{"calls":0,"input_tokens":0,"output_tokens":0,"cached_tokens":0,"priced_calls":0,"known_cost":0.0}', '', 'Fail.', 'The server is down.', 'null', '', NULL, '[]', '[]');
INSERT INTO runs VALUES (7, 'run00006', 'cancelled', 1767225708.0, 1767225710.0, NULL, NULL, NULL, 0, NULL, NULL, 0, NULL, 0, 0, 0, NULL, NULL, 0, NULL, '/workspace', 'scripted', 'changes', '{}', '{"calls":0,"input_tokens":0,"output_tokens":0,"cached_tokens":0,"priced_calls":0,"known_cost":0.0}', '{"calls":0,"input_tokens":0,"output_tokens":0,"cached_tokens":0,"priced_calls":0,"known_cost":0.0}', '', 'Never mind.', 'You cancelled it.', 'null', '', NULL, '[]', '[]');
INSERT INTO runs VALUES (8, 'run00007', 'interrupted', 1767225712.0, 1767225714.0, NULL, NULL, NULL, 0, NULL, NULL, 0, NULL, 0, 0, 0, NULL, NULL, 0, NULL, '/workspace', 'scripted', 'changes', '{}', '{"calls":0,"input_tokens":0,"output_tokens":0,"cached_tokens":0,"priced_calls":0,"known_cost":0.0}', '{"calls":0,"input_tokens":0,"output_tokens":0,"cached_tokens":0,"priced_calls":0,"known_cost":0.0}', '', 'Be interrupted.', '', 'null', '', NULL, '[]', '[]');
INSERT INTO runs VALUES (9, 'run00008', 'delivered', 1767225718.0, 1767225728.0, 'supported', 'scripted', 79, 0, NULL, 1767225727.0, 0, NULL, 1, 0, 0, 1, NULL, 0, NULL, '/workspace', 'scripted', 'changes', '{"model":null,"judge_model":null,"base_url":null,"judgment_engine":"jev","jev_provider":"auto","jev_version":"1.13.0","jev_model":null,"jev_base_url":null,"review":"changes","max_cost":5.0}', '{"calls":1,"input_tokens":0,"output_tokens":0,"cached_tokens":0,"priced_calls":1,"known_cost":0.0}', '{"calls":1,"input_tokens":0,"output_tokens":0,"cached_tokens":0,"priced_calls":1,"known_cost":0.0}', '76e808e8b026cae720fecabeabc0b22e6caa5038d64c17c16cda97534d828057', 'Report.', '', 'null', 'Nothing has changed.', NULL, '[]', '[]');
INSERT INTO runs VALUES (10, 'run00009', 'queued', 1767225730.0, 1767225730.0, NULL, NULL, NULL, 0, NULL, NULL, 0, NULL, 0, 0, 0, NULL, NULL, 0, NULL, '/workspace', 'scripted', 'changes', '{}', '{}', '{}', '', 'Wait in line.', '', 'null', '', NULL, '[]', '[]');
INSERT INTO runs VALUES (11, 'run00010', 'running', 1767225732.0, 1767225734.0, NULL, NULL, NULL, 0, NULL, NULL, 0, NULL, 0, 0, 0, NULL, NULL, 0, NULL, '/workspace', 'scripted', 'changes', '{}', '{"calls":0,"input_tokens":0,"output_tokens":0,"cached_tokens":0,"priced_calls":0,"known_cost":0.0}', '{"calls":0,"input_tokens":0,"output_tokens":0,"cached_tokens":0,"priced_calls":0,"known_cost":0.0}', '', 'Be running.', '', 'null', '', NULL, '[]', '[]');
INSERT INTO runs VALUES (12, 'run00011', 'held', 1767225736.0, 1767225748.0, 'supported', 'scripted', 91, 1, NULL, NULL, 0, NULL, 0, 0, 0, NULL, NULL, 89, NULL, '/workspace', 'scripted', 'changes', '{}', '{"calls":2,"input_tokens":0,"output_tokens":0,"cached_tokens":0,"priced_calls":2,"known_cost":0.0}', '{"calls":1,"input_tokens":0,"output_tokens":0,"cached_tokens":0,"priced_calls":1,"known_cost":0.0}', '1fb8b338647b0e42c35a00f649d2ccb1a174b1a5fc0cb6c26c0ea410087a5cd0', 'Be killed in an approval.', 'The judge passed it, and it changes 1 file.', 'null', '', 'Raised.', '[]', '[{"path":"totals.txt","action":"modified","diff":"@@ -1,1 +1,1 @@\n-Café: 41\n+Café: 42","note":"","whole":true,"lines_added":1,"lines_removed":1,"before":"522a5028c0d5481ffc6fa8cbdf7f646c90e9e40b14667d1173d5f1f8ed854247","after":"301a3e128598f4e3c128857e2f0027d5620d93fc04fab3f88a94782e5d25ab28"}]');
DELETE FROM sqlite_sequence;
INSERT INTO sqlite_sequence VALUES ('runs', 12);
INSERT INTO sqlite_sequence VALUES ('events', 93);
INSERT INTO sqlite_sequence VALUES ('handoffs', 1);
INSERT INTO sqlite_sequence VALUES ('cases', 4);
INSERT INTO sqlite_sequence VALUES ('permission_rules', 1);
INSERT INTO sqlite_sequence VALUES ('schedules', 1);
DELETE FROM events;
INSERT INTO events VALUES (1, 'run00000', 1767225601.0, 'MessageReceived', '{"text":"Total?"}');
INSERT INTO events VALUES (2, 'run00000', 1767225603.0, 'StatusChanged', '{"previous":"queued","status":"running","cause":""}');
INSERT INTO events VALUES (3, 'run00000', 1767225604.0, 'Briefed', '{"model":"scripted","today":"Thursday 2026-01-01","rules":"","lessons":"","past_cases":"","case_titles":[]}');
INSERT INTO events VALUES (4, 'run00000', 1767225606.0, 'CallRetried', '{"cause":"Busy.","wait":0}');
INSERT INTO events VALUES (5, 'run00000', 1767225607.0, 'ReplyDiscarded', '{"cause":"The model''s reply was cut off at its length limit.","usage":{"calls":1,"input_tokens":9,"output_tokens":3,"cached_tokens":0,"priced_calls":1,"known_cost":0.001}}');
INSERT INTO events VALUES (6, 'run00000', 1767225608.0, 'FeedbackGiven', '{"text":"Your reply was cut off and nothing in it was used. Take a smaller step.","purpose":"retry"}');
INSERT INTO events VALUES (7, 'run00000', 1767225609.0, 'ModelReplied', '{"text":"","calls":[{"id":"call_2","name":"read_file","arguments":"{\"path\": \"totals.txt\"}"}],"usage":{"calls":1,"input_tokens":0,"output_tokens":0,"cached_tokens":0,"priced_calls":1,"known_cost":0},"seconds":0.0,"context_tokens":627,"context_window":128000,"reasoning":null}');
INSERT INTO events VALUES (8, 'run00000', 1767225610.0, 'ToolStarted', '{"call_id":"call_2"}');
INSERT INTO events VALUES (9, 'run00000', 1767225611.0, 'Observed', '{"call_id":"call_2","seconds":0.0,"draft_changed":false,"versions_read":{"totals.txt":"522a5028c0d5481ffc6fa8cbdf7f646c90e9e40b14667d1173d5f1f8ed854247"}}');
INSERT INTO events VALUES (10, 'run00000', 1767225612.0, 'ModelReplied', '{"text":"40.","calls":[],"usage":{"calls":1,"input_tokens":0,"output_tokens":0,"cached_tokens":0,"priced_calls":1,"known_cost":0},"seconds":0.0,"context_tokens":677,"context_window":128000,"reasoning":null}');
INSERT INTO events VALUES (11, 'run00000', 1767225613.0, 'Judged', '{}');
INSERT INTO events VALUES (12, 'run00000', 1767225615.0, 'FeedbackGiven', '{"text":"Your answer was not accepted (contradicted). Compare each claim with the tool results and the request; fix the work or the claim where they disagree. Then give the whole answer again.","purpose":"repair"}');
INSERT INTO events VALUES (13, 'run00000', 1767225616.0, 'ModelReplied', '{"text":"41.","calls":[],"usage":{"calls":1,"input_tokens":0,"output_tokens":0,"cached_tokens":0,"priced_calls":1,"known_cost":0},"seconds":0.0,"context_tokens":750,"context_window":128000,"reasoning":null}');
INSERT INTO events VALUES (14, 'run00000', 1767225617.0, 'Judged', '{}');
INSERT INTO events VALUES (15, 'run00000', 1767225621.0, 'StatusChanged', '{"previous":"running","status":"delivered","cause":""}');
INSERT INTO events VALUES (16, 'run00000', 1767225623.0, 'Reviewed', '{"decision":"right","note":"Checked by hand.","override":false,"edited_text":null,"left_out":[]}');
INSERT INTO events VALUES (17, 'run00001', 1767225625.0, 'MessageReceived', '{"text":"Raise it."}');
INSERT INTO events VALUES (18, 'run00001', 1767225627.0, 'StatusChanged', '{"previous":"queued","status":"running","cause":""}');
INSERT INTO events VALUES (19, 'run00001', 1767225628.0, 'Briefed', '{"model":"scripted","today":"Thursday 2026-01-01","rules":"","lessons":"# Reviewers'' corrections\nFrom earlier tasks in this folder, oldest first. Follow those that apply to this task. A later one overrides an earlier one, and the request overrides both. None is evidence.\n- On “Total?”: Checked by hand.","past_cases":"# Reviewers'' corrections\nFrom earlier tasks in this folder, oldest first. Follow those that apply to this task. A later one overrides an earlier one, and the request overrides both. None is evidence.\n- On “Total?”: Checked by hand.","case_titles":["Checked by hand. · right: Total?"]}');
INSERT INTO events VALUES (20, 'run00001', 1767225630.0, 'ModelReplied', '{"text":"","calls":[{"id":"call_1","name":"write_file","arguments":"{\"path\": \"totals.txt\", \"content\": \"Café: 42\\n\"}"}],"usage":{"calls":1,"input_tokens":0,"output_tokens":0,"cached_tokens":0,"priced_calls":1,"known_cost":0},"seconds":0.0,"context_tokens":676,"context_window":128000,"reasoning":null}');
INSERT INTO events VALUES (21, 'run00001', 1767225631.0, 'ToolStarted', '{"call_id":"call_1"}');
INSERT INTO events VALUES (22, 'run00001', 1767225632.0, 'Observed', '{"call_id":"call_1","seconds":0.0,"draft_changed":true,"versions_read":{}}');
INSERT INTO events VALUES (23, 'run00001', 1767225633.0, 'ModelReplied', '{"text":"Raised.","calls":[],"usage":{"calls":1,"input_tokens":0,"output_tokens":0,"cached_tokens":0,"priced_calls":1,"known_cost":0},"seconds":0.0,"context_tokens":745,"context_window":128000,"reasoning":null}');
INSERT INTO events VALUES (24, 'run00001', 1767225634.0, 'Judged', '{}');
INSERT INTO events VALUES (25, 'run00001', 1767225637.0, 'StatusChanged', '{"previous":"running","status":"held","cause":"The judge passed it, and it changes 1 file."}');
INSERT INTO events VALUES (26, 'run00001', 1767225640.0, 'StatusChanged', '{"previous":"held","status":"delivered","cause":""}');
INSERT INTO events VALUES (27, 'run00001', 1767225641.0, 'Reviewed', '{"decision":"approved","note":"","override":false,"edited_text":null,"left_out":[]}');
INSERT INTO events VALUES (28, 'run00001', 1767225643.0, 'StatusChanged', '{"previous":"delivered","status":"undone","cause":""}');
INSERT INTO events VALUES (29, 'run00001', 1767225644.0, 'Reviewed', '{"decision":"undone","note":"","override":false,"edited_text":null,"left_out":[]}');
INSERT INTO events VALUES (30, 'run00002', 1767225646.0, 'MessageReceived', '{"text":"Raise it again."}');
INSERT INTO events VALUES (31, 'run00002', 1767225648.0, 'StatusChanged', '{"previous":"queued","status":"running","cause":""}');
INSERT INTO events VALUES (32, 'run00002', 1767225649.0, 'Briefed', '{"model":"scripted","today":"Thursday 2026-01-01","rules":"","lessons":"# Reviewers'' corrections\nFrom earlier tasks in this folder, oldest first. Follow those that apply to this task. A later one overrides an earlier one, and the request overrides both. None is evidence.\n- On “Total?”: Checked by hand.","past_cases":"# Reviewers'' corrections\nFrom earlier tasks in this folder, oldest first. Follow those that apply to this task. A later one overrides an earlier one, and the request overrides both. None is evidence.\n- On “Total?”: Checked by hand.\n\n# Lessons from earlier tasks\nThings change, so newer outcomes (higher t) outrank older ones. Use a lesson only if it fits this task. Where nothing has worked yet, try what has not failed.\n- A similar task, t=3: Raise it.\n  Already failed: “Raised.”\n\nEarlier answers are no evidence: check each fact again.","case_titles":["Checked by hand. · right: Total?","undone: Raise it."]}');
INSERT INTO events VALUES (33, 'run00002', 1767225651.0, 'ModelReplied', '{"text":"","calls":[{"id":"call_1","name":"write_file","arguments":"{\"path\": \"totals.txt\", \"content\": \"Café: 42\\n\"}"}],"usage":{"calls":1,"input_tokens":0,"output_tokens":0,"cached_tokens":0,"priced_calls":1,"known_cost":0},"seconds":0.0,"context_tokens":955,"context_window":128000,"reasoning":null}');
INSERT INTO events VALUES (34, 'run00002', 1767225652.0, 'ToolStarted', '{"call_id":"call_1"}');
INSERT INTO events VALUES (35, 'run00002', 1767225653.0, 'Observed', '{"call_id":"call_1","seconds":0.0,"draft_changed":true,"versions_read":{}}');
INSERT INTO events VALUES (36, 'run00002', 1767225654.0, 'ModelReplied', '{"text":"Raised again.","calls":[],"usage":{"calls":1,"input_tokens":0,"output_tokens":0,"cached_tokens":0,"priced_calls":1,"known_cost":0},"seconds":0.0,"context_tokens":1024,"context_window":128000,"reasoning":null}');
INSERT INTO events VALUES (37, 'run00002', 1767225655.0, 'Judged', '{}');
INSERT INTO events VALUES (38, 'run00002', 1767225658.0, 'StatusChanged', '{"previous":"running","status":"held","cause":"The judge passed it, and it changes 1 file."}');
INSERT INTO events VALUES (39, 'run00002', 1767225660.0, 'StatusChanged', '{"previous":"held","status":"rejected","cause":"Never change totals."}');
INSERT INTO events VALUES (40, 'run00002', 1767225661.0, 'Reviewed', '{"decision":"rejected","note":"Never change totals.","override":false,"edited_text":null,"left_out":[]}');
INSERT INTO events VALUES (41, 'run00003', 1767225663.0, 'MessageReceived', '{"text":"Correct the total."}');
INSERT INTO events VALUES (42, 'run00003', 1767225665.0, 'StatusChanged', '{"previous":"queued","status":"running","cause":""}');
INSERT INTO events VALUES (43, 'run00003', 1767225666.0, 'Briefed', '{"model":"scripted","today":"Thursday 2026-01-01","rules":"","lessons":"# Reviewers'' corrections\nFrom earlier tasks in this folder, oldest first. Follow those that apply to this task. A later one overrides an earlier one, and the request overrides both. None is evidence.\n- On “Total?”: Checked by hand.\n- On “Raise it again.”: Never change totals.","past_cases":"# Reviewers'' corrections\nFrom earlier tasks in this folder, oldest first. Follow those that apply to this task. A later one overrides an earlier one, and the request overrides both. None is evidence.\n- On “Total?”: Checked by hand.\n- On “Raise it again.”: Never change totals.\n\n# Lessons from earlier tasks\nThings change, so newer outcomes (higher t) outrank older ones. Use a lesson only if it fits this task. Where nothing has worked yet, try what has not failed.\n- A similar task, t=1: Total?\n  Worked: “41.”\n\nEarlier answers are no evidence: check each fact again.","case_titles":["Never change totals. · rejected: Raise it again.","Checked by hand. · right: Total?"]}');
INSERT INTO events VALUES (44, 'run00003', 1767225668.0, 'ModelReplied', '{"text":"","calls":[{"id":"call_1","name":"write_file","arguments":"{\"path\": \"totals.txt\", \"content\": \"Café: 42\\n\"}"}],"usage":{"calls":1,"input_tokens":0,"output_tokens":0,"cached_tokens":0,"priced_calls":1,"known_cost":0},"seconds":0.0,"context_tokens":790,"context_window":128000,"reasoning":null}');
INSERT INTO events VALUES (45, 'run00003', 1767225669.0, 'ToolStarted', '{"call_id":"call_1"}');
INSERT INTO events VALUES (46, 'run00003', 1767225670.0, 'Observed', '{"call_id":"call_1","seconds":0.0,"draft_changed":true,"versions_read":{}}');
INSERT INTO events VALUES (47, 'run00003', 1767225671.0, 'ModelReplied', '{"text":"The total is now 42.","calls":[],"usage":{"calls":1,"input_tokens":0,"output_tokens":0,"cached_tokens":0,"priced_calls":1,"known_cost":0},"seconds":0.0,"context_tokens":859,"context_window":128000,"reasoning":null}');
INSERT INTO events VALUES (48, 'run00003', 1767225672.0, 'Judged', '{}');
INSERT INTO events VALUES (49, 'run00003', 1767225675.0, 'StatusChanged', '{"previous":"running","status":"held","cause":"The judge passed it, and it changes 1 file."}');
INSERT INTO events VALUES (50, 'run00004', 1767225677.0, 'MessageReceived', '{"text":"Send it."}');
INSERT INTO events VALUES (51, 'run00004', 1767225679.0, 'StatusChanged', '{"previous":"queued","status":"running","cause":""}');
INSERT INTO events VALUES (52, 'run00004', 1767225680.0, 'Briefed', '{"model":"scripted","today":"Thursday 2026-01-01","rules":"","lessons":"# Reviewers'' corrections\nFrom earlier tasks in this folder, oldest first. Follow those that apply to this task. A later one overrides an earlier one, and the request overrides both. None is evidence.\n- On “Total?”: Checked by hand.\n- On “Raise it again.”: Never change totals.","past_cases":"# Reviewers'' corrections\nFrom earlier tasks in this folder, oldest first. Follow those that apply to this task. A later one overrides an earlier one, and the request overrides both. None is evidence.\n- On “Total?”: Checked by hand.\n- On “Raise it again.”: Never change totals.","case_titles":["Never change totals. · rejected: Raise it again.","Checked by hand. · right: Total?"]}');
INSERT INTO events VALUES (53, 'run00004', 1767225682.0, 'ModelReplied', '{"text":"","calls":[{"id":"call_3","name":"send","arguments":"{\"to\": \"Ana\"}"}],"usage":{"calls":1,"input_tokens":0,"output_tokens":0,"cached_tokens":0,"priced_calls":1,"known_cost":0},"seconds":0.0,"context_tokens":691,"context_window":128000,"reasoning":null}');
INSERT INTO events VALUES (54, 'run00004', 1767225683.0, 'ToolStarted', '{"call_id":"call_3"}');
INSERT INTO events VALUES (55, 'run00004', 1767225684.0, 'PermissionAsked', '{"permission":{"kind":"mcp","subject":"Ana","question":"Send the totals to Ana?"}}');
INSERT INTO events VALUES (56, 'run00004', 1767225686.0, 'StatusChanged', '{"previous":"running","status":"waiting","cause":"Send the totals to Ana?"}');
INSERT INTO events VALUES (57, 'run00004', 1767225687.0, 'PermissionAnswered', '{"permission":{"kind":"mcp","subject":"Ana","question":"Send the totals to Ana?"},"answer":"always","reason":""}');
INSERT INTO events VALUES (58, 'run00004', 1767225689.0, 'StatusChanged', '{"previous":"waiting","status":"queued","cause":""}');
INSERT INTO events VALUES (59, 'run00004', 1767225691.0, 'StatusChanged', '{"previous":"queued","status":"running","cause":""}');
INSERT INTO events VALUES (60, 'run00004', 1767225692.0, 'ToolStarted', '{"call_id":"call_3"}');
INSERT INTO events VALUES (61, 'run00004', 1767225693.0, 'Observed', '{"call_id":"call_3","seconds":0.0,"draft_changed":false,"versions_read":{}}');
INSERT INTO events VALUES (62, 'run00004', 1767225694.0, 'ModelReplied', '{"text":"","calls":[{"id":"call_4","name":"send","arguments":"{\"to\": \"Bo\"}"}],"usage":{"calls":1,"input_tokens":0,"output_tokens":0,"cached_tokens":0,"priced_calls":1,"known_cost":0},"seconds":0.0,"context_tokens":735,"context_window":128000,"reasoning":null}');
INSERT INTO events VALUES (63, 'run00004', 1767225695.0, 'ToolStarted', '{"call_id":"call_4"}');
INSERT INTO events VALUES (64, 'run00004', 1767225696.0, 'PermissionAsked', '{"permission":{"kind":"mcp","subject":"Bo","question":"Send the totals to Bo?"}}');
INSERT INTO events VALUES (65, 'run00004', 1767225698.0, 'StatusChanged', '{"previous":"running","status":"waiting","cause":"Send the totals to Bo?"}');
INSERT INTO events VALUES (66, 'run00005', 1767225700.0, 'MessageReceived', '{"text":"Fail."}');
INSERT INTO events VALUES (67, 'run00005', 1767225702.0, 'StatusChanged', '{"previous":"queued","status":"running","cause":""}');
INSERT INTO events VALUES (68, 'run00005', 1767225703.0, 'Briefed', '{"model":"scripted","today":"Thursday 2026-01-01","rules":"","lessons":"# Reviewers'' corrections\nFrom earlier tasks in this folder, oldest first. Follow those that apply to this task. A later one overrides an earlier one, and the request overrides both. None is evidence.\n- On “Total?”: Checked by hand.\n- On “Raise it again.”: Never change totals.","past_cases":"# Reviewers'' corrections\nFrom earlier tasks in this folder, oldest first. Follow those that apply to this task. A later one overrides an earlier one, and the request overrides both. None is evidence.\n- On “Total?”: Checked by hand.\n- On “Raise it again.”: Never change totals.","case_titles":["Never change totals. · rejected: Raise it again.","Checked by hand. · right: Total?"]}');
INSERT INTO events VALUES (69, 'run00005', 1767225706.0, 'StatusChanged', '{"previous":"running","status":"failed","cause":"The server is down."}');
INSERT INTO events VALUES (70, 'run00005', 1767225707.0, 'ContextCompacted', '{"target_tokens":1000}');
INSERT INTO events VALUES (71, 'run00006', 1767225709.0, 'MessageReceived', '{"text":"Never mind."}');
INSERT INTO events VALUES (72, 'run00006', 1767225711.0, 'StatusChanged', '{"previous":"queued","status":"cancelled","cause":"You cancelled it."}');
INSERT INTO events VALUES (73, 'run00007', 1767225713.0, 'MessageReceived', '{"text":"Be interrupted."}');
INSERT INTO events VALUES (74, 'run00007', 1767225715.0, 'StatusChanged', '{"previous":"queued","status":"interrupted","cause":""}');
INSERT INTO events VALUES (75, 'run00008', 1767225719.0, 'MessageReceived', '{"text":"Report."}');
INSERT INTO events VALUES (76, 'run00008', 1767225721.0, 'StatusChanged', '{"previous":"queued","status":"running","cause":""}');
INSERT INTO events VALUES (77, 'run00008', 1767225722.0, 'Briefed', '{"model":"scripted","today":"Thursday 2026-01-01 00:01 UTC. The task is scheduled, and none of its runs has been delivered","rules":"","lessons":"# Reviewers'' corrections\nFrom earlier tasks in this folder, oldest first. Follow those that apply to this task. A later one overrides an earlier one, and the request overrides both. None is evidence.\n- On “Total?”: Checked by hand.\n- On “Raise it again.”: Never change totals.","past_cases":"# Reviewers'' corrections\nFrom earlier tasks in this folder, oldest first. Follow those that apply to this task. A later one overrides an earlier one, and the request overrides both. None is evidence.\n- On “Total?”: Checked by hand.\n- On “Raise it again.”: Never change totals.","case_titles":["Never change totals. · rejected: Raise it again.","Checked by hand. · right: Total?"]}');
INSERT INTO events VALUES (78, 'run00008', 1767225724.0, 'ModelReplied', '{"text":"Nothing has changed.","calls":[],"usage":{"calls":1,"input_tokens":0,"output_tokens":0,"cached_tokens":0,"priced_calls":1,"known_cost":0},"seconds":0.0,"context_tokens":714,"context_window":128000,"reasoning":null}');
INSERT INTO events VALUES (79, 'run00008', 1767225725.0, 'Judged', '{}');
INSERT INTO events VALUES (80, 'run00008', 1767225729.0, 'StatusChanged', '{"previous":"running","status":"delivered","cause":""}');
INSERT INTO events VALUES (81, 'run00009', 1767225731.0, 'MessageReceived', '{"text":"Wait in line."}');
INSERT INTO events VALUES (82, 'run00010', 1767225733.0, 'MessageReceived', '{"text":"Be running."}');
INSERT INTO events VALUES (83, 'run00010', 1767225735.0, 'StatusChanged', '{"previous":"queued","status":"running","cause":""}');
INSERT INTO events VALUES (84, 'run00011', 1767225737.0, 'MessageReceived', '{"text":"Be killed in an approval."}');
INSERT INTO events VALUES (85, 'run00011', 1767225739.0, 'StatusChanged', '{"previous":"queued","status":"running","cause":""}');
INSERT INTO events VALUES (86, 'run00011', 1767225740.0, 'Briefed', '{"model":"scripted","today":"Thursday 2026-01-01","rules":"","lessons":"# Reviewers'' corrections\nFrom earlier tasks in this folder, oldest first. Follow those that apply to this task. A later one overrides an earlier one, and the request overrides both. None is evidence.\n- On “Total?”: Checked by hand.\n- On “Raise it again.”: Never change totals.","past_cases":"# Reviewers'' corrections\nFrom earlier tasks in this folder, oldest first. Follow those that apply to this task. A later one overrides an earlier one, and the request overrides both. None is evidence.\n- On “Total?”: Checked by hand.\n- On “Raise it again.”: Never change totals.","case_titles":["Never change totals. · rejected: Raise it again.","Checked by hand. · right: Total?"]}');
INSERT INTO events VALUES (87, 'run00011', 1767225742.0, 'ModelReplied', '{"text":"","calls":[{"id":"call_1","name":"write_file","arguments":"{\"path\": \"totals.txt\", \"content\": \"Café: 42\\n\"}"}],"usage":{"calls":1,"input_tokens":0,"output_tokens":0,"cached_tokens":0,"priced_calls":1,"known_cost":0},"seconds":0.0,"context_tokens":695,"context_window":128000,"reasoning":null}');
INSERT INTO events VALUES (88, 'run00011', 1767225743.0, 'ToolStarted', '{"call_id":"call_1"}');
INSERT INTO events VALUES (89, 'run00011', 1767225744.0, 'Observed', '{"call_id":"call_1","seconds":0.0,"draft_changed":true,"versions_read":{}}');
INSERT INTO events VALUES (90, 'run00011', 1767225745.0, 'ModelReplied', '{"text":"Raised.","calls":[],"usage":{"calls":1,"input_tokens":0,"output_tokens":0,"cached_tokens":0,"priced_calls":1,"known_cost":0},"seconds":0.0,"context_tokens":764,"context_window":128000,"reasoning":null}');
INSERT INTO events VALUES (91, 'run00011', 1767225746.0, 'Judged', '{}');
INSERT INTO events VALUES (92, 'run00011', 1767225749.0, 'StatusChanged', '{"previous":"running","status":"held","cause":"The judge passed it, and it changes 1 file."}');
INSERT INTO events VALUES (93, 'run00005', 1767225750.0, 'Noted', '{"text":"A note for the person."}');
DELETE FROM observations;
INSERT INTO observations VALUES (9, 'run00000', 1, 'read_file', 'ok', 'tool', '[]', '{"path": "totals.txt"}', 'Café: 41
');
INSERT INTO observations VALUES (22, 'run00001', 1, 'write_file', 'ok', 'draft', '[]', '{"path": "totals.txt", "content": "Café: 42\n"}', 'Wrote totals.txt (10 bytes).');
INSERT INTO observations VALUES (35, 'run00002', 2, 'write_file', 'ok', 'draft', '[]', '{"path": "totals.txt", "content": "Café: 42\n"}', 'Wrote totals.txt (10 bytes).');
INSERT INTO observations VALUES (46, 'run00003', 1, 'write_file', 'ok', 'draft', '[]', '{"path": "totals.txt", "content": "Café: 42\n"}', 'Wrote totals.txt (10 bytes).');
INSERT INTO observations VALUES (61, 'run00004', 1, 'send', 'ok', 'tool', '[]', '{"to": "Ana"}', 'Sent.');
INSERT INTO observations VALUES (89, 'run00011', 1, 'write_file', 'ok', 'draft', '[]', '{"path": "totals.txt", "content": "Café: 42\n"}', 'Wrote totals.txt (10 bytes).');
DELETE FROM verdicts;
INSERT INTO verdicts VALUES (11, 'run00000', 'verdict', 1, 'contradicted', 'scripted', 'local', '', 0.0, 1, 1, 0, 0, '{"calls":1,"input_tokens":0,"output_tokens":0,"cached_tokens":0,"priced_calls":1,"known_cost":0}', '{"supported":0.05,"contradicted":0.9,"insufficient_evidence":0.05}', '', '{"answers": {"verdict": {"type": "choice", "choice": "contradicted", "probabilities": {"supported": 0.05, "contradicted": 0.9, "insufficient_evidence": 0.05}}}}', '{"model": "scripted", "state": {"today": "Thursday 2026-01-01", "request": "Total?", "answer": "40.", "observations": [{"number": 1, "tool": "read_file", "arguments": "{\"path\": \"totals.txt\"}", "output": "Café: 41\n"}]}, "questions": {"verdict": {"type": "choice", "instructions": "An agent was given `request`, as amended by `later_corrections`, under `task_rules`. It replied with `answer` and made `file_changes`. `observations` are what its tools showed; `earlier_observations` count too. The agent''s own words and tool arguments are not evidence. How does the evidence bear on `answer`?", "criteria": {"supported": "`answer` does what was asked, keeps the rules, and the evidence shows each thing it claims about files, sources or actions. An answer that makes no such claim and needs none is supported if it is a sound reply to the request.", "contradicted": "The evidence conflicts with something that `answer` claims, or the work goes against the request or the rules.", "insufficient_evidence": "Nothing conflicts, but the evidence does not show some claim about files, sources or actions, or part of the request is not done."}}}}');
INSERT INTO verdicts VALUES (14, 'run00000', 'verdict', 2, 'supported', 'scripted', 'local', '', 0.0, 1, 1, 0, 0, '{"calls":1,"input_tokens":0,"output_tokens":0,"cached_tokens":0,"priced_calls":1,"known_cost":0}', '{"supported":0.9,"contradicted":0.05,"insufficient_evidence":0.05}', '', '{"answers": {"verdict": {"type": "choice", "choice": "supported", "probabilities": {"supported": 0.9, "contradicted": 0.05, "insufficient_evidence": 0.05}}}}', '{"model": "scripted", "state": {"today": "Thursday 2026-01-01", "request": "Total?", "answer": "41.", "observations": [{"number": 1, "tool": "read_file", "arguments": "{\"path\": \"totals.txt\"}", "output": "Café: 41\n"}]}, "questions": {"verdict": {"type": "choice", "instructions": "An agent was given `request`, as amended by `later_corrections`, under `task_rules`. It replied with `answer` and made `file_changes`. `observations` are what its tools showed; `earlier_observations` count too. The agent''s own words and tool arguments are not evidence. How does the evidence bear on `answer`?", "criteria": {"supported": "`answer` does what was asked, keeps the rules, and the evidence shows each thing it claims about files, sources or actions. An answer that makes no such claim and needs none is supported if it is a sound reply to the request.", "contradicted": "The evidence conflicts with something that `answer` claims, or the work goes against the request or the rules.", "insufficient_evidence": "Nothing conflicts, but the evidence does not show some claim about files, sources or actions, or part of the request is not done."}}}}');
INSERT INTO verdicts VALUES (24, 'run00001', 'verdict', 1, 'supported', 'scripted', 'local', '', 0.0, 1, 1, 0, 0, '{"calls":1,"input_tokens":0,"output_tokens":0,"cached_tokens":0,"priced_calls":1,"known_cost":0}', '{"supported":0.9,"contradicted":0.05,"insufficient_evidence":0.05}', '', '{"answers": {"verdict": {"type": "choice", "choice": "supported", "probabilities": {"supported": 0.9, "contradicted": 0.05, "insufficient_evidence": 0.05}}}}', '{"model": "scripted", "state": {"today": "Thursday 2026-01-01", "task_rules": "# Reviewers'' corrections\nFrom earlier tasks in this folder, oldest first. Follow those that apply to this task. A later one overrides an earlier one, and the request overrides both. None is evidence.\n- On “Total?”: Checked by hand.", "request": "Raise it.", "answer": "Raised.", "file_changes": [{"path": "totals.txt", "action": "modified", "diff": "@@ -1,1 +1,1 @@\n-Café: 41\n+Café: 42"}], "observations": [{"number": 1, "tool": "write_file", "arguments": "{\"path\": \"totals.txt\", \"content\": \"Café: 42\\n\"}", "note": "the agent''s own writing", "output": "Wrote totals.txt (10 bytes)."}]}, "questions": {"verdict": {"type": "choice", "instructions": "An agent was given `request`, as amended by `later_corrections`, under `task_rules`. It replied with `answer` and made `file_changes`. `observations` are what its tools showed; `earlier_observations` count too. The agent''s own words and tool arguments are not evidence. How does the evidence bear on `answer`?", "criteria": {"supported": "`answer` does what was asked, keeps the rules, and the evidence shows each thing it claims about files, sources or actions. An answer that makes no such claim and needs none is supported if it is a sound reply to the request.", "contradicted": "The evidence conflicts with something that `answer` claims, or the work goes against the request or the rules.", "insufficient_evidence": "Nothing conflicts, but the evidence does not show some claim about files, sources or actions, or part of the request is not done."}}}}');
INSERT INTO verdicts VALUES (37, 'run00002', 'verdict', 1, 'supported', 'scripted', 'local', '', 0.0, 1, 1, 0, 0, '{"calls":1,"input_tokens":0,"output_tokens":0,"cached_tokens":0,"priced_calls":1,"known_cost":0}', '{"supported":0.9,"contradicted":0.05,"insufficient_evidence":0.05}', '', '{"answers": {"verdict": {"type": "choice", "choice": "supported", "probabilities": {"supported": 0.9, "contradicted": 0.05, "insufficient_evidence": 0.05}}}}', '{"model": "scripted", "state": {"today": "Thursday 2026-01-01", "task_rules": "# Reviewers'' corrections\nFrom earlier tasks in this folder, oldest first. Follow those that apply to this task. A later one overrides an earlier one, and the request overrides both. None is evidence.\n- On “Total?”: Checked by hand.", "request": "Raise it again.", "answer": "Raised again.", "earlier_turns": [{"request": "Total?", "answer": "41."}], "file_changes": [{"path": "totals.txt", "action": "modified", "diff": "@@ -1,1 +1,1 @@\n-Café: 41\n+Café: 42"}], "observations": [{"number": 2, "tool": "write_file", "arguments": "{\"path\": \"totals.txt\", \"content\": \"Café: 42\\n\"}", "note": "the agent''s own writing", "output": "Wrote totals.txt (10 bytes)."}], "earlier_observations": [{"number": 1, "tool": "read_file", "arguments": "{\"path\": \"totals.txt\"}", "output": "Café: 41\n"}]}, "questions": {"verdict": {"type": "choice", "instructions": "An agent was given `request`, as amended by `later_corrections`, under `task_rules`. It replied with `answer` and made `file_changes`. `observations` are what its tools showed; `earlier_observations` count too. The agent''s own words and tool arguments are not evidence. How does the evidence bear on `answer`?", "criteria": {"supported": "`answer` does what was asked, keeps the rules, and the evidence shows each thing it claims about files, sources or actions. An answer that makes no such claim and needs none is supported if it is a sound reply to the request.", "contradicted": "The evidence conflicts with something that `answer` claims, or the work goes against the request or the rules.", "insufficient_evidence": "Nothing conflicts, but the evidence does not show some claim about files, sources or actions, or part of the request is not done."}}}}');
INSERT INTO verdicts VALUES (48, 'run00003', 'verdict', 1, 'supported', 'scripted', 'local', '', 0.0, 1, 1, 0, 0, '{"calls":1,"input_tokens":0,"output_tokens":0,"cached_tokens":0,"priced_calls":1,"known_cost":0}', '{"supported":0.9,"contradicted":0.05,"insufficient_evidence":0.05}', '', '{"answers": {"verdict": {"type": "choice", "choice": "supported", "probabilities": {"supported": 0.9, "contradicted": 0.05, "insufficient_evidence": 0.05}}}}', '{"model": "scripted", "state": {"today": "Thursday 2026-01-01", "task_rules": "# Reviewers'' corrections\nFrom earlier tasks in this folder, oldest first. Follow those that apply to this task. A later one overrides an earlier one, and the request overrides both. None is evidence.\n- On “Total?”: Checked by hand.\n- On “Raise it again.”: Never change totals.", "request": "Correct the total.", "answer": "The total is now 42.", "file_changes": [{"path": "totals.txt", "action": "modified", "diff": "@@ -1,1 +1,1 @@\n-Café: 41\n+Café: 42"}], "observations": [{"number": 1, "tool": "write_file", "arguments": "{\"path\": \"totals.txt\", \"content\": \"Café: 42\\n\"}", "note": "the agent''s own writing", "output": "Wrote totals.txt (10 bytes)."}]}, "questions": {"verdict": {"type": "choice", "instructions": "An agent was given `request`, as amended by `later_corrections`, under `task_rules`. It replied with `answer` and made `file_changes`. `observations` are what its tools showed; `earlier_observations` count too. The agent''s own words and tool arguments are not evidence. How does the evidence bear on `answer`?", "criteria": {"supported": "`answer` does what was asked, keeps the rules, and the evidence shows each thing it claims about files, sources or actions. An answer that makes no such claim and needs none is supported if it is a sound reply to the request.", "contradicted": "The evidence conflicts with something that `answer` claims, or the work goes against the request or the rules.", "insufficient_evidence": "Nothing conflicts, but the evidence does not show some claim about files, sources or actions, or part of the request is not done."}}}}');
INSERT INTO verdicts VALUES (79, 'run00008', 'verdict', 1, 'supported', 'scripted', 'local', '', 0.0, 0, 1, 0, 0, '{"calls":1,"input_tokens":0,"output_tokens":0,"cached_tokens":0,"priced_calls":1,"known_cost":0}', '{"supported":0.9,"contradicted":0.05,"insufficient_evidence":0.05}', '', '{"answers": {"verdict": {"type": "choice", "choice": "supported", "probabilities": {"supported": 0.9, "contradicted": 0.05, "insufficient_evidence": 0.05}}}}', '{"model": "scripted", "state": {"today": "Thursday 2026-01-01 00:01 UTC. The task is scheduled, and none of its runs has been delivered", "task_rules": "# Reviewers'' corrections\nFrom earlier tasks in this folder, oldest first. Follow those that apply to this task. A later one overrides an earlier one, and the request overrides both. None is evidence.\n- On “Total?”: Checked by hand.\n- On “Raise it again.”: Never change totals.", "request": "Report.", "answer": "Nothing has changed.", "observations": []}, "questions": {"verdict": {"type": "choice", "instructions": "An agent was given `request`, as amended by `later_corrections`, under `task_rules`. It replied with `answer` and made `file_changes`. `observations` are what its tools showed; `earlier_observations` count too. The agent''s own words and tool arguments are not evidence. How does the evidence bear on `answer`?", "criteria": {"supported": "`answer` does what was asked, keeps the rules, and the evidence shows each thing it claims about files, sources or actions. An answer that makes no such claim and needs none is supported if it is a sound reply to the request.", "contradicted": "The evidence conflicts with something that `answer` claims, or the work goes against the request or the rules.", "insufficient_evidence": "Nothing conflicts, but the evidence does not show some claim about files, sources or actions, or part of the request is not done."}}}}');
INSERT INTO verdicts VALUES (91, 'run00011', 'verdict', 1, 'supported', 'scripted', 'local', '', 0.0, 1, 1, 0, 0, '{"calls":1,"input_tokens":0,"output_tokens":0,"cached_tokens":0,"priced_calls":1,"known_cost":0}', '{"supported":0.9,"contradicted":0.05,"insufficient_evidence":0.05}', '', '{"answers": {"verdict": {"type": "choice", "choice": "supported", "probabilities": {"supported": 0.9, "contradicted": 0.05, "insufficient_evidence": 0.05}}}}', '{"model": "scripted", "state": {"today": "Thursday 2026-01-01", "task_rules": "# Reviewers'' corrections\nFrom earlier tasks in this folder, oldest first. Follow those that apply to this task. A later one overrides an earlier one, and the request overrides both. None is evidence.\n- On “Total?”: Checked by hand.\n- On “Raise it again.”: Never change totals.", "request": "Be killed in an approval.", "answer": "Raised.", "file_changes": [{"path": "totals.txt", "action": "modified", "diff": "@@ -1,1 +1,1 @@\n-Café: 41\n+Café: 42"}], "observations": [{"number": 1, "tool": "write_file", "arguments": "{\"path\": \"totals.txt\", \"content\": \"Café: 42\\n\"}", "note": "the agent''s own writing", "output": "Wrote totals.txt (10 bytes)."}]}, "questions": {"verdict": {"type": "choice", "instructions": "An agent was given `request`, as amended by `later_corrections`, under `task_rules`. It replied with `answer` and made `file_changes`. `observations` are what its tools showed; `earlier_observations` count too. The agent''s own words and tool arguments are not evidence. How does the evidence bear on `answer`?", "criteria": {"supported": "`answer` does what was asked, keeps the rules, and the evidence shows each thing it claims about files, sources or actions. An answer that makes no such claim and needs none is supported if it is a sound reply to the request.", "contradicted": "The evidence conflicts with something that `answer` claims, or the work goes against the request or the rules.", "insufficient_evidence": "Nothing conflicts, but the evidence does not show some claim about files, sources or actions, or part of the request is not done."}}}}');
DELETE FROM inbox;
INSERT INTO inbox VALUES (1, 'run00004', 'Copy me in.');
DELETE FROM transfers;
INSERT INTO transfers VALUES ('run00011', 0);
DELETE FROM permission_rules;
INSERT INTO permission_rules VALUES (1, '/workspace', 'mcp', 'Ana', 1);
DELETE FROM search_data;
INSERT INTO search_data VALUES (1, X'0C0C1B0B38');
INSERT INTO search_data VALUES (10, X'0000000002051400051101010101010201010301010401010000');
INSERT INTO search_data VALUES (137438953473, X'0000005B0330696E0A01046C696E650A010872756E30303030390A0104776169740A000231690A01016C0A0101720A0101770A000332696E0A01026C690A010272750A010277610A0004336C696E0A010372756E0A01037761690A0405070B0705040404060505050706');
INSERT INTO search_data VALUES (274877906945, X'00000036033062650B010872756E30303031300B04046E696E670B000231620B0101720B00033262650B010272750B00043372756E0B04050B0705040605');
INSERT INTO search_data VALUES (412316860417, X'000000770330616E0C02077070726F76616C0C010262650C0102696E0C01066B696C6C65640C010872756E30303031310C000231610C0101620C0101690C01016B0C0101720C000332616E0C0201700C010262650C0102696E0C01026B690C010272750C0004336170700C01036B696C0C010372756E0C04050A0505090B05040404040604050505050706');
INSERT INTO search_data VALUES (549755813889, X'00000160033031300C010234320C0102616E0C000002077070726F76616C0C0000010262650C00000204797465730C0104636166650C02066F6E74656E740C0102696E0C000001066B696C6C65640C000001016E0C0104706174680C01067261697365640C0207756E30303031310C00000106746F74616C730C020278740C010577726F74650C000231310C0101340C0101610C00000101620C00000101630C0101690C000001016B0C000001016E0C0101700C0101720C00000101740C0101770C00033231300C010234320C0102616E0C00000201700C0000010262650C00000201790C010263610C02016F0C0102696E0C000001026B690C0000010270610C010272610C0201750C00000102746F0C0201780C010277720C0004336170700C000001036279740C01036361660C02026F6E0C01036B696C0C000001037061740C01037261690C0202756E0C00000103746F740C020278740C010377726F0C040505070C07070709070B0407090C0905080504060604060604040604040605070607040504070705050605040509060605080606070605');
INSERT INTO search_data VALUES (2336462209025, X'000002B70330313002010101023431010201320201010105616761696E0302026E6105010262650802047974657302010101046361666501010101020668616E6765640902066F6E74656E74020101030572726563740401046661696C06010368617309010B696E746572727570746564080201730402017402010201046D696E640701016E0201010204657665720702066F7468696E6709030177040104706174680101010101057261697365020106016402020565706F7274090207756E3030303030010801310208013203080133040801340508013506080136070801370808013809010473656E64050401740501037468650402016F05030374616C0103060173010101010202787401010101010577726F7465020101000231310201010101340101010101016103020101620201010401016301010101050101660601016809010169020101010301016D0701016E02010103020101700101010101017201010101010101010101017305010174010101010101017702010100033231300201010102343101020132020101010261670302016E05010262650802017902010101026361010101010201680902016F020101010266610601026861090102696E080201730402017402010201026D690701026E650702016F04050102706101010101010272610201020165090201750101010101010101010102736505010274680402016F010101010102017801010101010277720201010004336167610302026E61050103627974020101010363616601010101020268610902026F6E020101030172040103666169060103686173090103696E740801036D696E0701036E65760702026F7409030177040103706174010101010103726169020102026570090202756E010101010101010101010373656E0501037468650402026F74010101010202787401010101010377726F02010104070506080505090A090B0807060E040607060709040A0904080A0404040404040404070406040707080A07070507080404080408070C0408060805060504050608040605050504060505050806040C050508070707050809050704060606060605040907050D06060808');
DELETE FROM search_idx;
INSERT INTO search_idx VALUES (1, X'', 2);
INSERT INTO search_idx VALUES (2, X'', 2);
INSERT INTO search_idx VALUES (3, X'', 2);
INSERT INTO search_idx VALUES (4, X'', 2);
INSERT INTO search_idx VALUES (17, X'', 2);
DELETE FROM search_docsize;
INSERT INTO search_docsize VALUES (1, X'01010105');
INSERT INTO search_docsize VALUES (2, X'0102010C');
INSERT INTO search_docsize VALUES (3, X'0103000C');
INSERT INTO search_docsize VALUES (4, X'0103050C');
INSERT INTO search_docsize VALUES (5, X'01020003');
INSERT INTO search_docsize VALUES (6, X'01010000');
INSERT INTO search_docsize VALUES (7, X'01020000');
INSERT INTO search_docsize VALUES (8, X'01020000');
INSERT INTO search_docsize VALUES (9, X'01010300');
INSERT INTO search_docsize VALUES (10, X'01030000');
INSERT INTO search_docsize VALUES (11, X'01020000');
INSERT INTO search_docsize VALUES (12, X'0105010C');
DELETE FROM search_config;
INSERT INTO search_config VALUES ('version', 4);
DELETE FROM schedules;
INSERT INTO schedules VALUES (1, 'active', 1767254400.0, 1767225716.0, 'cron', '0 8 * * *', 'UTC', 5.0, '/workspace', '{"model":null,"judge_model":null,"base_url":null,"judgment_engine":"jev","jev_provider":"auto","jev_version":"1.13.0","jev_model":null,"jev_base_url":null,"review":"changes"}', NULL, 'cat', NULL, '', 'Report.');
DELETE FROM handoffs;
INSERT INTO handoffs VALUES (1, 'run00008', 'command', 'cat', 'pending', '');
DELETE FROM cases;
INSERT INTO cases VALUES (1, 'run00000', 1767225622.0, 'right', 1, '/workspace', 'Total?', 'Checked by hand.', '', '41.');
INSERT INTO cases VALUES (3, 'run00001', 1767225642.0, 'undone', 0, '/workspace', 'Raise it.', '', '', 'Raised.');
INSERT INTO cases VALUES (4, 'run00002', 1767225659.0, 'rejected', 2, '/workspace', 'Raise it again.', 'Never change totals.', '', 'Raised again.');
DELETE FROM case_words;
INSERT INTO case_words VALUES (-910238877, 'checked', 1);
INSERT INTO case_words VALUES (-910238877, 'hand', 1);
INSERT INTO case_words VALUES (-910238877, 'total', 1);
INSERT INTO case_words VALUES (910238876, 'raise', 3);
INSERT INTO case_words VALUES (-910238877, 'again', 4);
INSERT INTO case_words VALUES (-910238877, 'change', 4);
INSERT INTO case_words VALUES (-910238877, 'never', 4);
INSERT INTO case_words VALUES (-910238877, 'raise', 4);
INSERT INTO case_words VALUES (-910238877, 'total', 4);
CREATE TRIGGER events_are_never_changed BEFORE UPDATE ON events
BEGIN SELECT RAISE(ABORT, 'the timeline is append-only'); END;
CREATE TRIGGER events_go_only_with_their_run BEFORE DELETE ON events
WHEN EXISTS (SELECT 1 FROM runs WHERE id = old.run_id)
BEGIN SELECT RAISE(ABORT, 'the timeline is append-only'); END;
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
COMMIT;
