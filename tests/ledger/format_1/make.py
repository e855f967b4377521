"""Makes the format-1 fixture, by using the engine: `python -m tests.ledger.format_1.make`.

Once format 1 is released the fixture is history, and remaking it would defeat its test.
"""

import asyncio
import shutil
import sqlite3
import tempfile
from contextlib import closing
from itertools import count
from pathlib import Path
from unittest.mock import patch
from zlib import crc32

from engine import Reply, tool
from engine.base.errors import ModelError, TransientError
from engine.base.home import Home
from engine.ledger.connection import FORMAT
from engine.records import events
from engine.records.permissions import Permission
from engine.records.runs import Status
from engine.records.timing import Timing
from engine.records.usage import Usage
from engine.scripted import call
from engine.tools.files import write_file
from engine.tools.reading import read_file
from engine.tools.tool import ToolContext
from tests.rig import Rig, put

HERE = Path(__file__).parent
WORKSPACE = "/workspace"
FILES = {"totals.txt": "Café: 41\n"}
NEW_YEAR = 1_767_225_600.0


@tool
def send(context: ToolContext, to: str) -> str:
    """Send the totals."""
    context.require(Permission("mcp", to, f"Send the totals to {to}?"))
    return "Sent."


async def history(agent):
    engine, ledger, reviews = agent.engine, agent.ledger, agent.reviews

    async def run(task, *steps):
        agent.model.steps = list(steps)
        return await agent.run(task)

    edit = call("write_file", path="totals.txt", content="Café: 42\n")
    cut_short = Reply("The tot", ending="length", usage=Usage.of_call(9, 3, cost=0.001))
    read = call("read_file", path="totals.txt")
    first = await run("Total?", TransientError("Busy.", wait=0), cut_short, read, "40.", "41.")
    reviews.mark(first.id, "right", "Checked by hand.")
    reviews.undo(reviews.approve((await run("Raise it.", edit, "Raised.")).id).id)
    agent.model.steps = [edit, "Raised again."]
    again = await agent.work(engine.follow_up(first.id, "Raise it again."))
    reviews.reject(again.id, "Never change totals.", "wrong")
    await run("Correct the total.", edit, "The total is now 42.")
    asking = await run("Send it.", call("send", to="Ana"), call("send", to="Bo"))
    await agent.work(engine.answer(asking.id, "always"))
    engine.follow_up(asking.id, "Copy me in.")
    failed = await run("Fail.", ModelError("The server is down."))
    ledger.record(failed.id, events.ContextCompacted(1000))
    engine.cancel(engine.submit("Never mind.", agent.workspace).id)
    ledger.move(engine.submit("Be interrupted.", agent.workspace).id, Status.INTERRUPTED)
    daily = Timing("cron", "0 8 * * *", "UTC")
    schedule = engine.schedules.add("Report.", agent.workspace, daily, command="cat")
    agent.model.steps = ["Nothing has changed."]
    await agent.work(engine.schedules.run_now(schedule.id))
    engine.submit("Wait in line.", agent.workspace)
    ledger.move(engine.submit("Be running.", agent.workspace).id, Status.RUNNING)
    killed = await run("Be killed in an approval.", edit, "Raised.")
    with patch("engine.workspace.transfer.Transfers._roll_back"):
        engine.ownership.transfers.apply(
            killed, engine.ownership.draft(killed).changes.values(), int
        )
    ledger.begin_transfer(killed.id, undoing=False)
    ledger.record(failed.id, events.Noted("A note for the person."))


def dump(path):
    """SQL that remakes the file. The triggers come last, so that loading does not fire them."""
    with closing(sqlite3.connect(path)) as db:
        sql = "UPDATE case_words SET place = CASE WHEN place < 0 THEN ~?1 ELSE ?1 END"
        db.execute(sql, [crc32(WORKSPACE.encode())])
        db.execute("UPDATE _sqlite_migrations SET applied_at = '2026-01-01 00:00:00+00:00'")
        schema = db.execute("SELECT type, name, sql FROM sqlite_master WHERE sql != ''").fetchall()
        yield "PRAGMA journal_mode = WAL;\nPRAGMA user_version = 1;\nBEGIN;"
        for kind, name, sql in schema:
            if kind != "trigger" and not name.startswith(("search_", "sqlite_")):
                yield f"{sql};"
        for table in (name for kind, name, _ in schema if kind == "table" and name != "search"):
            columns = [f"quote({row[1]})" for row in db.execute(f"PRAGMA table_info({table})")]
            yield f"DELETE FROM {table};"
            for row in db.execute(f"SELECT {', '.join(columns)} FROM {table}"):
                yield f"INSERT INTO {table} VALUES ({', '.join(row)});"
        yield from (f"{sql};" for kind, _, sql in schema if kind == "trigger")
        yield "COMMIT;\n"


async def main(scratch):
    home, workspace = Home.at(scratch / "home"), scratch / "workspace"
    put(workspace, FILES)
    (workspace / "totals.txt").chmod(0o644)
    letters = (letter for number in count() for letter in f"run{number:05}")
    with (
        patch("engine.ledger.ledger.secrets.choice", lambda _: next(letters)),
        patch("engine.ledger.ledger.now", count(NEW_YEAR).__next__),
        patch("engine.loop.prompts.today", lambda: "Thursday 2026-01-01"),
        patch("time.perf_counter", lambda: 0.0),
    ):
        verdicts, tools = ["contradicted", "supported"], [read_file, write_file, send]
        agent = Rig(home, workspace, [], verdicts, tools)
        async with agent.engine:
            await history(agent)
    (HERE / "ledger.sql").write_text(
        "\n".join(dump(home.ledger)).replace(str(workspace), WORKSPACE)
    )
    shutil.rmtree(HERE / "drafts", ignore_errors=True)
    shutil.copytree(home.data_dir / "drafts", HERE / "drafts", copy_function=shutil.copyfile)


if __name__ == "__main__":
    assert FORMAT == 1, "This version no longer writes format 1."
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(main(Path(folder).resolve()))
