import json

import pytest

from engine.base.errors import UsageError
from engine.lab.trials.tasks import load_tasks
from tests.lab.conftest import cli, judges
from tests.lab.support import jev, llm
from tests.server import Raw

__all__ = ["cli", "judges"]

TRIAL = ["lab", "trial", "--task", "paid-total", "--task", "change-port", "-o", "t.jsonl"]


def first_option(state, name, options):
    return options[0]


def records(workspace):
    return [json.loads(line) for line in (workspace / "t.jsonl").read_text().splitlines()[2::2]]


def test_agent_and_judge_get_the_helpers_reading_and_it_is_marked(judges, cli, workspace):
    judges.chat(then="Result: 412.50")
    judges.judge(then=llm(first_option))
    judges.systemone(then=jev(first_option))
    assert cli(*TRIAL, "--arm", "llm", "--arm", "intent") == 0
    assert "intent: the helper had intent and target right in 1 of 2 runs." in cli.out
    told = [r for r in judges.requests if "target: orders.csv" in r.body.decode()]
    assert [bool(request.json.get("tools")) for request in told] == [True, False]
    plain, helped = records(workspace)[:2]
    assert (plain["helper"], helped["helper"]) == ({}, {"intent": "answer", "target": "orders.csv"})
    assert helped["judge_usage"]["calls"] == plain["judge_usage"]["calls"] + 2


def test_a_helpers_outage_is_not_measured(judges, cli, workspace):
    judges.systemone(then=Raw(503))
    cli(*TRIAL, "--arm", "intent")
    assert {record["ending"] for record in records(workspace)} == {"outage"}


def test_a_label_must_be_among_the_options(tmp_path):
    task = (
        '[[task]]\nid = "a"\nrequest = "Go."\nresult = "1"\nhelper.intents = ["refund", "track"]\n'
    )
    (path := tmp_path / "tasks.toml").write_text(f'{task}helper.intent = "answer"')
    with pytest.raises(UsageError, match=r"helper\.intent is not one"):
        load_tasks(path)
