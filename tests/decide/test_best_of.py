import asyncio
import json

import pytest

from engine import Engine, Model, Reply, Settings, tool
from engine.base.errors import ModelError, Refused, UsageError
from engine.lab.history import labelled_answers, past_answers
from engine.ledger.reader import REVIEW_QUEUE
from engine.records import events
from engine.records.permissions import Permission
from engine.records.usage import Usage
from engine.scripted import ScriptedDecisions, call
from engine.tools.files import write_file
from engine.tools.tool import ToolContext
from geode_tui.views.attempts import attempt_rows
from tests import server
from tests.lab.support import jev
from tests.rig import Gate

SEND = Permission("mcp", "mail/send", "Send the mail?")


class Writer(Model):
    """Each attempt writes the next word to a file, and answers with it."""

    name = "writer"

    def __init__(self, words, cost):
        self.words, self.cost = list(words), cost

    async def complete(self, request, on_text):
        usage, word = Usage.of_call(cost=self.cost), None
        await asyncio.sleep(0)
        for message in request.messages:
            for made in getattr(message, "calls", ()):
                word = json.loads(made.arguments).get("content", word)
        if word:
            return Reply(word, usage=usage)
        word = self.words.pop(0)
        if word == "crash":
            raise ModelError("The server is down.")
        first = [call(word)] if word in ("wait", "send") else []
        return Reply(calls=(*first, call("write_file", path="a.txt", content=word)), usage=usage)


class Ranker(ScriptedDecisions):
    """Fails the answer `wrong`, and scores others by length, with a lean to the first."""

    def __init__(self):
        super().__init__(["supported"])
        self.ranked, self.is_down = [], False

    def choose(self, state):
        return "contradicted" if state["answer"] == "wrong" else "supported"

    async def post(self, body):
        request = json.loads(body)
        if "answer_1" not in request["questions"]:
            return await super().post(body)
        if self.is_down:
            raise ModelError("Jev is down.")
        self.ranked.append(request["state"])
        answers = {}
        for name in request["questions"]:
            high = len(request["state"][name]["answer"]) / 20 + 0.25 * (name == "answer_1")
            table = {"0": 0, "1": 0, "2": round(1 - high, 2), "3": round(high, 2)}
            answers[name] = {"type": "score", "probabilities": table}
        return json.dumps({"answers": answers, "usage": {"input_tokens": 1, "cost": 0.001}})


@pytest.fixture
async def start(home, workspace):
    """Begins an attempt for each word, and returns the engine and the attempts' ids."""
    engines = []

    @tool
    def send(context: ToolContext) -> str:
        context.require(SEND)
        return "Sent."

    def begin(*words, cost=0.0, **settings):
        ranker, gate = Ranker(), Gate()
        engine = Engine(
            Settings(judgment_engine="jev", reflection="off", review="failures", **settings),
            home=home,
            model=Writer(words, cost),
            judge=ranker.judge(),
            tools=[write_file, gate.tool, send],
        )
        engine.ranker, engine.gate = ranker, gate
        engines.append(engine)
        runs = engine.best_of.submit("Write a word.", workspace, attempts=len(words))
        for run in runs:
            engine.begin(run.id)
        return engine, runs[0].id

    yield begin
    for engine in engines:
        await engine.aclose()


def answers(attempts):
    return [run.pending_text for run in attempts.runs]


def queue(engine):
    ids = [entry.id for entry in engine.ledger.summaries(REVIEW_QUEUE)]
    assert len(ids) == engine.ledger.review_queue_size()
    return ids


async def test_those_that_pass_are_ranked_in_both_orders_as_one_entry(start, workspace):
    engine, first = start("fair", "wrong", "ok", "crash", "better")
    attempts = await engine.best_of.rest(first)
    assert answers(attempts) == ["better", "fair", "ok", "wrong", None]
    assert [run.rank for run in attempts.runs] == [1, 2, 3, None, None]
    forwards, backwards = engine.ranker.ranked
    assert forwards["answer_1"] == backwards["answer_3"] and "a.txt" in str(forwards["answer_1"])
    assert queue(engine) == [attempts.entry.id] and not (workspace / "a.txt").exists()
    assert attempts.usage.known_cost == pytest.approx(0.002)
    shown = "\n".join(row.text for row in attempt_rows(attempts))
    assert "changed with the order" in shown and f"1. {attempts.entry.id}" in shown


async def test_taking_any_one_closes_the_others_which_teach_nothing(start, workspace, home):
    engine, first = start("fair", "better", "crash")
    best, second, crashed = (await engine.best_of.rest(first)).runs
    engine.reviews.approve(second.id)
    assert (workspace / "a.txt").read_text() == "fair" and queue(engine) == []
    for closed in (best, crashed):
        assert engine.ledger.run(closed.id).status == "rejected"
        timeline = engine.ledger.timeline(closed.id)
        assert not any(isinstance(item.event, events.Reviewed) for item in timeline)
    with pytest.raises(Refused):
        engine.reviews.approve(best.id)
    labelled = labelled_answers(past_answers(engine.ledger, home))
    assert [answer.id for answer in labelled] == [f"{second.id}/1"]


async def test_rejecting_the_entry_closes_all_but_a_failed_attempt_only_itself(start):
    engine, first = start("fair", "better", "crash")
    best, _, crashed = (await engine.best_of.rest(first)).runs
    engine.reviews.reject(crashed.id)
    assert queue(engine) == [best.id]
    engine.reviews.reject(best.id, "Not this.")
    assert {run.status for run in engine.best_of.attempts(first).runs} == {"rejected"}


async def test_nothing_is_taken_while_one_works_and_cancelling_it_ranks_the_rest(start, workspace):
    engine, first = start("fair", "better", "wait")
    await engine.gate.reached.wait()
    while len(engine.working) > 1:
        await asyncio.sleep(0.005)
    slow, held, _ = engine.best_of.attempts(first).runs
    assert queue(engine) == [] and engine.ranker.ranked == []
    with pytest.raises(Refused, match=f"cancel {slow.id}"):
        engine.reviews.approve(held.id)
    assert not (workspace / "a.txt").exists()
    engine.cancel(slow.id)
    assert answers(await engine.best_of.rest(first)) == ["better", "fair", None]


async def test_closing_leaves_them_resumable_and_they_are_ranked_afterwards(start, home):
    engine, first = start("ok", "wait")
    await engine.gate.reached.wait()
    while len(engine.working) > 1:
        await asyncio.sleep(0.005)
    engine.interrupt()
    held, stopped = (await engine.best_of.rest(first)).runs
    assert (stopped.status, queue(engine), engine.ranker.ranked) == ("interrupted", [held.id], [])
    async with Engine(engine.settings, model=Writer([], 0), judge=Ranker().judge()) as later:
        await later.work(later.resume(stopped.id).id)
        assert [run.rank for run in (await later.best_of.rest(first)).runs] == [1, 2]


async def test_one_cap_covers_all_and_resuming_starts_a_new_count(start):
    engine, first = start("a", "bb", "ccc", cost=0.4, max_cost=1)
    attempts = await engine.best_of.rest(first)
    assert {run.status for run in attempts.runs} == {"failed"}  # each alone would cost 0.8
    assert (await engine.work(engine.resume(first).id)).status == "held"


async def test_a_failed_ranking_is_said_and_only_a_person_asks_again(start):
    engine, first = start("fair", "better")
    engine.ranker.is_down = True
    attempts = await engine.best_of.rest(first)
    assert attempts.entry.rank is None and attempts.entry.rank_note == "Not ranked. Jev is down."
    engine.ranker.is_down = False
    assert answers(await engine.best_of.rank(first)) == ["better", "fair"]


async def test_a_revised_attempt_is_ranked_again(start):
    engine, first = start("fair", "better")
    await engine.best_of.rest(first)
    await engine.work(engine.revise(first, "Look again.").id)
    await engine.best_of.rest(first)
    assert len(engine.ranker.ranked) == 4


async def test_each_attempt_asks_for_an_outside_effect_despite_a_standing_rule(start, workspace):
    engine, first = start("send", "send")
    engine.ledger.set_rule(str(workspace), SEND, allowed=True)
    one, other = (await engine.best_of.rest(first)).runs
    assert queue(engine) == [one.id] and "several attempts" in one.permission.question
    assert (await engine.work(engine.answer(one.id, "always").id)).status == "held"
    assert queue(engine) == [other.id] and engine.ledger.run(other.id).status == "waiting"


async def test_all_are_queued_or_none(engine, workspace):
    with pytest.raises(UsageError):
        engine.best_of.submit("Go.", workspace, attempts=2, models=["compatible:a", "nobody:b"])
    assert engine.ledger.summaries() == [] and not list(engine.home.locks.glob("*"))


def test_the_command_line_runs_compares_and_takes(desk, cli, workspace):
    def agent(request):
        if request.json["messages"][-1]["role"] == "tool":
            return f"Written by {request.json['model']}."
        return server.call("write_file", path="a.txt", content=request.json["model"])

    def choose(state, name, options):
        return options[-1] if "by large" in str(state.get(name)) else options[0]

    desk.chat(then=agent)
    desk.systemone(then=jev(choose))
    models = ["--attempt-model", "compatible:small", "--attempt-model", "compatible:large"]
    assert cli("run", "Write.", "--best-of", 2, *models) == 3
    assert cli.out == "" and "Written by" not in cli.err
    [entry] = cli.json("review", "list")
    best, other = entry["attempts"]
    assert (entry["id"], entry["model"], entry["rank"]) == (best["id"], "compatible:large", 1)
    assert cli("review", "list") == 0 and "best of 2" in cli.out
    assert cli("review", "show", entry["id"]) == 0 and "Written by small." in cli.out
    assert cli("review", "approve", other["id"]) == 0
    assert (workspace / "a.txt").read_text() == "small" and cli.json("review", "list") == []
