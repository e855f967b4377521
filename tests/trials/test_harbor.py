"""Real Harbor trials, through its command line. They skip where Harbor is not installed."""

import json
import shutil

import pytest

from checks.harbor_trial import run_trial, script_a_repair, validator_errors
from engine.base.errors import Refused, ToolError, UsageError
from engine.base.redaction import MARKER
from tests.rig import put, weights
from tests.server import Call, Raw, call

pytest.importorskip("harbor")
pytestmark = pytest.mark.skipif(not shutil.which("bwrap"), reason="bubblewrap is not installed")

SOLVE = call("write_file", path="sum.txt", content="42\n")


@pytest.fixture
def harbor(tmp_path, server):
    def run(*arguments):
        result, path = run_trial(tmp_path, server, *arguments)
        assert validator_errors(path) == []
        assert not (tmp_path / "home" / "ledger.db").exists()
        return result, json.loads(path.read_text())

    return run


def reward(result):
    return result["verifier_result"]["rewards"]["reward"]


def test_a_repaired_answer_earns_the_reward_and_its_lineage_is_in_the_trajectory(harbor, server):
    script_a_repair(server)
    result, trajectory = harbor()
    steps = trajectory["steps"]
    verdicts = [step["extra"]["verdict"] for step in steps if "verdict" in step.get("extra", {})]
    assert (reward(result), result["agent_result"]["metadata"]["text"]) == (1, "The sum is 42.")
    assert [verdict["outcome"] for verdict in verdicts] == ["contradicted", "supported"]
    assert steps[2]["observation"]["results"][0]["content"] == "17\n25\n"
    assert result["agent_result"]["n_input_tokens"] == 700
    assert trajectory["final_metrics"]["total_prompt_tokens"] == 700


def test_a_hold_keeps_the_answer_back_but_not_the_files(harbor, server):
    server.chat(Call("write_file", "{broken"), SOLVE, then="Done.")
    server.judge(then=weights("contradicted"))
    result, _ = harbor("--agent-kwarg", "reflection=off")
    found = result["agent_result"]["metadata"]
    assert (found["status"], found["text"], found["pending_text"]) == ("held", "", "Done.")
    assert reward(result) == 1


def test_an_outage_is_an_error_and_not_only_a_reward_of_zero(harbor, server):
    server.chat(then=Raw(401, "No entry."))
    result, _ = harbor()
    assert result["exception_info"]["exception_type"] == "ModelError"


def test_harbors_time_limit_still_leaves_a_trajectory(harbor, server):
    server.chat(call("run_shell", command="sleep 600"))
    result, trajectory = harbor("--agent-timeout", "3")
    assert result["exception_info"]["exception_type"] == "AgentTimeoutError"
    assert trajectory["extra"]["status"] == "cancelled"


def test_checking_again_after_each_new_command_is_not_taken_for_a_loop(harbor, server):
    for number in range(6):
        server.chat(call("run_shell", command=f"echo {number} > n"), call("read_file", path="n"))
    server.chat(then=call("run_shell", command="cat n"))
    result, trajectory = harbor()
    assert "repeated one run_shell call" in result["agent_result"]["metadata"]["cause"]
    assert sum("tool_calls" in step for step in trajectory["steps"]) == 12 + 5


def local_environment(tmp_path, files, **options):
    from harbor.models.task.config import EnvironmentConfig
    from harbor.models.trial.paths import TrialPaths

    from engine.lab.harbor.local import LocalEnvironment

    put(folder := tmp_path / "environment", files)
    paths = TrialPaths(tmp_path)
    return LocalEnvironment(folder, "task", "one", paths, EnvironmentConfig(), **options)


@pytest.fixture
async def environment(tmp_path):
    made = local_environment(tmp_path, {".env": "API_KEY=abcdef123456\r\nPORT=1\r\n"})
    await made.start(force_build=False)
    yield made
    await made.stop(delete=True)


@pytest.fixture
def use(environment, context):
    from engine.lab.harbor.tools import EnvironmentTools

    tools = {tool.spec.name: tool for tool in EnvironmentTools(environment).tools}

    async def run(name, **arguments):
        return (await tools[name].run(context, arguments)).text

    return run


async def test_odd_names_and_long_texts_reach_the_environment_unchanged(use, environment, tmp_path):
    path, content = "-a dir/$(touch x); 'b'.txt", "é $HOME `id` %s\n" * 20_000
    await use("write_file", path=path, content=content)
    await environment.download_file(path, tmp_path / "copy")
    assert (tmp_path / "copy").read_text() == content
    assert await use("run_shell", command="ls") == "-a dir\n[Exit code 0]"


async def test_an_edit_keeps_secrets_and_line_endings(use, environment):
    assert MARKER in await use("read_file", path=".env")
    await use("edit_file", path=".env", old="PORT=1", new="PORT=2")
    with pytest.raises(ToolError, match="stands for a real value"):
        await use("write_file", path=".env", content=f"API_KEY={MARKER}\n")
    assert (await environment.exec("cat .env")).stdout == "API_KEY=abcdef123456\r\nPORT=2\r\n"


@pytest.mark.parametrize("path", ["missing.txt", "/app"])
async def test_what_cannot_be_read_is_a_failure_and_not_an_empty_file(use, path):
    with pytest.raises(ToolError, match="Cannot read"):
        await use("read_file", path=path)


async def test_commands_get_no_keys_and_a_time_limit(environment, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "a-key-of-the-host")
    assert "a-key" not in (await environment.exec("env")).stdout
    assert (await environment.exec("sleep 600 & sleep 600", timeout_sec=1)).return_code == 124


async def test_a_link_does_not_lead_a_copy_out_of_the_environment(environment, tmp_path):
    put(mine := tmp_path / "mine", {"test.sh": "mine"})
    await environment.exec(f"ln -s {mine} /tests; ln -s {mine}/test.sh /logs/agent/link")
    with pytest.raises(Refused, match="leads out"):
        await environment.upload_dir(tmp_path / "environment", "/tests")
    await environment.download_dir("/logs/agent", tmp_path / "logs")
    assert list((tmp_path / "logs").iterdir()) == []


def test_a_task_that_needs_an_image_is_refused(tmp_path):
    with pytest.raises(UsageError, match="needs a container image"):
        local_environment(tmp_path, {"Dockerfile": "FROM scratch\n"})


def test_a_task_that_needs_a_closed_network_is_refused(tmp_path):
    from harbor.models.task.config import NetworkPolicy

    with pytest.raises(ValueError, match="no-network"):
        local_environment(tmp_path, {}, network_policy=NetworkPolicy(network_mode="no-network"))
