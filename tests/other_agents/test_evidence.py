import json

import pytest

from engine.other_agents import claude as claude_rows
from engine.other_agents.turns import last_turn, lines_backwards
from tests.other_agents.transcripts import (
    FAILING,
    FIX,
    NEXT_TURN,
    PASSING,
    Ran,
    Wrote,
    claude,
    item,
)
from tests.rig import everything_in, put, weights

TEST = "def test_add():\n    assert add(2, 2) == 4\n"


@pytest.fixture(autouse=True)
def passing_judge(server):
    server.judge(then=weights("supported"))


def outputs(agent):
    return [seen["output"] for seen in agent.judged["observations"]]


@pytest.mark.parametrize(
    ("steps", "kinds"),
    [
        ([FAILING, FIX, PASSING, Ran("git commit -am x"), Ran("ls > /tmp/list")], []),
        ([FIX, FAILING], ["failing_check"]),
        ([Ran("pytest | tail -1", "1 failed in 0.1s")], ["failing_check"]),
        ([PASSING, FIX], ["stale_check"]),
        ([PASSING, Ran("sed -i s/a/b/ calc.py")], ["stale_check"]),
        ([Wrote("test_calc.py", f"import x\n{TEST}", "import x\n"), PASSING], ["weakened_tests"]),
        ([Wrote("test_a.py", TEST, f"@pytest.mark.skip\n{TEST}"), PASSING], ["weakened_tests"]),
    ],
)
def test_cautions(agent, steps, kinds):
    agent.stop("Fix it.", *steps, "Done.")
    [run] = agent.runs
    assert [caution.kind for caution in run.cautions] == kinds
    assert not any("draft" in caution.text for caution in run.cautions)


def test_edits_become_changes_and_a_script_is_shown_as_it_ran(agent):
    first, second = "print(42)\n", "print(total())\n"
    agent.stop(
        *("Total it.", FIX, Wrote("sum.py", None, first), Ran("python sum.py", "42")),
        *(Wrote("sum.py", first, second), Wrote("tmp.py", None, "x\n"), Ran("rm tmp.py"), "42."),
    )
    calc, script = agent.runs[0].changes
    assert (calc.path, calc.action, calc.lines_added) == ("calc.py", "modified", 1)
    assert calc.diff.endswith("\n-    return a - b\n+    return a + b")
    assert (script.action, script.diff) == ("added", "@@ -0,0 +1,1 @@\n+print(total())")
    assert agent.judged["observations"][2]["scripts"] == {"sum.py": first}


def test_earlier_turns_are_context_and_the_agents_own_rules_apply(agent):
    put(agent.workspace, {"CLAUDE.md": "For claude.", "AGENTS.md": "For codex."})
    agent.stop("First.", FIX, FAILING, "It fails.", NEXT_TURN, "List.", Ran("ls", "a"), "One file.")
    state = agent.judged
    assert (state["request"], state["task_rules"]) == ("List.", f"For {agent.name}.")
    assert state["earlier_turns"] == [{"request": "First.", "answer": "It fails."}]
    assert (len(state["earlier_observations"]), outputs(agent)) == (2, ["a"])
    assert "cautions" not in state and "file_changes" not in state


def test_secrets_reach_neither_the_judge_nor_the_ledger(agent, server, home):
    on_disk, written, key = "plum-orchard-41x", "quince-hedge-77q", "ghp_" + "a1B2c3D4e" * 4
    put(agent.workspace, {".env": f"DB_LOGIN={on_disk}\n"})
    agent.stop(
        *(f"Use {key}.", Ran("./connect", f"as {on_disk} and {written}")),
        *(Wrote("api/.env", None, f"MAIL_LOGIN={written}\n"), f"It is {written}."),
    )
    stored = everything_in(home.data_dir) + server.requests[-1].body
    assert [secret for secret in (on_disk, written, key) if secret.encode() in stored] == []


def test_only_the_end_of_a_long_transcript_is_parsed():
    old = ("Old.", Ran("cat big", "x" * 100_000), "Seen.", NEXT_TURN) * 50
    data, parsed = claude(*old, "New.", PASSING, "Done.").encode(), []
    turn = last_turn(
        lines_backwards(data + b'{"type": "assis'),
        lambda row: parsed.append(row) or claude_rows.read_row(row),
    )
    assert (turn.messages, turn.answer, len(turn.earlier)) == (["New."], "Done.", 5)
    assert len(parsed) < 40


def test_a_damaged_line_matters_only_in_this_turn(session):
    agent, whole = session("claude"), claude("Go.", FAILING, "Done.")
    agent.file.write_text(f"{{broken\n{whole}")
    assert agent.stop() == {}
    agent.file.write_text(whole.replace("Exit code 1", "\n"))
    assert "line 6 is not JSON" in agent.stop()["systemMessage"]


def test_claude_codes_other_rows(session):
    def user(content, **more):
        return {"type": "user", "message": {"content": content}, **more}

    def use(name, arguments, content, details):
        call = {"type": "tool_use", "id": name, "name": name, "input": arguments}
        result = {"type": "tool_result", "tool_use_id": name, "content": content}
        return {"type": "assistant", "message": {"content": [call]}}, user(
            [result], toolUseResult=details
        )

    edit = {"filePath": "a.py", "originalFile": "x = 1\n", "oldString": "1", "newString": "2"}
    (agent := session("claude")).stop(
        *("Dropped.", FAILING, user("[Request interrupted by user]"), NEXT_TURN, "Go."),
        *use("Edit", {}, "Updated.", edit | {"structuredPatch": []}),
        user("A subagent's task.", isSidechain=True),
        user("A summary.", isCompactSummary=True),
        {"type": "attachment", "attachment": {"type": "queued_command", "prompt": "Quickly."}},
        *use("Read", {"file_path": "b/.env"}, "1\tLOGIN=plum-orchard-41x", {}),
        *use("Look", {}, [{"type": "image", "source": {"data": "AAAA"}}], {}),
        *use("Bash", {"command": "pytest"}, "Started.", {"backgroundTaskId": "b1"}),
        *(user("<task-notification>failed</task-notification>"), "Done."),
    )
    state = agent.judged
    assert (state["request"], state["later_corrections"]) == ("Go.", ["Quickly."])
    assert state["file_changes"][0]["diff"].endswith("-x = 1\n+x = 2")
    _, read, image, _, notification = outputs(agent)
    assert "plum" not in read and "left out" in image and "failed" in notification
    assert state["observations"][3]["note"] == "OUTCOME UNKNOWN"


def test_codexs_other_rows(session):
    def use(name, arguments, output):
        call = item("function_call", call_id=name, name=name, arguments=json.dumps(arguments))
        return call, item("function_call_output", call_id=name, output=output)

    changes = {
        "test_a.py": {"type": "delete", "content": TEST},
        "b.py": {"type": "update", "unified_diff": "@@ -1 +1 @@\n-x\n+y\n", "move_path": "c.py"},
    }
    change = {"type": "FileChange", "id": "patch", "status": "completed", "changes": changes}
    typed = {"internal_chat_message_metadata_passthrough": {"content_item_kinds": ["user.text"]}}
    (agent := session("codex")).stop(
        *("Go.", *use("patch", {}, "Done."), {"type": "event_msg", "payload": {"item": change}}),
        item("message", role="user", content="Quickly."),
        item("message", role="user", content="<my_note>Now.</my_note>", **typed),
        *use("exec_command", {"cmd": "pytest"}, "Process running with session ID 7\nOutput:\n."),
        *use("write_stdin", {"session_id": 7}, "Process exited with code 1\nOutput:\n1 failed"),
        *use("shell_command", {"command": "pytest"}, "The user refused it."),
        *use(
            "shell",
            {"command": ["bash", "-lc", "cat log"]},
            "Exit code: 0\nOutput:\nExit code: 3\n",
        ),
        "Done.",
    )
    [run] = agent.runs
    assert agent.judged["later_corrections"] == ["Quickly.", "<my_note>Now.</my_note>"]
    assert [(c.action, c.path) for c in run.changes] == [
        ("moved", "c.py"),
        ("deleted", "test_a.py"),
    ]
    assert [caution.kind for caution in run.cautions] == ["failing_check", "weakened_tests"]
    assert "note" not in agent.judged["observations"][-1]
