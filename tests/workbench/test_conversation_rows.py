"""What a thread looks like, without a screen."""

import json
from dataclasses import replace

import pytest

from engine.records.claims import Claim, Statement
from engine.records.commits import Commit
from engine.records.observations import Observation
from engine.runtime.run_detail import RunDetail
from engine.scripted import call
from geode_tui.views.claims import claim_rows
from geode_tui.views.conversation.card import held_card, standing_row
from geode_tui.views.conversation.entries import Answer
from geode_tui.views.conversation.thread import Thread
from geode_tui.views.conversation.work import command_rows, other_rows
from tests.rig import put


def steps_of(agent, run):
    """The lines between the request and the answer."""
    detail, thread = RunDetail.load(agent.ledger, run.id), Thread()
    for item in detail.timeline:
        thread.take(item.event, run, detail)
    return [row.text.strip() for entry in thread.entries[1:-1] for row in entry.rows(76, False)]


async def test_reads_fold_into_a_line_and_an_edit_shows_its_hunks(rig, workspace):
    put(
        workspace,
        {"AGENTS.md": "Be brief.", "a.py": "\n" * 7 + "x = 1\nkeep\ny = 1\n", "b": "", "c": ""},
    )
    reads = [call("read_file", path=name) for name in ("a.py", "b", "c")]
    edit = call("edit_file", path="a.py", old="x = 1\nkeep\ny = 1", new="x = 2\nkeep\ny = 2")
    agent = rig(*reads, call("search_files", query="keep"), edit, "Done.")
    assert steps_of(agent, await agent.run()) == [
        "· Rules: AGENTS.md",
        '· Read 3 files, searched for "keep"',
        "· Edited a.py +2 −2",
        "8 - x = 1",
        "8 + x = 2",
        "⋮",
        "10 - y = 1",
        "10 + y = 2",
    ]


async def test_an_edit_in_several_places_counts_them_and_shows_the_first(rig, workspace):
    put(workspace, {"a.py": "one\r\nold\r\nold\r\nold\r\n"})
    agent = rig(call("edit_file", path="a.py", old="old", new="new", replace_all=True), "Done.")
    assert steps_of(agent, await agent.run()) == [
        "· Edited a.py +1 −1  in each of 3 places",
        "2 - old",
        "2 + new",
    ]


async def test_a_card_names_the_commit_that_approving_would_make(rig):
    agent = rig("Done.", review="always")
    detail = RunDetail.load(agent.ledger, (await agent.run()).id)
    run = replace(detail.run, git_commit=Commit("Tidy up", "tidy", {"notes.md": "hash"}))
    card = held_card(replace(detail, run=run), is_override=False, most_doubts=1)
    assert "a commit" in card.headline
    assert [row.text for row in card.rows[-2:]] == [
        "Approving commits to the new branch tidy: Tidy up",
        "With your own uncommitted work in notes.md",
    ]


@pytest.mark.parametrize(
    ("command", "output", "lines"),
    [
        ("pytest -q", "..\n2 passed in 0.1s", ["· $ pytest -q  2 passed in 0.1s"]),
        ("pytest | tail", "1 failed in 0.1s", ["✗ $ pytest | tail  1 failed in 0.1s"]),
        ("get", "1%\r99%\r\x1b[32mdone\x1b[0m", ["· $ get  done"]),
    ],
)
def test_a_command_shows_the_line_that_tells_how_it_went(command, output, lines):
    seen = Observation(1, "run_shell", json.dumps({"command": command}), f"{output}\n[Exit code 0]")
    assert [row.text for row in command_rows(seen, 0, 76, is_open=False)] == lines


async def test_a_thread_is_listed_once_under_its_first_request(rig, workspace):
    agent = rig("One.", "Two.", "Three.")
    first = await agent.engine.run("First", workspace)
    other = await agent.engine.run("Other", workspace)
    latest = await agent.engine.work(agent.engine.follow_up(first.id, "More").id)
    threads = agent.ledger.recent_threads(str(workspace), 10)
    assert [(each.title, each.id) for each in threads] == [
        ("Other", other.id),
        ("First", latest.id),
    ]
    assert agent.ledger.recent_threads("/elsewhere", 10) == []


async def test_a_claim_and_a_folded_answer_are_shown_without_the_signs_of_markdown(rig):
    agent, text = rig("Done."), "In all, **$12** is owed on `__init__.py`."
    detail = RunDetail.load(agent.ledger, (await agent.run()).id)
    claim = Claim(Statement(text, 0, len(text)), "contradicted")
    for rows in (claim_rows(claim, detail), Answer(text, "repaired").rows(76, False)):
        assert rows[0].text.endswith(" In all, $12 is owed on __init__.py.")


def test_a_step_that_the_agent_did_not_take_says_what_it_was():
    arguments = json.dumps({"command": "pytest", "with_the_users_versions_of": ["test_a.py"]})
    rerun = Observation(1, "check", arguments, "1 failed in 0.1s", "failed", "check")
    assert command_rows(rerun, 0, 76, False)[0].text.startswith("✗ With your own tests: $ pytest")
    told = Observation(2, "review", "", "The reviewer left out a.py.", source="input")
    assert other_rows(told, False)[0].text == "· The agent was told what you left out or changed"


async def test_a_card_says_when_another_attempt_is_ranked_first(rig):
    run = await rig("Done.").run()
    ranked = [replace(run, id="a", rank=1), replace(run, id="b", rank=2)]
    assert standing_row("a", ranked).text == "One of 2 attempts. It is ranked first."
    assert standing_row("b", ranked).text == "One of 2 attempts. Another is ranked first."
    assert standing_row(run.id, [run, run]).text == "One of 2 attempts."
