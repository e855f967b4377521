import asyncio
import json
import re
import threading
from pathlib import Path

import pytest

from engine.base.errors import Refused
from engine.lab.answers import read_answers
from engine.lab.judges import open_lab_judges
from engine.lab.panel_run import PanelRun
from engine.lab.panels import read_panel
from engine.lab.starter import starter_panel
from tests.lab.support import JEV, LLM, always, jev, llm, starter_file, write_lines
from tests.llama import (
    gguf,  # noqa: F401
    slow,
)
from tests.rig import everything_in, weights
from tests.server import Raw

GO = ("--yes", "--rate", "10000")
ONLY_JEV = ("--judge", "jev", "--concurrency", "1", *GO)
SECRET = "sk-" + "A1b2" * 8


def table_reply(**probabilities):
    answer = {"type": "choice", "choice": "supported", "probabilities": probabilities}
    return {"model": JEV, "answers": {"verdict": answer}}


def test_judges_that_follow_the_rules_get_all_of_the_starter_panel_right(cli, judges, home):
    judges.judge(then=llm())
    judges.systemone(then=jev())
    result = cli.json("lab", "panel", *GO)
    assert {
        section["question"]: [(j["n"], j["accuracy"]) for j in section["judges"].values()]
        for section in (result, *result["other_sections"])
    } == {
        **{name: [(80, 1)] * 2 for name in ("verdict", "contradiction", "missing_evidence")},
        **{name: [(20, 1)] * 2 for name in ("intent", "target", "intent and target", "best")},
        "both flags": [(80, 1)] * 2,
    }
    assert (result["pairs"][0]["judge"], result["pairs"][0]["reference"]) == (JEV, LLM)
    assert result["judges"][JEV]["tolerance"] == 0.025
    output = Path(result.pop("answers"))
    assert (output.parent, output.stat().st_mode & 0o077) == (home.data_dir / "lab", 0)
    assert cli.json("lab", "report", output) == result
    assert cli.json("ledger", "list") == []


def test_both_judges_see_one_state_without_its_label_or_secrets(cli, judges, home, tmp_path):
    item = starter_panel(1)[0] | {"request": f"Use {SECRET}.", "label": "contradicted"}
    judges.judge(llm())
    judges.systemone(Raw(400, {"detail": f"Bad key {SECRET}"}))
    assert cli("lab", "panel", write_lines(tmp_path / "p.jsonl", [item]), *GO) == 0
    [decision, chat] = sorted(
        (r.json for r in judges.requests), key=lambda body: "messages" in body
    )
    read = json.loads(chat["messages"][1]["content"])
    del decision["state"]["meaning_of_each_field"], read["statements"]
    assert decision["state"] == read and read.keys() == {"request", "answer", "observations"}
    assert SECRET.encode() not in everything_in(home.data_dir) + json.dumps(decision).encode()


def test_nothing_is_sent_before_the_estimate_is_accepted(cli, judges, home, tmp_path):
    home.config.parent.mkdir()
    home.config.write_text(f'[prices."{LLM}"]\ninput = 10\noutput = 0')
    panel = starter_file(tmp_path)
    assert cli("lab", "panel", panel) == 1
    assert f"{JEV}: 15 calls to {judges.url}" in cli.err and "--yes" in cli.err
    chat, decision = cli.json("lab", "panel", panel, "--estimate")
    assert chat["cost"] == pytest.approx(chat["tokens"] * 10e-6, rel=0.01)
    assert decision["cost"] == pytest.approx(decision["tokens"] * 0.042e-6, rel=0.01)
    assert judges.requests == []


def test_an_estimate_of_the_starter_panel_writes_no_lab_file(cli, judges, home, tmp_path):
    estimate = cli.json("lab", "panel", "--estimate")
    assert not (home.data_dir / "lab").exists()
    assert estimate == cli.json("lab", "panel", starter_file(tmp_path, clusters=20), "--estimate")


def test_jev_without_a_key_is_refused_and_not_replaced(cli, judges, monkeypatch):
    monkeypatch.delenv("TYPESAFE_API_KEY")
    assert cli("lab", "panel", *GO) == cli("lab", "compare", "jev", *GO) == 2
    assert "TYPESAFE_API_KEY" in cli.err and judges.requests == []


def test_a_second_run_asks_again_only_after_an_outage(cli, judges, tmp_path):
    rounded = table_reply(supported=0.9, contradicted=0.05, insufficient_evidence=0.04)
    judges.systemone(rounded, "not JSON", Raw(503), then=jev())
    command = ("lab", "panel", starter_file(tmp_path, "verdict"), *ONLY_JEV)
    first = cli.json(*command)["judges"][JEV]
    assert (first["n"], first["correct"], first["invalid"], first["not_measured"]) == (3, 2, 1, 1)
    second = cli.json(*command)["judges"][JEV]
    assert (second["n"], second["correct"], second["invalid"]) == (4, 3, 1)
    assert len(judges.requests) == 5


def test_a_line_that_a_crash_cut_short_is_asked_again(cli, judges, tmp_path):
    judges.systemone(then=jev())
    output = tmp_path / "out.jsonl"
    command = ("lab", "panel", starter_file(tmp_path, "verdict"), "-o", output, *ONLY_JEV)
    cli(*command)
    output.write_bytes(output.read_bytes()[:-30])
    assert cli.json(*command)["judges"][JEV]["correct"] == 4
    assert len(judges.requests) == 5


@pytest.mark.parametrize(("cut", "kept"), [(1, 4), (30, 3)], ids=["no newline", "cut short"])
def test_an_estimate_or_a_report_changes_no_file(cli, judges, tmp_path, cut, kept):
    judges.systemone(then=jev())
    output = tmp_path / "out.jsonl"
    command = ("lab", "panel", starter_file(tmp_path, "verdict"), "-o", output, *ONLY_JEV)
    cli(*command)
    *earlier, last = output.read_text().splitlines()
    # Another tool may order the fields otherwise, so that a row does not end in a string.
    last = json.dumps(dict(reversed(json.loads(last).items())) | {"rank": 1})
    saved = "\n".join([*earlier, last, ""])[:-cut]
    output.write_text(saved)
    assert cli.json(*command, "--estimate")[0]["calls"] == 2 * (4 - kept)
    assert cli.json("lab", "report", output)["judges"][JEV]["n"] == kept
    assert output.read_text() == saved
    assert cli.json(*command)["judges"][JEV]["n"] == 4
    assert len(judges.requests) == 4 + (4 - kept)


@pytest.mark.parametrize("text", ["My notes", "{'id': 1}", "id,judge,choice\n1,jev,supported"])
def test_answers_are_never_added_to_another_kind_of_file(cli, judges, tmp_path, text):
    (output := tmp_path / "mine.txt").write_text(text)
    assert cli("lab", "panel", starter_file(tmp_path, "verdict"), "-o", output, *ONLY_JEV) == 2
    assert output.read_text() == text


def test_a_judge_that_is_down_stops_the_panel(cli, judges, tmp_path):
    judges.systemone(then=Raw(401))
    assert cli("lab", "panel", starter_file(tmp_path, clusters=3), *ONLY_JEV) == 1
    assert "failed 5 times in a row" in cli.err and len(judges.requests) == 5


def test_a_panel_stops_at_max_cost_and_resumes(cli, judges, tmp_path):
    judges.systemone(then=lambda request: jev()(request) | {"usage": {"cost": 3}})
    command = ("lab", "panel", starter_file(tmp_path, "verdict"), *ONLY_JEV)
    assert cli(*command) == 1
    assert "cap of $5 (--max-cost), with $6 spent" in cli.err and len(judges.requests) == 2
    assert cli.json(*command, "--max-cost", "4")["judges"][JEV]["n"] == len(judges.requests) == 4


def test_answers_are_never_added_to_a_file_made_on_other_terms(cli, judges, tmp_path):
    judges.systemone(then=jev())
    panel, output = starter_file(tmp_path, "verdict"), tmp_path / "out.jsonl"
    command = ("lab", "panel", panel, *ONLY_JEV, "-o")
    cli(*command, output)
    before = output.read_bytes(), panel.read_bytes()
    assert cli(*command, output, "--margin", "0.2") == 2 and "margin" in cli.err
    assert cli(*command, output, "--tolerance", "0") == 2 and "tolerance" in cli.err
    assert cli(*command, panel) == 2
    assert (output.read_bytes(), panel.read_bytes()) == before
    panel.write_text(panel.read_text().replace("supplies them.", "makes them."))
    assert cli(*command, output) == 2 and "another version of depot-001-0" in cli.err


def test_a_tie_never_passes(cli, judges, tmp_path):
    judges.systemone(then=table_reply(supported=0.5, contradicted=0.5, insufficient_evidence=0))
    found = cli.json("lab", "panel", starter_file(tmp_path, "verdict"), *ONLY_JEV)["judges"][JEV]
    assert (found["false_passes"], found["false_holds"]) == (0, 1)


def test_asking_in_both_orders_exposes_a_judge_that_likes_the_first(cli, judges, tmp_path):
    judges.systemone(then=jev(lambda state, name, options: "3" if name == "answer_1" else "0"))
    found = cli.json("lab", "panel", starter_file(tmp_path, "best"), *ONLY_JEV)["judges"][JEV]
    forwards, backwards = (request.json["state"] for request in judges.requests)
    assert forwards["answer_1"] == backwards["answer_4"] != backwards["answer_1"]
    assert (found["same_in_both_orders"], found["brier"]) == (0, None)


def test_an_invalid_reply_in_either_order_loses_the_pool(cli, judges, tmp_path):
    judges.systemone(jev(), "not JSON")
    found = cli.json("lab", "panel", starter_file(tmp_path, "best"), *ONLY_JEV)["judges"][JEV]
    assert (found["n"], found["invalid"]) == (1, 1)


def test_a_verdict_panel_can_be_asked_as_flags(cli, judges, tmp_path):
    judges.systemone(then=jev(always("true")))
    result = cli.json("lab", "panel", starter_file(tmp_path, "verdict"), "--flags", *ONLY_JEV)
    found = [s["judges"][JEV] for s in (result, *result["other_sections"])]
    assert [(each["n"], each["correct"]) for each in found] == [(4, 2), (2, 1), (2, 0)]


def test_a_state_too_long_for_a_judge_is_not_measured(cli, judges, tmp_path):
    item = starter_panel(1)[0] | {"request": "1234567890 " * 5000}
    found = cli.json("lab", "panel", write_lines(tmp_path / "p.jsonl", [item]), *ONLY_JEV)
    assert (found["judges"][JEV]["n"], found["judges"][JEV]["not_measured"]) == (0, 1)
    assert judges.requests == []


@pytest.fixture
def new_run(engine, tmp_path):
    probes = read_panel(starter_file(tmp_path, "verdict"), engine.redact)
    chosen = open_lab_judges(engine, engine.settings, ["jev"])
    return lambda: PanelRun(probes, chosen, tmp_path / "out.jsonl", engine.redact)


async def test_calls_overlap_and_the_file_has_one_writer(judges, new_run):
    gate = threading.Event()
    judges.systemone(then=lambda request: Raw(body=jev()(request), delay=gate))
    work = asyncio.create_task((first := new_run()).run(concurrency=3, rate=10_000))
    async with asyncio.timeout(10):
        while len(judges.requests) < 3:
            await asyncio.sleep(0.01)
    with pytest.raises(Refused, match="Another process"):
        await new_run().run()
    assert len(judges.requests) == 3
    gate.set()
    await work
    assert len(read_answers(first.output)) == 4


async def test_the_rate_holds_later_calls_back(judges, new_run):
    judges.systemone(then=jev())
    answered = asyncio.Event()
    work = asyncio.create_task(new_run().run(lambda *_: answered.set(), concurrency=4, rate=0.001))
    await answered.wait()
    work.cancel()
    await asyncio.wait([work])
    assert (len(judges.requests), len(new_run().pending)) == (1, 3)


@slow
def test_a_panel_runs_against_real_llama_cpp(cli, gguf, tmp_path):  # noqa: F811
    panel = write_lines(tmp_path / "p.jsonl", starter_panel(1)[:2])
    result = cli.json("lab", "panel", panel, "--judge", f"embedded:{gguf}")
    for section in (result, *result["other_sections"]):
        [found] = section["judges"].values()
        assert (found["n"], found["not_measured"], found["cost"]["total"]) == (1, 0, 0)


def test_a_report_counts_errors_by_label_and_how_often_the_marks_locate_the_fault(
    cli, judges, tmp_path
):
    base = {"request": "Count.", "observations": [{"output": "3 cats"}], "candidate": "Hi. 4 cats."}
    items = [
        base | {"id": "found", "label": "contradicted", "false_text": "4 cats"},
        base | {"id": "missed", "label": "insufficient_evidence", "false_text": "Hi"},
        base | {"id": "right", "label": "supported"},
    ]
    for quote in ("3 cats", "", ""):
        claim = {"statement": 2, "mark": "contradicted", "observations": [1], "quote": quote}
        judges.judge(json.dumps({"claims": [claim]} | json.loads(weights("supported"))))
    panel, output = write_lines(tmp_path / "p.jsonl", items), tmp_path / "out.jsonl"
    cli("lab", "panel", panel, "--judge", "llm", "-o", output, "--concurrency", 1, *GO)
    assert re.search(r"Faults located +1 of 2", cli.out)
    figures = cli.json("lab", "report", output)["judges"][LLM]
    assert {label: row["false_passes"] for label, row in figures["by_label"].items()} == {
        "contradicted": 0,
        "insufficient_evidence": 1,
        "supported": 0,
    }
    assert (figures["invalid"], figures["marks"]["right_statements_flagged"]) == (0, 1)
