import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from engine.base.errors import Conflict, Refused, UsageError
from engine.records import events
from engine.scripted import ScriptedDecisions, call
from engine.tools.files import write_file
from tests.rig import Gate, llm_judge, put, snapshot
from tests.shell.support import require_mode

EVERY_KIND_OF_CHANGE = [
    call("edit_file", path="run.sh", old="foo", new="FOO", encoding="cp1252"),
    call("edit_file", path="link", old="one", new="two"),
    call("write_file", path="new/deep/file.txt", content="new"),
    call("move_file", source="docs", destination="manual"),
    call("move_file", source="manual/a", destination="docs"),
    call("edit_file", path="docs/b.md", old="b", new="B"),
    call("move_file", source="left", destination="spare"),
    call("move_file", source="right", destination="left"),
    call("move_file", source="spare", destination="right"),
    call("delete_file", path="was_file"),
    call("write_file", path="was_file/inner.txt", content="inner"),
    call("delete_file", path="was_folder"),
    call("write_file", path="was_folder", content="now a file"),
]


def furnish(workspace):
    files = {"run.sh": b"foo\r\ncaf\xe9\r\n", "target.txt": "one", "docs/a/b.md": "b"}
    put(workspace, files | {"was_file": "f", "was_folder/x": "x", "left": "l", "right": "r"})
    (workspace / "run.sh").chmod(0o751)
    (workspace / "link").symlink_to("target.txt")
    return snapshot(workspace)


def write(path, content="new"):
    return call("write_file", path=path, content=content)


@pytest.mark.parametrize(
    ("review", "steps", "status"),
    [
        ("changes", [], "delivered"),
        ("changes", [write("a")], "held"),
        ("changes", [write("a"), call("delete_file", path="a")], "delivered"),
        ("always", [], "held"),
        ("failures", [write("a")], "delivered"),
        ("failures", [write("a", "a line of text\n" * 20_000)], "held"),
        ("failures", [write("a", "\0binary")], "held"),
    ],
)
async def test_the_policy_decides_what_a_supported_answer_does(
    rig, workspace, review, steps, status
):
    run = await rig(*steps, "done", review=review).run()
    assert run.status == status
    assert (workspace / "a").exists() == (status == "delivered" and len(steps) == 1)


async def test_nothing_changes_until_approval_and_undo_restores_every_byte(rig, workspace):
    before = furnish(workspace)
    agent = rig(EVERY_KIND_OF_CHANGE, "done")
    run = await agent.run()
    assert (run.status, run.text, snapshot(workspace)) == ("held", "", before)

    run = agent.reviews.approve(run.id, shown=run.digest)
    after = snapshot(workspace)
    assert (run.status, run.text, run.pending_text, run.override) == (
        "delivered",
        "done",
        None,
        False,
    )
    assert after["run.sh"] == (0o751, b"FOO\r\ncaf\xe9\r\n")
    assert (after["link"], after["target.txt"][1]) == (before["link"], b"two")
    assert (after["docs/b.md"][1], after["was_folder"][1]) == (b"B", b"now a file")
    assert (after["left"][1], after["was_file/inner.txt"][1]) == (b"r", b"inner")

    assert agent.reviews.undo(run.id).status == "undone"
    assert snapshot(workspace) == before


async def test_rejecting_touches_nothing_and_keeps_the_reason(rig, workspace):
    before = furnish(workspace)
    agent = rig(EVERY_KIND_OF_CHANGE, "done")
    run = agent.reviews.reject((await agent.run()).id, "Not [b]this[/].")
    assert (run.status, run.text, run.pending_text, snapshot(workspace)) == (
        "rejected",
        "",
        None,
        before,
    )
    assert agent.events(run, events.Reviewed) == [events.Reviewed("rejected", "Not [b]this[/].")]


@pytest.mark.parametrize(
    "meddle",
    [
        lambda folder: put(folder, {"a.txt": "mine"}),
        lambda folder: put(folder, {"sub/new.txt": "mine"}),
        lambda folder: (folder / "a.txt").unlink(),
        lambda folder: (
            (folder / "sub").rename(folder / "moved").parent.joinpath("sub").symlink_to("moved")
        ),
    ],
    ids=["edited", "created", "deleted", "folder became a link"],
)
async def test_a_file_changed_meanwhile_is_a_conflict_and_nothing_is_applied(
    rig, workspace, meddle
):
    put(workspace, {"a.txt": "old", "sub/keep": "k"})
    agent = rig([write("0.txt"), write("a.txt"), write("sub/new.txt")], "done")
    run = await agent.run()
    meddle(workspace)
    mine = snapshot(workspace)
    with pytest.raises(Conflict):
        agent.reviews.approve(run.id)
    assert (agent.ledger.run(run.id), snapshot(workspace)) == (run, mine)


async def test_a_conflict_turns_an_automatic_delivery_into_a_hold(rig, workspace):
    gate = Gate()
    agent = rig(write("a"), call("wait"), "done", tools=[write_file, gate.tool], review="failures")
    run = agent.begin()
    await gate.reached.wait()
    put(workspace, {"a": "mine"})
    gate.opened.set()
    run = await agent.engine.rest(run.id)
    assert (run.status, (workspace / "a").read_text()) == ("held", "mine")
    assert "Conflict" in run.cause


async def test_a_hand_edit_after_a_read_is_noticed_even_after_a_resume(rig, workspace):
    put(workspace, {"a": "old"})
    agent = rig(call("read_file", path="a"), write("a"), "done", max_steps=1)
    run = await agent.run()
    put(workspace, {"a": "mine"})
    run = await agent.work(agent.engine.resume(run.id, options={"max_steps": 9}))
    assert "Conflict" in agent.heard[-1] and run.changes == ()


async def test_undo_leaves_later_edits_and_later_files_alone(rig, workspace):
    agent = rig([write("a"), write("made/b")], "done", review="failures")
    run = await agent.run()
    put(workspace, {"a": "mine", "made/c": "mine"})
    with pytest.raises(Conflict, match="a changed after it was delivered"):
        agent.reviews.undo(run.id)
    assert agent.ledger.run(run.id).status == "delivered" and (workspace / "made/b").exists()
    put(workspace, {"a": "new"})
    agent.reviews.undo(run.id)
    assert set(snapshot(workspace)) == {"made", "made/c"}


async def test_approval_is_tied_to_what_was_shown(rig, workspace):
    agent = rig(write("a", "first"), "done", write("a", "second"), "done")
    shown = await agent.run()
    await agent.work(agent.engine.revise(shown.id, "again"))
    with pytest.raises(Refused, match="changed since it was shown"):
        agent.reviews.approve(shown.id, shown=shown.digest)
    assert snapshot(workspace) == {}


async def test_a_damaged_draft_is_never_applied(rig, home, workspace):
    agent = rig(write("a"), "done")
    run = await agent.run()
    (home.store(run.id) / "blobs" / run.changes[0].after).write_text("tampered")
    with pytest.raises(Refused, match="damaged"):
        agent.reviews.approve(run.id)
    assert snapshot(workspace) == {}


async def test_racing_approvals_apply_once(rig):
    run = await rig(write("a"), "done").run()
    reviewers = [rig().reviews for _ in range(4)]
    with ThreadPoolExecutor(4) as pool:
        attempts = [pool.submit(reviews.approve, run.id) for reviews in reviewers]
    assert sorted(type(attempt.exception()).__name__ for attempt in attempts) == [
        "NoneType",
        *["Refused"] * 3,
    ]


async def test_a_reviewer_can_edit_the_text_and_leave_files_out(rig, workspace):
    put(workspace, {"old/x": "x", "old/y": "y"})
    agent = rig([write("a"), write("extra/b"), call("delete_file", path="old")], "draft")
    run = await agent.run()
    with pytest.raises(UsageError, match="not a change"):
        agent.reviews.approve(run.id, leave_out=["typo"])
    run = agent.reviews.approve(run.id, text="final", leave_out=["extra/b", "old/x"])
    assert (run.text, [change.path for change in run.changes]) == ("final", ["a", "old/y"])
    assert set(snapshot(workspace)) == {"a", "old", "old/x"}
    agent.reviews.undo(run.id)
    assert set(snapshot(workspace)) == {"old", "old/x", "old/y"}


async def test_passed_approved_delivered_and_right_are_separate_facts(rig):
    agent = rig("1", "2", "3", verdicts=["contradicted"])
    run = agent.reviews.mark(agent.reviews.approve((await agent.run()).id).id, "right")
    assert (run.verdict.passed, run.override, run.mark) == (False, True, "right")
    assert run.approved_at and run.delivered_at


async def test_judging_again_never_delivers_and_one_failed_verdict_makes_an_override(rig):
    bad_sum = {"supported": 0.93, "contradicted": 0.02, "insufficient_evidence": 0.04}
    judges = [ScriptedDecisions([bad_sum, "supported"]).judge(), llm_judge("contradicted")]
    agent = rig("answer", judge=judges)
    run = await agent.run()
    assert agent.reviews.is_override(run)
    run = await agent.engine.judge_again(run.id)
    assert (run.status, run.verdict.passed, agent.reviews.is_override(run)) == ("held", True, False)
    run = await agent.engine.judge_again(run.id, "llm")
    assert (run.verdict.judge, run.judge_usage.calls, agent.reviews.is_override(run)) == (
        "scripted LLM",
        5,  # a decision model's verdict comes with a call for its details
        True,
    )


async def test_redo_does_the_task_again_on_the_current_files(rig, workspace):
    put(workspace, {"a": "x = 1\n"})
    agent = rig(*[call("edit_file", path="a", old="1", new="2"), "done"] * 2)
    first = await agent.run("Make it 2.")
    put(workspace, {"a": "x = 1\ny = 5\n"})
    second = await agent.work(agent.engine.redo(first.id))
    agent.reviews.approve(second.id)
    assert (second.request, agent.ledger.run(first.id).status) == ("Make it 2.", "rejected")
    assert (workspace / "a").read_text() == "x = 2\ny = 5\n"


async def test_a_moved_workspace_is_refused_and_works_again_when_it_is_back(rig, workspace):
    agent = rig(write("a"), "done")
    run = await agent.run()
    moved = workspace.rename(workspace.with_name("elsewhere"))
    with pytest.raises(Refused, match="has moved"):
        agent.reviews.approve(run.id)
    moved.rename(workspace)
    assert agent.reviews.approve(run.id).status == "delivered"


async def test_a_write_that_fails_half_way_is_taken_back(rig, workspace, monkeypatch):
    before = furnish(workspace)
    agent = rig(EVERY_KIND_OF_CHANGE, "done")
    run, replace = await agent.run(), os.replace

    def full_disk(source, target):
        if str(target).endswith("inner.txt"):
            raise OSError(28, "No space left on device")
        replace(source, target)

    monkeypatch.setattr(os, "replace", full_disk)
    with pytest.raises(Refused, match="No space left"):
        agent.reviews.approve(run.id)
    assert (snapshot(workspace), agent.ledger.run(run.id).status) == (before, "held")


async def test_state_is_readable_by_its_owner_alone(rig, home, workspace):
    furnish(workspace)
    agent = rig(EVERY_KIND_OF_CHANGE, "done")
    agent.reviews.approve((await agent.run()).id)
    assert {mode & 0o077 for mode, _ in snapshot(home.data_dir).values()} == {0}


class TestWithCommands:
    @pytest.fixture(autouse=True)
    def sandboxed(self):
        require_mode("copy")

    @pytest.mark.parametrize(("folder", "status"), [("out", "held"), ("__pycache__", "delivered")])
    async def test_work_in_an_ignored_path_is_not_lost_unseen(self, rig, workspace, folder, status):
        put(workspace, {".gitignore": "out/\n"})
        agent = rig(call("run_shell", command=f"mkdir {folder}; echo 1 > {folder}/report"), "done")
        assert (await agent.run()).status == status
        assert ("out/" in str(agent.judged.get("cautions"))) == (status == "held")

    async def test_a_command_is_shown_whole_to_whoever_must_allow_it(self, rig):
        command = "TOKEN=abc;./deploy.sh"
        run = await rig(call("run_shell", command=command, network=True)).run()
        assert command in run.cause and run.permission.subject == command


async def test_a_cancel_from_another_process_beats_a_delivery(rig, workspace):
    async def cancel_from_elsewhere(candidate):
        rig().engine.cancel(agent.ledger.summaries()[0].id)

    agent = rig(write("a"), "done", review="failures", hooks=[cancel_from_elsewhere])
    assert ((await agent.run()).status, snapshot(workspace)) == ("cancelled", {})


@pytest.mark.parametrize(
    "made", [write("~/a"), write("n" * 300), call("delete_file", path=".config")]
)
async def test_a_path_that_cannot_be_meant_changes_nothing(rig, workspace, monkeypatch, made):
    monkeypatch.setenv("HOME", str(workspace))
    put(workspace, {".config/gh/hosts.yml": "dummy", ".config/other": "x"})
    agent = rig(made, "done")
    assert (await agent.run()).changes == () and "Error" not in agent.heard[-1]
