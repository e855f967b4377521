"""The judges and their routes, over HTTP."""

import base64
import json

import pytest

from engine import Engine, Settings, tool
from engine.records.model import Image
from engine.scripted import ScriptedModel, as_table, call
from engine.tools.tool import ToolResult
from tests.rig import weights
from tests.server import Raw, streamed
from tests.tools.samples import png


def jev(outcome="supported", model="jev-1.13.0", table=None, **usage):
    answer = {"type": "choice", "choice": outcome, "probabilities": table or as_table(outcome)}
    usage = {"input_tokens": 1000, "output_tokens": 9} | usage
    return {"model": model, "answers": {"verdict": answer}, "usage": usage}


@tool
def look() -> ToolResult:
    return ToolResult("a picture", images=(Image("image/png", png()),))


@pytest.fixture
def judged(server, workspace, monkeypatch):
    monkeypatch.setenv("TYPESAFE_BASE_URL", f"{server.url}/typesafe")
    monkeypatch.setenv("OPENROUTER_BASE_URL", f"{server.url}/openrouter/v1")

    async def run(*keys, steps=("The answer.",), **settings):
        for name in keys:
            monkeypatch.setenv(f"{name.upper()}_API_KEY", f"key-of-{name}")
        base = {
            "judge_model": "compatible:judge",
            "base_url": f"{server.url}/v1",
            "reflection": "off",
        }
        model = ScriptedModel(steps)
        async with Engine(Settings(**base | settings), model=model, tools=[look]) as engine:
            return await engine.run("A task.", workspace)

    return run


async def test_a_key_alone_does_not_turn_jev_on(judged, server):
    server.judge(weights("supported"))
    verdict = (await judged("typesafe")).verdict
    assert (verdict.judge, verdict.stated, verdict.checked_sources) == (
        "compatible:judge",
        True,
        False,
    )
    assert "tools" not in server.requests[0].json


@pytest.mark.parametrize(
    ("keys", "route", "sent", "served"),
    [
        (("typesafe", "openrouter"), "typesafe", "jev-1.13.0", "jev-1.13.0"),
        (("openrouter",), "openrouter", "typesafe/jev-1.13", "typesafe/jev-1.13-20260917"),
    ],
)
async def test_jev_is_pinned_and_each_key_goes_to_its_own_provider(
    judged, server, keys, route, sent, served
):
    server.systemone(jev(model=served))
    run = await judged(*keys, judgment_engine="jev")
    [request] = server.requests
    assert (request.path, request.json["model"]) == (f"/{route}/v1/systemone", sent)
    assert request.headers["Authorization"] == f"Bearer key-of-{route}"
    assert (run.status, run.verdict.route) == ("delivered", route)
    assert run.verdict.judge_input.encode() == request.body
    assert json.loads(run.verdict.raw_reply) == jev(model=served)
    assert run.judge_usage.cost == pytest.approx(0.000042)


async def test_with_no_key_the_llm_judge_stays_and_the_reason_is_given(judged, server):
    server.judge(weights("supported"))
    assert (await judged(judgment_engine="jev")).verdict.route == "llm"
    async with Engine(Settings(judgment_engine="jev")) as engine:
        assert (
            "TYPESAFE_API_KEY or OPENROUTER_API_KEY" in engine.services.route(engine.settings).note
        )


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (jev(model="jev-1.14.0"), "pinned to 1.13.0"),
        (jev(model="jev-1.13.01"), "pinned to 1.13.0"),
        (
            jev(table={"supported": 0.93, "contradicted": 0.02, "insufficient_evidence": 0.04}),
            "0.99",
        ),
        (Raw(529, {"detail": {"error_type": "system_overloaded"}}), "TypeSafe"),
        (Raw(200, "junk"), "not JSON"),
        (Raw(delay=30), "did not answer within"),
    ],
)
async def test_a_failed_jev_call_holds_and_is_neither_retried_nor_rerouted(
    judged, server, reply, cause
):
    server.systemone(reply, then=jev())
    run = await judged(
        "typesafe", "openrouter", judgment_engine="jev", jev_tolerance=0.05, judge_timeout=0.5
    )
    assert (run.status, run.verdict.outcome, run.verdict.probabilities) == (
        "held",
        "verification_error",
        None,
    )
    assert cause in run.cause and len(server.requests) == 1


async def test_a_local_model_has_its_own_name_and_tolerance(judged, server):
    table = {"supported": 0.9333, "contradicted": 0.0333, "insufficient_evidence": 0.0333}
    server.systemone(jev(model="nimble", table=table), jev(model="jev-1.13.0"))
    local = {"judgment_engine": "jev", "jev_provider": "local", "jev_base_url": server.url}
    run = await judged("typesafe", **local, jev_tolerance=0.001)
    assert (run.status, run.verdict.judge) == ("delivered", "nimble")
    assert "Authorization" not in server.requests[0].headers
    assert "jev" not in (await judged(**local)).verdict.judge
    server.systemone(jev(model="jev-latest"), Raw(500))
    for _ in range(2):
        assert "jev" not in (await judged(**local, jev_model="jev-latest")).verdict.judge


async def test_a_reply_that_is_refused_unread_is_still_paid_for(judged, server):
    server.systemone(Raw(body=json.dumps(jev()).replace("{", '{"answers": 1, ', 1)))
    run = await judged("typesafe", judgment_engine="jev")
    assert "one field twice" in run.cause
    assert run.judge_usage.cost == pytest.approx(0.000042)


@pytest.mark.parametrize(
    "reply", ["It looks supported to me.", streamed(weights("supported"), finish="length")]
)
async def test_an_unusable_llm_reply_is_a_judge_error_not_a_wrong_answer(judged, server, reply):
    server.judge(reply)
    run = await judged()
    assert (run.status, run.verdict.outcome, run.verdict.should_retry) == (
        "held",
        "verification_error",
        False,
    )
    assert run.verdict.raw_reply and run.judge_usage.input_tokens == 100


async def test_a_tie_never_passes(judged, server):
    server.judge(then=weights({"supported": 5, "contradicted": 0, "insufficient_evidence": 5}))
    run = await judged(steps=["1", "2", "3"])
    assert (run.status, run.verdict.outcome) == ("held", "insufficient_evidence")


async def test_an_image_is_never_sent_to_jev_and_reaches_an_llm_with_vision(judged, server):
    steps = [call("look"), "A cat."]
    for settings in ({"judgment_engine": "jev"}, {"vision": False}):
        run = await judged("typesafe", steps=steps, **settings)
        assert (run.verdict.outcome, server.requests) == ("verification_error", [])
    server.judge(weights("supported"))
    assert (await judged(steps=steps, vision=True)).status == "delivered"
    assert b"data:image/png;base64," + base64.b64encode(png()) in server.requests[0].body


async def test_an_answer_too_long_to_judge_whole_is_held_unsent(judged, server):
    run = await judged("typesafe", steps=["12345 " * 9000], judgment_engine="jev")
    assert (run.status, server.requests) == ("held", [])
    assert "too long to judge whole" in run.cause


@pytest.mark.parametrize(
    ("settings", "policy"),
    [
        ({"model": "embedded:a/b.gguf"}, "always"),
        ({"model": "embedded:a/b.gguf", "review": "changes"}, "changes"),
        ({"model": "embedded:a/b.gguf", "judge_model": "ollama:big"}, "changes"),
        ({"model": "embedded:a/b.gguf", "judgment_engine": "jev"}, "always"),
    ],
)
async def test_an_embedded_chat_model_as_judge_holds_everything_by_default(settings, policy):
    async with Engine(Settings(**settings)) as engine:
        assert engine.services.review_policy(engine.settings) == policy
