"""OpenAI's decision model as judge, over HTTP."""

import json

import pytest

from engine import Engine, Settings
from engine.judging.contracts import Choice, Noul, Score
from engine.judging.decision_formats import choice_as_asked, state_of_request
from engine.scripted import ScriptedModel, as_table
from tests.server import Raw

KEY = "sk-test-0123456789abcdef"
USAGE = {"input_tokens": 1000, "output_tokens": 5, "input_tokens_details": {"cached_tokens": 0}}
SETTINGS = {"judgment_engine": "jev", "jev_provider": "openai", "reflection": "off"}
COLOUR = Choice("Which colour?", {"red": "It is red.", "true": "It is true blue."})


def choice(name, table, **changes):
    entries = [{"value": value, "probability": p} for value, p in table.items()]
    top = max(table, key=table.get)
    return {"type": "choice", "name": name, "choice": top, "probabilities": entries} | changes


def reply(*answers, model="gpt-6-luna", usage=USAGE):
    return {"model": model, "answers": list(answers), "usage": usage}


@pytest.fixture(autouse=True)
def openai(server, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/v1")
    monkeypatch.setenv("OPENAI_API_KEY", KEY)


@pytest.fixture
async def judge():
    # The settings of a local model, which must not apply to this one.
    settings = Settings(**SETTINGS, jev_model="my.gguf", jev_tolerance=0.05)
    async with Engine(settings) as engine:
        yield engine.services.judge(settings)


async def test_all_three_contracts_are_asked_and_answered(server, judge):
    levels = [
        {"value": 2, "label": "1", "probability": 0.75},
        {"value": 1, "label": "0", "probability": 0.25},
    ]
    server.on(
        "/v1/decisions",
        reply(
            choice("colour", {"red": 0.7, "true": 0.3}),
            {"type": "predicate", "name": "round", "probability": 0.2},
            {"type": "score", "name": "size", "score": 1.75, "probabilities": levels},
        ),
    )
    questions = {
        "colour": COLOUR,
        "round": Noul("Is it round?", "A ball.", "Any other shape."),
        "size": Score("How large?", ("small", "large")),
    }
    judgment = await judge.ask({"thing": "é"}, questions)
    colour, is_round, size = judgment.answers.values()
    assert (colour.choice, is_round.probability, size.expected) == ("red", 0.2, 0.75)
    assert judgment.usage.cost == pytest.approx(0.0001)

    [request] = server.requests
    assert request.headers["Authorization"] == f"Bearer {KEY}"
    assert request.body.decode() == judgment.judge_input
    assert (request.json["model"], request.json["input"]) == ("gpt-6-luna", '{"thing": "é"}')
    assert request.json["questions"] == [
        {
            "name": "colour",
            "type": "choice",
            "instructions": "Which colour?",
            "choices": [
                {"value": "red", "description": "It is red."},
                {"value": "true", "description": "It is true blue."},
            ],
        },
        {
            "name": "round",
            "type": "predicate",
            "instructions": "Is it round?\nTrue means: A ball.\nFalse means: Any other shape.",
        },
        {
            "name": "size",
            "type": "score",
            "instructions": "How large?",
            "levels": [
                {"label": "0", "description": "small"},
                {"label": "1", "description": "large"},
            ],
        },
    ]


GOOD = choice("colour", {"red": 0.7, "true": 0.3})


@pytest.mark.parametrize(
    ("sent", "words"),
    [
        (reply({"type": "refusal", "name": "colour"}), "refused to answer `colour`"),
        (reply(), "one answer for each question"),
        (reply(GOOD, GOOD), "one answer for each question"),
        (reply(GOOD | {"name": "size"}), "does not have that name"),
        (reply(GOOD | {"choice": "true"}), "but red has 0.7"),
        (reply(GOOD | {"type": "noul"}), "not a predicate, a choice or a score"),
        (reply(GOOD | {"type": "predicate"}), "a choice was asked"),
        (reply(GOOD | {"probabilities": GOOD["probabilities"] * 2}), "one option twice"),
        (reply(GOOD | {"probabilities": {"red": 1}}), "not a list"),
        (reply(choice("colour", {"red": 0.7, "true": 0.29})), "sum to 0.99"),
        (reply(choice("colour", {"red": 0.7, True: 0.3})), "no text as its `value`"),
        (reply(choice("colour", {"red": True, "true": 0})), "not a number"),
        (Raw(500), "HTTP 500"),
        (Raw(429), "limiting the rate"),
    ],
)
async def test_a_bad_reply_is_not_admitted_and_not_asked_for_again(server, judge, sent, words):
    server.on("/v1/decisions", then=sent)
    judgment = await judge.ask({}, {"colour": COLOUR})
    assert words in judgment.error
    assert (judgment.answers, len(server.requests)) == ({}, 1)


async def test_a_reply_without_token_counts_has_no_known_cost(server, judge):
    server.on("/v1/decisions", reply(GOOD, usage=None))
    assert (await judge.ask({}, {"colour": COLOUR})).usage.cost is None


async def test_a_verdict_has_the_models_name_and_the_lab_can_read_it_back(server, workspace):
    verdict = reply(choice("verdict", as_table("supported")), model="jev-1.13.0")
    server.on("/v1/decisions", then=verdict)
    async with Engine(Settings(**SETTINGS), model=ScriptedModel(["The answer."])) as engine:
        run = await engine.run("A task.", workspace)
        [row] = engine.ledger.history.of_all_runs()
        sent = engine.ledger.history.sent_to_judge(row["event_id"])["judge_input"]
    assert (run.status, run.verdict.judge, run.verdict.route) == (
        "delivered",
        "gpt-6-luna",
        "openai",
    )
    assert sent in [request.body.decode() for request in server.requests]
    assert state_of_request(sent)["request"] == "A task."
    assert list(choice_as_asked(json.loads(row["asked"]))["criteria"]) == list(
        as_table("supported")
    )


async def test_it_is_used_only_when_named_and_says_what_it_lacks(monkeypatch):
    async with Engine(Settings()) as engine:
        assert engine.services.route(Settings(judgment_engine="jev")).kind == "llm"
        monkeypatch.delenv("OPENAI_API_KEY")
        obstacle = engine.services.route(Settings(**SETTINGS)).obstacle
    assert obstacle == "OpenAI's decision model needs OPENAI_API_KEY"
