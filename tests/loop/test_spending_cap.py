"""A run's cap holds whether or not the price is known."""

import pytest

from engine import Engine, Settings
from engine.scripted import ScriptedDecisions
from tests.server import call, streamed


def looking(usage):
    numbers = iter(range(1000))
    return lambda request: streamed(call("calculate", expression=f"{next(numbers)}"), usage=usage)


@pytest.fixture
def capped(server, workspace):
    async def run(**values):
        settings = Settings(
            model="compatible:m", base_url=f"{server.url}/v1", reflection="off", **values
        )
        async with Engine(settings, judge=ScriptedDecisions(["supported"]).judge()) as engine:
            return await engine.run("Count. " * 200, workspace)

    return run


async def test_tokens_of_unknown_price_stop_the_run_and_it_says_how_to_go_on(server, capped):
    server.chat(then=looking({"prompt_tokens": 900_000, "completion_tokens": 100_000}))
    run = await capped()
    assert (run.status, len(server.requests)) == ("failed", 3)
    assert "3,000,000 tokens used at an unknown price" in run.cause
    assert "Raise max_cost, or give the model's price" in run.cause


async def test_a_price_of_zero_lifts_the_cap(server, capped):
    server.chat(then=looking({"prompt_tokens": 3_000_000}))
    run = await capped(prices={"compatible:m": {"input": 0, "output": 0}}, max_steps=3)
    assert "max_steps" in run.cause


async def test_a_server_that_counts_no_tokens_is_capped_by_an_estimate(server, capped):
    server.chat(then=looking(None))
    run = await capped(max_cost=0.002)
    assert "unknown price" in run.cause
    assert 1 < len(server.requests) < 5
