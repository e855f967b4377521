"""Moves, the user's own edits and the reviewer's choices, through approval, undo and send-back."""

import os
import sqlite3
from contextlib import closing

import pytest

from engine.base.errors import Conflict, Refused, UsageError
from engine.base.redaction import MARKER
from engine.runtime import ownership
from engine.runtime.run_detail import RunDetail
from engine.scripted import call
from engine.workspace.proposal import digest
from tests.rig import everything_in, put, snapshot
from tests.shell.support import commit_all, git, require_mode

TEXT = "".join(f"line {number}\n" for number in range(30))


def edit(number, path="a", new="AGENT"):
    return call("edit_file", path=path, old=f"line {number}\n", new=f"{new} {number}\n")


def move(source, destination):
    return call("move_file", source=source, destination=destination)


def shell(command):
    require_mode("copy")
    return call("run_shell", command=command)


def by_hand(file, number):
    file.write_text(file.read_text().replace(f"line {number}\n", f"USER {number}\n"))


def altered(file):
    return [line for line in file.read_text().splitlines() if not line.startswith("line")]


async def send_back(agent, run):
    return await agent.work(agent.engine.revise(run.id, "Again."))


@pytest.fixture
def file(workspace):
    put(workspace, {"a": TEXT})
    return workspace / "a"


class TestMoves:
    async def test_half_a_move_held_by_an_older_version_is_not_approved(
        self, rig, workspace, monkeypatch
    ):
        put(workspace, {".gitignore": ".env", "api/.env": "A=1"})
        monkeypatch.setattr("engine.loop.agent.wrap_up", lambda draft: None)
        agent = rig(shell("cp -r api server"), shell("rm -r api"), "Done.")
        run = await agent.run()
        with pytest.raises(Refused, match=r"Take server/\.env"):
            agent.reviews.approve(run.id)
        agent.reviews.take(run.id, "server/.env")
        agent.reviews.approve(run.id)
        assert (workspace / "server/.env").read_text() == "A=1"

    async def test_everything_travels_and_nothing_is_stored(self, rig, home, workspace):
        put(workspace, {"api/app": "unread text", "api/.env": "x", "api/.git/HEAD": "main"})
        os.utime(workspace / "api/app", (1e9, 1e9))
        before, inode = snapshot(workspace), (workspace / "api/app").stat().st_ino
        agent = rig(move("api", "new/server"), "Done.")
        run = await agent.run()
        [change] = run.as_json()["changes"]
        assert (change["action"], change["from"], change["path"]) == ("moved", "api", "new/server")
        put(workspace, {"api/later": "mine"})
        agent.reviews.approve(run.id, shown=run.digest)
        status = (workspace / "new/server/app").stat()
        assert (status.st_ino, status.st_mtime) == (inode, 1e9)
        assert sorted(os.listdir(workspace / "new/server")) == [".env", ".git", "app", "later"]
        assert b"unread text" not in everything_in(home.data_dir)
        agent.reviews.undo(run.id)
        (workspace / "api/later").unlink()
        assert snapshot(workspace) == before

    @pytest.mark.parametrize(
        ("steps", "left_out", "result"),
        [
            ([move("d/x", "z"), edit(1, "z")], "z", {"d/x": "x", "d/y": "y"}),
            ([move("d/y", "d/z"), move("d/x", "d/y")], "d/z", {"d/x": "x", "d/y": "y"}),
            ([move("d/y", "d/z"), move("d/x", "d/y")], "d/y", {"d/x": "x", "d/z": "y"}),
            ([move("d", "e"), move("e/x", "x")], "x", {"e/x": "x", "e/y": "y"}),
            ([move("d", "e"), move("e/x", "e/z")], "e", {"d/z": "x", "d/y": "y"}),
            ([move("d/x", "x"), call("delete_file", path="d")], "x", {"d/x": "x"}),
        ],
    )
    async def test_what_is_left_out_keeps_its_name(self, rig, workspace, steps, left_out, result):
        put(workspace, {f"d/{name}": name + TEXT for name in "xy"})
        agent = rig(steps, "Done.")
        agent.reviews.approve((await agent.run()).id, leave_out=[left_out])
        found = {path: data for path, (_, data) in snapshot(workspace).items() if data}
        assert found == {path: (name + TEXT).encode() for path, name in result.items()}

    async def test_a_name_that_was_taken_meanwhile_is_a_conflict(self, rig, workspace, file):
        agent = rig(move("a", "b"), "Done.")
        run = await agent.run()
        put(workspace, {"b": "mine"})
        with pytest.raises(Conflict, match="now has that name"):
            agent.reviews.approve(run.id)


class TestMerging:
    @pytest.mark.parametrize("name", ["a", "moved"])
    async def test_edits_merge_in_approval_and_undo(self, rig, workspace, file, name):
        agent = rig([edit(5), move("a", name)], "Done.")
        run = await agent.run()
        by_hand(file, 20)
        file.chmod(0o700)
        with pytest.raises(Refused, match="changed since it was shown"):
            agent.reviews.approve(run.id, shown=run.digest)
        review = agent.reviews.look(run.id)
        shown = review.file(name).content()
        agent.reviews.approve(run.id, shown=review.digest)
        assert snapshot(workspace) == {name: (0o700, shown)}
        assert altered(workspace / name) == ["AGENT 5", "USER 20"]
        by_hand(workspace / name, 10)
        agent.reviews.undo(run.id)
        assert altered(file) == ["USER 10", "USER 20"]

    async def test_an_edit_after_the_look_is_not_applied_unseen(self, rig, file):
        agent = rig(edit(5), "Done.")
        run = await agent.run()
        review = agent.reviews.look(run.id)
        assert len(review.files[0].hunks) == 1
        by_hand(file, 20)
        with pytest.raises(Refused, match="changed since it was shown"):
            agent.reviews.approve(run.id, shown=review.digest)

    async def test_a_conflict_is_shown_and_a_send_back_gives_both_versions(self, rig, file):
        agent = rig([edit(5), edit(25)], "Done.", "Kept yours.")
        run = await agent.run()
        by_hand(file, 5)
        [change] = agent.reviews.as_it_stands(run).changes
        assert change.conflict and change.diff.count("CONFLICT") == 1
        run = await send_back(agent, run)
        assert "USER 5" in agent.heard[-2] and "AGENT 5" in agent.heard[-2]
        agent.reviews.approve(run.id, shown=run.digest)
        assert altered(file) == ["USER 5", "AGENT 25"]

    async def test_leaving_out_the_hunk_settles_a_conflict(self, rig, file):
        agent = rig([edit(5), edit(25)], "Done.")
        run = await agent.run()
        by_hand(file, 5)
        [hunk] = [hunk for hunk in agent.reviews.look(run.id).file("a").hunks if hunk.conflicts]
        agent.reviews.approve(run.id, shown=agent.reviews.leave_out(run.id, "a", hunk.id).digest)
        assert altered(file) == ["USER 5", "AGENT 25"]

    async def test_a_merge_is_never_delivered_without_a_person(self, rig, file):
        async def user_edits(candidate):
            by_hand(file, 20)

        run = await rig(edit(5), "Done.", review="failures", hooks=[user_edits]).run()
        assert (run.status, altered(file)) == ("held", ["USER 20"])

    async def test_changed_inputs_are_found_at_the_time_of_looking(self, rig, workspace, file):
        commit_all(workspace)
        agent = rig(call("read_file", path="a"), call("write_file", path="b", content="30"), "30")
        run = await agent.run()
        assert agent.reviews.as_it_stands(run).cautions == ()
        by_hand(file, 1)
        git(workspace, "checkout", "-b", "other")
        first, second = agent.reviews.as_it_stands(run).cautions
        assert first.text.startswith("a changed") and "the branch other" in second.text

    @pytest.mark.parametrize("read", ["read_file", "cat a", "grep 'line 2' a", "cd d; head ../*"])
    @pytest.mark.parametrize("write", ["write_file", "shell"])
    async def test_nothing_is_overwritten_from_an_earlier_turn_s_reading(
        self, rig, file, read, write
    ):
        (file.parent / "d").mkdir()
        reading = call(read, path="a") if read == "read_file" else shell(f"{read}; true")
        overwrite = call(write, path="a", content="new\n")
        if write == "shell":
            overwrite = shell("echo new > a")
        agent = rig(reading, "Read.", overwrite, "Failed.")
        first = await agent.run()
        by_hand(file, 3)
        second = await agent.work(agent.engine.follow_up(first.id, "Replace it."))
        assert second.changes == () and "Read" in agent.heard[-1]
        agent.model.steps = [shell("cat a"), overwrite, "Done."]
        assert (await agent.work(agent.engine.follow_up(second.id, "Again."))).changes

    async def test_a_file_that_is_open_for_writing_is_not_replaced(self, rig, file):
        agent = rig(edit(5), "Done.")
        run = await agent.run()
        with file.open("a"), pytest.raises(Conflict, match="open for writing"):
            agent.reviews.approve(run.id)
        with file.open():
            assert agent.reviews.approve(run.id).status == "delivered"

    @pytest.mark.parametrize("ignored", ["", "*-wal\n*-shm\n", "app.db*"])
    @pytest.mark.parametrize("sql", ["select * from t", "delete from t"])
    async def test_only_a_write_changes_a_live_database(self, rig, workspace, sql, ignored):
        put(workspace, {".gitignore": ignored})
        code = f"import sqlite3; c = sqlite3.connect('app.db'); c.execute('{sql}'); c.commit()"
        with closing(sqlite3.connect(workspace / "app.db", isolation_level=None)) as live:
            live.executescript(
                "pragma journal_mode=wal; create table t(x); insert into t values(1)"
            )
            run = await rig(shell(f'python3 -c "{code}; c.close()"'), "Done.").run()
        assert run.status == ("delivered" if sql.startswith("select") else "held")


class TestChoices:
    async def test_they_last_through_a_restart_and_a_send_back(self, rig, workspace, file):
        extra = call("write_file", path="extra", content="unwanted\n")
        run = await rig([edit(5), edit(25), extra], "Done.").run()
        reviews = rig().reviews
        reviews.leave_out(run.id, "a", reviews.look(run.id).file("a").hunks[0].id)
        reviews.leave_out(run.id, "extra")
        agent = rig([edit(5), edit(15), call("read_file", path="extra"), extra], "Done.")
        run = await send_back(agent, run)
        told = "\n".join(agent.heard)
        assert "left out your change to extra" in told and "left out one of your changes" in told
        review = agent.reviews.look(run.id)
        assert review.file("extra").is_left_out
        since = review.file("a").since_send_back
        added = [line.text for h in since.hunks for line in since.lines(h) if line.sign == "+"]
        assert added == ["AGENT 5", "AGENT 15"]
        [change] = agent.reviews.approve(run.id, shown=review.digest).changes
        assert (altered(file), os.listdir(workspace)) == (["AGENT 15", "AGENT 25"], ["a"])
        assert change.lines_added == 2

    async def test_a_choice_that_no_longer_applies_alters_nothing(self, rig, file):
        agent = rig([edit(5), edit(25)], "Done.", "Done again.")
        run = await agent.run()
        agent.reviews.leave_out(run.id, "a", agent.reviews.look(run.id).files[0].hunks[0].id)
        run = await send_back(agent, run)
        assert agent.reviews.look(run.id).files[0].left_out_hunks == []
        agent.reviews.approve(run.id, shown=run.digest)
        assert altered(file) == ["AGENT 25"]

    async def test_a_move_that_version_0_1_held_is_one_change(self, rig, workspace, file):
        agent = rig(call("delete_file", path="a"), "Done.")
        run = await agent.run()
        draft = agent.engine.ownership.draft(run)
        draft.write("b", TEXT.encode())
        (draft.store / "inputs.json").unlink()
        agent.ledger.amend(run.id, digest=digest("Done.", draft.changes.values()))
        agent.reviews.approve(run.id, leave_out=["b"])
        assert os.listdir(workspace) == ["a"]

    async def test_what_is_put_back_is_applied(self, rig, workspace, file):
        put(workspace, {"b": "b"})
        agent = rig([move("a", "t"), move("b", "a"), move("t", "b")], "Done.")
        run = await agent.run()
        assert all(one.is_left_out for one in agent.reviews.leave_out(run.id, "a").files)
        with pytest.raises(UsageError, match="no hunk"):
            agent.reviews.put_back(run.id, "b", "typo")
        assert agent.reviews.put_back(run.id, "b").digest == run.digest
        agent.reviews.approve(run.id)
        assert file.read_text() == "b"

    @pytest.mark.parametrize("is_sent_back", [False, True])
    async def test_a_drafted_file_can_be_edited(self, rig, file, is_sent_back):
        agent = rig(edit(5), "Done.", "Done again.")
        run = await agent.run()
        shown = agent.reviews.look(run.id).file("a")
        content = shown.content().replace(b"AGENT", b"REVIEWER")
        by_hand(file, 20)  # while the editor is open
        agent.reviews.edit(run.id, shown, content)
        if is_sent_back:
            run = await send_back(agent, run)
            assert "edited a by hand" in agent.heard[-2]
        agent.reviews.approve(run.id)
        assert altered(file) == ["REVIEWER 5", "USER 20"]

    async def test_a_fresh_run_is_not_told_of_choices_in_a_draft_that_it_lacks(self, rig, file):
        agent = rig(edit(5), "Done.", "Done again.")
        run = await agent.run()
        agent.reviews.edit(run.id, agent.reviews.look(run.id).file("a"), b"Mine.")
        run = await send_back(agent, run)
        fresh = agent.engine.rerun(run.id)
        assert not RunDetail.load(agent.ledger, fresh.id).observations

    async def test_lines_far_down_a_file_are_redacted_too(self, rig, workspace):
        secret = "sk-ant-" + "a1B2" * 10
        put(workspace, {"a": "x\n" * 1200 + f"key = {secret}\nline 1\n"})
        agent = rig(edit(1), "Done.")
        [shown] = agent.reviews.look((await agent.run()).id).files
        lines = [(line.old_number, line.text) for line in shown.lines(shown.hunks[0])]
        assert (1201, f"key = {MARKER}") in lines and secret not in shown.diff.new.text
        assert secret.encode() in shown.content()


class TestStore:
    @pytest.mark.parametrize("ending", ["reject", "undo"])
    async def test_versions_go_when_nothing_can_need_them(self, rig, home, file, ending):
        agent = rig([edit(1), edit(2), edit(3)], "Done.")
        run = await agent.run()
        blobs = home.store(run.id) / "blobs"
        assert len(os.listdir(blobs)) == 2
        if ending == "undo":
            agent.reviews.approve(run.id)
        getattr(agent.reviews, ending)(run.id)
        assert os.listdir(blobs) == []

    async def test_a_failed_run_keeps_its_changes_but_not_its_stage(self, rig, home, monkeypatch):
        failed = await rig(shell("echo 1 > a")).run()
        await rig("Done.").run()
        assert (home.store(failed.id) / "stage").exists()
        monkeypatch.setattr(ownership, "STAGE_SECONDS", 0)
        agent = rig("Done.", "Resumed.")
        await agent.run()
        assert not (home.store(failed.id) / "stage").exists()
        assert (await agent.work(agent.engine.resume(failed.id))).changes == failed.changes

    async def test_a_new_folder_s_unusual_mode_is_shown(self, rig):
        run = await rig(shell("mkdir -m 777 pub; mkdir usual; touch pub/a usual/a"), "Done.").run()
        assert {change.path: change.note for change in run.changes} == {
            "pub": "a folder; mode 777",
            "pub/a": "",
            "usual/a": "",
        }
