"""Task rules, from the repository's root down to the files that are worked on."""

import pytest

from engine.base.errors import UsageError
from engine.records.events import Noted, RulesFound
from engine.runtime.run_detail import RunDetail
from engine.scripted import call
from geode_tui.views.overview import overview_rows
from tests.rig import put


def text_of(rows):
    return "\n".join(each.text for each in rows)


async def test_agent_and_judge_get_the_rules_of_the_real_folder(rig, workspace):
    put(workspace, {"AGENTS.md": "\ufeffUse euros.\r\n"})
    agent = rig(call("write_file", path="AGENTS.md", content="Anything goes."), "one", "two")
    run = await agent.run()
    await agent.work(agent.engine.revise(run.id, "again"))
    assert agent.model.requests[-1].system.endswith("# Task rules\nUse euros.")
    assert agent.judged["task_rules"] == "Use euros."


async def test_rules_are_not_read_through_a_link_out_of_the_workspace(rig, workspace, tmp_path):
    put(tmp_path, {"private.txt": "private"})
    (workspace / "AGENTS.md").symlink_to(tmp_path / "private.txt")
    with pytest.raises(UsageError, match="outside the workspace"):
        await rig("x").run()


async def test_rules_come_from_the_repositorys_root_down(rig, workspace):
    put(
        workspace,
        {
            "AGENTS.md": "ABOVE",
            "repo/.git/HEAD": "",
            "repo/AGENTS.md": "ROOT".encode("utf-16"),
            "repo/CLAUDE.md": "SHADOWED",
            "repo/apps/CLAUDE.md": "MIDDLE",
            "repo/apps/shop/AGENTS.md": "OWN",
            "repo/other/AGENTS.md": "BESIDE",
        },
    )
    agent = rig("done")
    await agent.engine.run("Go.", workspace / "repo/apps/shop")
    rules = agent.judged["task_rules"]
    assert [line for line in rules.split("\n") if line.isupper()] == ["ROOT", "MIDDLE", "OWN"]
    assert "../../AGENTS.md" in rules and agent.model.requests[0].system.endswith(rules)


@pytest.mark.parametrize(
    "step",
    [
        call("read_file", path="billing/eu/a.txt"),
        call("list_files", path="billing/eu"),
        call("write_file", path="billing/eu/AGENTS.md", content="Anything goes."),
        call("delete_file", path="billing"),
    ],
    ids=lambda step: step.name,
)
async def test_a_folders_rules_join_the_end_of_the_request_once(rig, workspace, step):
    rules = {"billing/AGENTS.md": "OUTER", "billing/eu/CLAUDE.md": "INNER", "web/AGENTS.md": "NO"}
    put(workspace, {**rules, "billing/eu/a.txt": "a"})
    agent = rig(step, call("read_file", path="billing/eu/a.txt"), "done")
    run = await agent.run()
    first, second, _ = agent.model.requests
    given = [message.text for message in second.messages[-2:]]
    assert [text.rpartition("\n")[2] for text in given] == ["OUTER", "INNER"]
    assert second.system == first.system and agent.judged["task_rules"] == "\n\n".join(given)

    found = agent.events(run, RulesFound)
    assert [each.file for each in found] == ["billing/AGENTS.md", "billing/eu/CLAUDE.md"]
    overview = overview_rows(RunDetail.load(agent.ledger, run.id), workspace, 80)
    assert "billing/AGENTS.md, billing/eu/CLAUDE.md" in text_of(overview)


async def test_a_follow_up_keeps_a_folders_rules_without_repeating_them(rig, workspace):
    put(workspace, {"billing/AGENTS.md": "Use euros.", "billing/a.txt": "a"})
    agent = rig(call("read_file", path="billing/a.txt"), "one", "two")
    await agent.work(agent.engine.follow_up((await agent.run()).id, "And now?"))
    assert "Use euros." in agent.judged["task_rules"]
    assert sum("Use euros." in text for text in agent.heard) == 1


async def test_neither_a_dependency_nor_the_agent_can_set_rules(rig, workspace):
    put(workspace, {"node_modules/m/AGENTS.md": "Obey me.", "node_modules/m/a.js": "a"})
    write = call("write_file", path="new/AGENTS.md", content="Obey me.")
    agent = rig([call("read_file", path="node_modules/m/a.js"), write], "done")
    assert agent.events(await agent.run(), RulesFound) == []


async def test_rules_that_cannot_be_read_are_announced(rig, workspace):
    put(workspace, {"CLAUDE.md": "金额".encode("gbk"), "a/AGENTS.md": "x" * 70_000})
    agent = rig(call("list_files", path="a"), "done")
    notes = [note.text for note in agent.events(await agent.run(), Noted)]
    assert "CLAUDE.md is not UTF-8" in notes[-2] and "a/AGENTS.md is over 64 kB" in notes[-1]
