"""The ledger's format. A released migration is never edited; a change adds the next number."""

import sqlite3

from sqlite_utils import Database, Migrations

from engine.ledger import format_2
from engine.ledger.cases_schema import CASES
from engine.ledger.format_1 import RUNS, SEARCH, TIMELINE, WORK_IN_HAND
from engine.ledger.schedules_schema import SCHEDULES

migrations = Migrations("geode-tui")


def upgrade(connection: sqlite3.Connection) -> None:
    db = Database(connection, execute_plugins=False)
    db.enable_wal()
    migrations.apply(db)


@migrations(name="0001_initial")
def initial(db: Database) -> None:
    for script in (RUNS, TIMELINE, WORK_IN_HAND, SEARCH, SCHEDULES, CASES):
        db.executescript(script)
    db.execute("PRAGMA user_version = 1")


@migrations(name="0002_details")
def details(db: Database) -> None:
    format_2.upgrade(db)
    db.execute("PRAGMA user_version = 2")
