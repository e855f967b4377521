"""Servers that stall, drop, drip or send junk, as the agent and as each judge."""

import json
import random
import threading
from itertools import chain, cycle, repeat

import pytest

from engine import LlmJudge
from engine.base.redaction import Redactor
from engine.judging.decision_judge import DecisionJudge
from engine.judging.evidence import WorkToJudge
from engine.judging.verify import verify
from engine.scripted import ScriptedModel, as_table
from tests.rig import weights
from tests.server import Raw, delta, event

FAULTS = {
    "stall": lambda: Raw(delay=threading.Event()),
    "drop": lambda: Raw(chunks=[event(delta(content="The total is 4"))], drop=True),
    "drip": lambda: Raw(chunks=chain.from_iterable(repeat([event(delta(content="4")), 0.05]))),
    "junk": lambda: Raw(body=b"\x1b[2J<html>\xff\x00" + random.Random(0).randbytes(2000)),
}
ODD_VALUES = [
    *("null", "true", "-1", "NaN", "Infinity", "1e999999999999", "1e-999999999", "9" * 5000),
    *('""', '"supported"', '"\\ud800"', "[]", "{}", "[" * 5000, "0", "1", '{"a": 1, "a": 2}'),
]


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    for name in ("MODEL_TIMEOUT", "JUDGE_TIMEOUT", "MAX_TIME"):
        monkeypatch.setenv(f"GEODE_TUI_{name}", "3" if name == "MAX_TIME" else "1")


@pytest.mark.parametrize("fault", FAULTS)
def test_a_faulty_agent_server_fails_the_run_and_it_can_be_resumed(cli, server, fault):
    server.chat(FAULTS[fault](), then=Raw(400, "Still broken."))
    done = cli("run", "Total?")
    assert (done.returncode, done.out) == (1, "") and "\x1b" not in done.err
    server.chat("It is 42.")
    assert cli("resume", done.err.split()[-1]).out == "It is 42.\n"


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("judge", ["llm", "jev"])
def test_a_faulty_judge_holds_the_answer(cli, server, monkeypatch, judge, fault):
    settings = {"JUDGMENT_ENGINE": judge, "JEV_PROVIDER": "local", "JEV_BASE_URL": server.url}
    for name, value in (settings | {"MAX_TIME": "60"}).items():
        monkeypatch.setenv(f"GEODE_TUI_{name}", value)
    server.chat("It is 42.")
    server.on("judge" if judge == "llm" else "systemone", then=lambda _: FAULTS[fault]())
    run = cli.json("run", "Total?")
    assert (run["status"], run["text"], run["pending_text"]) == ("held", "", "It is 42.")
    assert run["verdict"]["outcome"] == "verification_error" and run["cause"]


class Canned:
    def __init__(self, reply):
        self.reply = reply

    async def post(self, body):
        return self.reply


def leaves(value):
    if isinstance(value, dict):
        yield from chain.from_iterable(map(leaves, value.values()))
    yield json.dumps(value)


def mutations(reply, count):
    draw, parts = random.Random(0), list(leaves(json.loads(reply)))
    for _, kind in zip(range(count), cycle(range(4)), strict=False):
        at, to = sorted(draw.sample(range(len(reply)), 2))
        yield [
            reply[:at] + reply[to:],
            reply[:to] + reply[at:],
            reply[:at] + draw.choice('{}[]",:-.e09\\\0é') + reply[at + 1 :],
            reply.replace(draw.choice(parts), draw.choice(ODD_VALUES), 1),
        ][kind]


@pytest.mark.parametrize("kind", ["llm", "jev"])
async def test_a_mangled_reply_is_refused_by_name_or_read_as_it_stands(kind):
    table = {"type": "choice", "choice": "contradicted", "probabilities": as_table("contradicted")}
    usage = {"input_tokens": 120, "cost": 0.25}
    decision = json.dumps({"model": "jev-1.13.0", "usage": usage, "answers": {"verdict": table}})
    redact, outcomes = Redactor(), set()
    for reply in mutations(weights("contradicted") if kind == "llm" else decision, 1200):
        judge = (
            LlmJudge(ScriptedModel([reply]))
            if kind == "llm"
            else DecisionJudge(Canned(reply), "jev", "typesafe", "jev", "1.13.0")
        )
        verdict = await verify(judge, WorkToJudge("Total?", "42"), redact)
        outcomes.add(verdict.outcome)
        assert verdict.invalid == (verdict.outcome == "verification_error"), (reply, verdict.reason)
        json.dumps(verdict.as_json(), ensure_ascii=False, allow_nan=False).encode()
        if verdict.passed:
            stated = json.loads(reply)["verdict"]["weights"]
            assert max(stated, key=stated.get) == "supported"
    assert outcomes >= {"contradicted", "verification_error"}
