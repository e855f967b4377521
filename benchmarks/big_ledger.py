"""Builds a large ledger quickly, by copying the rows of a real run with other words in them."""

import asyncio
import json
import random
import sqlite3
from itertools import accumulate, count

from engine import Engine, Settings
from engine.scripted import ScriptedDecisions, ScriptedModel, call

_rng = random.Random(4)
WORDS = [
    "".join(_rng.choices("etaoinshrdlucmfwypvbgk", k=_rng.randint(3, 9))) for _ in range(30_000)
]
_ZIPF = list(accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))


def words(number):
    return " ".join(_rng.choices(WORDS, cum_weights=_ZIPF, k=number))


async def real_run(home, workspace, rounds):
    steps = [call("calculate", expression=f"{n} + 1") for n in range(rounds)]
    settings = Settings(reflection="off", max_steps=rounds + 1, learning=False)
    model, judge = ScriptedModel([*steps, "It is 1."]), ScriptedDecisions(["supported"]).judge()
    async with Engine(settings, home=home, model=model, judge=judge) as engine:
        return (await engine.run(f"A task of {rounds} rounds", workspace)).id


def build(home, workspace, runs, held=0, long_run=False):
    """Each run has ten events. The newest, if asked for, has ten thousand."""
    template = asyncio.run(real_run(home, workspace, 1))
    db = sqlite3.connect(home.ledger)
    db.row_factory = sqlite3.Row
    rows = {
        table: [
            dict(row) for row in db.execute(f"SELECT * FROM {table} WHERE {key} = ?", [template])
        ]
        for table, key in [
            ("runs", "id"),
            ("events", "run_id"),
            ("observations", "run_id"),
            ("verdicts", "run_id"),
        ]
    }

    def insert(table, row):
        db.execute(
            f"INSERT INTO {table} ({','.join(row)}) VALUES ({','.join('?' * len(row))})",
            [*row.values()],
        )

    for number, shift in zip(range(runs), count(100, 10), strict=False):
        [run], run_id, request, answer = rows["runs"], f"r{number:07}", words(12), words(40)
        for event in rows["events"]:
            data = (
                json.dumps({"text": request})
                if event["kind"] == "MessageReceived"
                else event["data"]
            )
            insert("events", event | {"id": event["id"] + shift, "run_id": run_id, "data": data})
        for table, more in [
            ("observations", {"output": words(120)}),
            ("verdicts", {"judge_input": "{}"}),
        ]:
            [row] = rows[table]
            insert(table, row | more | {"event_id": row["event_id"] + shift, "run_id": run_id})
        own = {"position": None, "id": run_id, "request": request, "text": answer}
        own |= {name: run[name] + shift for name in ("verdict_id", "indexed_through")}
        own["created_at"] = run["created_at"] - (runs - number) * 300
        if held and number % (runs // held) == 0:
            own |= {"status": "held", "text": "", "pending_text": answer, "outcome": "contradicted"}
        insert("runs", run | own)
    db.commit()
    db.close()
    if long_run:
        asyncio.run(real_run(home, workspace, 3331))
