"""A SQLite database is never parted from a log that holds some of its rows."""

import sqlite3
from contextlib import closing

import pytest

from engine.base.errors import Conflict
from engine.scripted import call
from tests.shell.support import require_mode

INSERT = call(
    "run_shell",
    command="""python3 -c "import sqlite3; c = sqlite3.connect('app.db')
c.execute('insert into t values (9)'); c.commit(); c.close()" """,
)


@pytest.fixture
def database(workspace):
    require_mode("copy")
    with closing(sqlite3.connect(workspace / "app.db")) as connection:
        connection.executescript("pragma journal_mode=wal; create table t(x)")
    return workspace / "app.db"


def insert_and_crash(database):
    """Leave the files as a program does that ends without closing the database."""
    with closing(sqlite3.connect(database, isolation_level=None)) as connection:
        connection.execute("insert into t values (1)")
        files = {file: file.read_bytes() for file in database.parent.glob("app.db*")}
    for file, data in files.items():
        file.write_bytes(data)


def rows(database):
    with closing(sqlite3.connect(database)) as connection:
        return [x for (x,) in connection.execute("select x from t")]


@pytest.mark.parametrize("step", [INSERT, call("move_file", source="app.db", destination="b.db")])
async def test_it_is_not_replaced_or_moved_without_its_log(rig, database, step):
    agent = rig(step, "Done.")
    run = await agent.run()
    insert_and_crash(database)
    with pytest.raises(Conflict, match="-wal"):
        agent.reviews.approve(run.id)
    assert rows(database) == [1]


async def test_undo_does_not_replace_it_either(rig, database):
    agent = rig(INSERT, "Done.")
    run = agent.reviews.approve((await agent.run()).id)
    insert_and_crash(database)
    with pytest.raises(Conflict, match="-wal"):
        agent.reviews.undo(run.id)


async def test_its_log_is_deleted_only_along_with_the_change_to_it(rig, database):
    insert_and_crash(database)
    agent = rig(INSERT, "Done.")
    run = await agent.run()
    with pytest.raises(Conflict, match="-wal"):
        agent.reviews.approve(run.id, leave_out=["app.db"])
    agent.reviews.approve(run.id)
    agent.reviews.undo(run.id)
    assert rows(database) == [1]
