"""Makes the current format's fixture, by using the engine: `python -m tests.ledger.make_fixture`.

Once a format is released its fixture is history, and remaking it would defeat its test.
"""

import asyncio
import json
import shutil
import sqlite3
import tempfile
from contextlib import closing, suppress
from functools import partial
from itertools import count
from pathlib import Path
from unittest.mock import patch
from zlib import crc32

from engine import Reply, tool
from engine.base.errors import ModelError, TransientError
from engine.base.home import Home
from engine.ledger.connection import FORMAT
from engine.other_agents.judging import TurnJudge
from engine.other_agents.saved import read_saved
from engine.records import events
from engine.records.permissions import Permission
from engine.records.runs import Status
from engine.records.timing import Timing
from engine.records.usage import Usage
from engine.scripted import call
from engine.tools.builtin import FILE_TOOLS
from engine.tools.git import git_commit
from engine.tools.shell import run_shell
from engine.tools.tool import ToolContext
from tests.rig import Rig, put
from tests.shell.support import commit_all

WORKSPACE = "/workspace"
PRICES = "".join(f"item {number}: {number}0\n" for number in range(1, 21))
FILES = {
    "totals.txt": "Café: 41\n",
    "prices.txt": PRICES,
    "old/notes.txt": "Keep these.\n",
    "old/AGENTS.md": "Keep notes short.\n",
}
NEW_YEAR = 1_767_225_600.0


def fixture_folder(number):
    return Path(__file__).parent / f"format_{number}"


def fill(workspace):
    put(workspace, FILES)
    for name in FILES:
        (workspace / name).chmod(0o644)


@tool
def send(context: ToolContext, to: str) -> str:
    """Send the totals."""
    context.require(Permission("mcp", to, f"Send the totals to {to}?", version="1"))
    return "Sent."


async def run_steps(agent, task, *steps):
    agent.model.steps = list(steps)
    return await agent.run(task)


async def every_status(agent):
    engine, ledger, reviews = agent.engine, agent.ledger, agent.reviews
    run = partial(run_steps, agent)
    edit = call("edit_file", path="totals.txt", old="41", new="42")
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
    ledger.record(failed.id, events.Noted("A note for the person."))
    with (
        patch("engine.workspace.transfer.Transfers._roll_back"),
        patch.object(reviews, "_decide", side_effect=KeyboardInterrupt),
        suppress(KeyboardInterrupt),
    ):
        reviews.approve(killed.id)


async def moves_choices_and_commits(agent):
    new_prices = PRICES.replace("item 1: 10", "item 1: 11").replace("item 20: 200", "item 20: 220")
    tidied = await run_steps(
        agent,
        "Tidy up.",
        [call("read_file", path="prices.txt"), call("read_file", path="old/notes.txt")],
        call("write_file", path="prices.txt", content=new_prices),
        call("move_file", source="old", destination="archive"),
        "Tidied.",
    )
    last_hunk = agent.reviews.look(tidied.id).file("prices.txt").hunks[-1]
    agent.reviews.leave_out(tidied.id, "prices.txt", last_hunk.id)
    write = call("write_file", path="new.txt", content="New.\n")
    await run_steps(agent, "Commit it.", write, call("git_commit", message="Add it"), "Planned.")


async def claims_cautions_and_lessons(agent):
    agent.decisions.details = {"completion": "blocked", "mark_1": "shown"}
    checked = await run_steps(
        agent,
        "Check it.",
        call("write_file", path="run_tests.sh", content="exit 1\n"),
        call("run_shell", command="sh run_tests.sh"),
        "The tests fail, and I cannot mend them.",
    )
    agent.decisions.details = {}
    agent.reviews.reject(checked.id, "Say which test failed.")
    agent.model.steps = ["Name each failing test."]
    await agent.engine.lessons.propose()


async def attempts_and_another_agent(agent, scratch):
    agent.model.steps = ["A bolt.", "A nut."]
    attempts = agent.engine.best_of.submit("Name a part.", agent.workspace, attempts=2)
    judge, levels = agent.decisions.post, {"0": 0.0, "1": 0.0, "2": 0.0, "3": 1.0}

    async def judge_or_rank(body):
        questions = json.loads(body)["questions"]
        if "verdict" in questions or "completion" in questions:
            return await judge(body)
        score = {"type": "score", "score": 3.0, "probabilities": levels}
        return json.dumps({"answers": dict.fromkeys(questions, score)})

    with patch.object(agent.decisions, "post", judge_or_rank):
        for attempt in attempts:
            agent.engine.begin(attempt.id)
        await agent.engine.best_of.rest(attempts[0].id)
    messages = [{"role": "user", "content": "Hello?"}, {"role": "assistant", "content": "Hello."}]
    (scratch / "chat.json").write_text(json.dumps(messages))
    name, recorder = read_saved(scratch / "chat.json")
    turns = TurnJudge(agent.engine.settings, agent.engine.services)
    await turns.judge(name, recorder, agent.workspace)


def dump(path):
    """SQL that remakes the file. The triggers come last, so that loading does not fire them."""
    with closing(sqlite3.connect(path)) as db:
        sql = "UPDATE case_words SET place = CASE WHEN place < 0 THEN ~?1 ELSE ?1 END"
        db.execute(sql, [crc32(WORKSPACE.encode())])
        db.execute("UPDATE _sqlite_migrations SET applied_at = '2026-01-01 00:00:00+00:00'")
        schema = db.execute("SELECT type, name, sql FROM sqlite_master WHERE sql != ''").fetchall()
        yield f"PRAGMA journal_mode = WAL;\nPRAGMA user_version = {FORMAT};\nBEGIN;"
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
    fill(workspace)
    commit_all(workspace)
    letters = (letter for number in count() for letter in f"run{number:05}")
    with (
        patch("engine.ledger.ledger.secrets.choice", lambda _: next(letters)),
        patch("engine.ledger.ledger.now", count(NEW_YEAR).__next__),
        patch("engine.loop.prompts.today", lambda: "Thursday 2026-01-01"),
        patch("time.perf_counter", lambda: 0.0),
    ):
        agent = Rig(home, workspace, [], tools=[*FILE_TOOLS, git_commit, run_shell, send])
        async with agent.engine:
            await moves_choices_and_commits(agent)
            await claims_cautions_and_lessons(agent)
            await attempts_and_another_agent(agent, scratch)
            agent.decisions.tables = ["contradicted", "supported"]
            await every_status(agent)
    folder = fixture_folder(FORMAT)
    shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(home.data_dir / "drafts", folder / "drafts", copy_function=shutil.copyfile)
    sql = "\n".join(dump(home.ledger)).replace(str(workspace), WORKSPACE)
    (folder / "ledger.sql").write_text(sql)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(main(Path(folder).resolve()))
