"""What format 2 adds to format 1."""

from sqlite_utils import Database

from engine.ledger import cases_format_2

_VERDICT_DETAILS = """
ALTER TABLE verdicts ADD COLUMN completion TEXT;
ALTER TABLE verdicts ADD COLUMN claims TEXT NOT NULL DEFAULT '[]';
ALTER TABLE verdicts ADD COLUMN details_note TEXT NOT NULL DEFAULT '';
ALTER TABLE observations ADD COLUMN scripts TEXT NOT NULL DEFAULT '{}';
ALTER TABLE runs ADD COLUMN not_done TEXT;
ALTER TABLE runs ADD COLUMN cautions TEXT NOT NULL DEFAULT '[]';
"""


_RULE_VERSIONS = "ALTER TABLE permission_rules ADD COLUMN version TEXT NOT NULL DEFAULT '';"
_COMMITS = "ALTER TABLE runs ADD COLUMN git_commit TEXT NOT NULL DEFAULT 'null';"

_BEST_OF = """
ALTER TABLE runs ADD COLUMN best_of TEXT;
ALTER TABLE runs ADD COLUMN rank INTEGER;
ALTER TABLE runs ADD COLUMN rank_note TEXT NOT NULL DEFAULT '';
CREATE INDEX runs_by_best_of ON runs (best_of) WHERE best_of IS NOT NULL;
"""

_OTHER_AGENTS = """
ALTER TABLE runs ADD COLUMN agent TEXT NOT NULL DEFAULT '';
ALTER TABLE runs ADD COLUMN agent_turn TEXT;
CREATE INDEX runs_by_agent_turn ON runs (agent_turn) WHERE agent_turn IS NOT NULL;
"""


def upgrade(db: Database) -> None:
    db.executescript(_VERDICT_DETAILS)
    db.executescript(_RULE_VERSIONS)
    db.executescript(_BEST_OF)
    db.executescript(_OTHER_AGENTS)
    cases_format_2.upgrade(db)
    db.executescript(_COMMITS)
