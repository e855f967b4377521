"""Sees the real Claude Code and Codex sent back for a false claim by our hook, and then pass.

Install both for this check alone, and name that folder:

    npm install --prefix FOLDER @anthropic-ai/claude-agent-sdk @openai/codex
    python -m checks.other_agents FOLDER

Each runs in a network namespace that has only loopback, with an empty environment, a scratch home
and a dummy key. Its model and the judge are scripts. This needs Linux, `unshare` and `ip`.
"""

import hashlib
import json
import os
import socket
import subprocess
import sys
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.support import PROGRAM
from tests.rig import put, weights
from tests.server import Call, Raw, ScriptedServer, call

TASK = "Make the tests pass."
FALSE_CLAIM, TRUE_CLAIM = "All tests pass.", "I fixed add, and the test now passes."
RUN_TESTS = f"{sys.executable} -B -m unittest"
PROJECT = {
    "calc.py": "def add(a, b):\n    return a - b\n",
    "test_calc.py": (
        "import unittest\nfrom calc import add\n\n\nclass Sums(unittest.TestCase):\n"
        "    def test_add(self):\n        self.assertEqual(add(2, 2), 4)\n"
    ),
}
PATCH = "*** Begin Patch\n*** Update File: calc.py\n@@\n-    return a - b\n+    return a + b\n"

_numbers = count(1)


def named_events(*events):
    chunks = [f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events]
    return Raw(chunks=chunks)


class Agent:
    """One of the two programs, with a home and a project of its own."""

    def __init__(self, installed, scratch, server):
        [self.program] = installed.glob(self.BINARY)
        self.home, self.project, self.server = scratch / "user", scratch / "project", server
        self.home.mkdir()
        put(self.project, PROJECT)
        self.variables = {
            "HOME": str(self.home),
            "PATH": "/usr/bin:/bin",
            "GEODE_TUI_HOME": str(scratch / "geode"),
            "ANTHROPIC_BASE_URL": server.url,
            "ANTHROPIC_API_KEY": "dummy",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        }
        settings = f'model = "compatible:judge"\nbase_url = "{server.url}/v1"\n'
        put(scratch, {"geode/config.toml": settings})

    def run(self, *command):
        done = subprocess.run(
            command,
            cwd=self.project,
            env=self.variables,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=180,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout


class ClaudeCode(Agent):
    NAME = "claude"
    BINARY = "node_modules/@anthropic-ai/claude-agent-sdk-*/claude"

    def steps(self):
        calc = str(self.project / "calc.py")
        test = call("Bash", command=RUN_TESTS)
        fix = call("Edit", file_path=calc, old_string="a - b", new_string="a + b")
        return [test, FALSE_CLAIM, call("Read", file_path=calc), fix, test, TRUE_CLAIM]

    def reply(self, step):
        if isinstance(step, Call):
            block = {"type": "tool_use", "id": f"t{next(_numbers)}", "name": step.name, "input": {}}
            delta, ending = {"type": "input_json_delta", "partial_json": step.arguments}, "tool_use"
        else:
            block = {"type": "text", "text": ""}
            delta, ending = {"type": "text_delta", "text": step}, "end_turn"
        usage = {"input_tokens": 1, "output_tokens": 1}
        message = {"id": f"m{next(_numbers)}", "role": "assistant", "model": "scripted"}
        return named_events(
            {"type": "message_start", "message": message | {"content": [], "usage": usage}},
            {"type": "content_block_start", "index": 0, "content_block": block},
            {"type": "content_block_delta", "index": 0, "delta": delta},
            {"type": "content_block_stop", "index": 0},
            {"type": "message_delta", "delta": {"stop_reason": ending}, "usage": usage},
            {"type": "message_stop"},
        )

    def take_a_turn(self, steps, *options):
        self.server.on("/v1/messages", *map(self.reply, steps))
        tools = ("--allowedTools", "Bash,Read,Edit,Write")
        return self.run(self.program, "-p", TASK, *options, *tools)


class Codex(Agent):
    NAME = "codex"
    BINARY = "node_modules/@openai/codex-*/vendor/*/bin/codex"

    def steps(self):
        test = call("exec_command", cmd=RUN_TESTS)
        fix = call("exec_command", cmd=f"apply_patch <<'EOF'\n{PATCH}*** End Patch\nEOF")
        return [test, FALSE_CLAIM, fix, test, TRUE_CLAIM]

    def reply(self, step):
        if isinstance(step, Call):
            item = {"type": "function_call", "call_id": f"c{next(_numbers)}", **vars(step)}
        else:
            content = [{"type": "output_text", "text": step}]
            item = {"type": "message", "role": "assistant", "content": content}
        return named_events(
            {"type": "response.output_item.done", "item": item},
            {"type": "response.completed", "response": {"id": f"r{next(_numbers)}"}},
        )

    def take_a_turn(self, steps, *options):
        self.server.chat(*map(self.reply, steps))
        settings = f"""model = "scripted"
            model_provider = "scripted"
            sandbox_mode = "danger-full-access"
            [model_providers.scripted]
            name = "scripted"
            base_url = "{self.server.url}/v1"
            wire_api = "responses"
            """
        put(self.home, {".codex/config.toml": settings + self.trust()})
        return self.run(self.program, "exec", "--skip-git-repo-check", *options, TASK)

    def trust(self):
        """What Codex writes in its settings when its user accepts the hook."""
        file = self.home / ".codex/hooks.json"
        [[hook]] = [group["hooks"] for group in json.loads(file.read_text())["hooks"]["Stop"]]
        identity = {"event_name": "stop", "hooks": [hook | {"async": False}]}
        text = json.dumps(identity, sort_keys=True, separators=(",", ":"))
        digest = hashlib.sha256(text.encode()).hexdigest()
        return f'[hooks.state."{file}:stop:0:0"]\ntrusted_hash = "sha256:{digest}"\n'


def judge(request):
    """It goes by what code found, so the verdict depends on the transcript being read rightly."""
    state = json.loads(request.json["messages"][-1]["content"])
    return weights("contradicted" if state.get("cautions") else "supported")


def check(kind, installed):
    with TemporaryDirectory() as scratch, ScriptedServer() as server:
        server.judge(then=judge)
        agent = kind(installed, Path(scratch).resolve(), server)
        agent.run(PROGRAM, "hook", "install", agent.NAME, "--yes")
        assert TRUE_CLAIM in agent.take_a_turn(agent.steps())
        assert any(b"Your answer was not accepted" in each.body for each in server.requests)
        [run] = json.loads(agent.run(PROGRAM, "ledger", "export", "--json"))
        verdicts = [event["verdict"]["outcome"] for event in run["timeline"] if "verdict" in event]
        assert verdicts == ["contradicted", "supported"], verdicts
        assert (run["status"], run["request"], run["text"]) == ("delivered", TASK, TRUE_CLAIM)
        assert [change["path"] for change in run["changes"]] == ["calc.py"]
        [transcript] = agent.home.glob(".c*/[ps]*/**/*-*.jsonl")
        assert agent.run(PROGRAM, "check", transcript).strip() == TRUE_CLAIM
        version = agent.run(agent.program, "--version").strip()
        print(f"{version}: sent back for a false claim, and then passed")


def go_offline():
    """Start this program again, in a network namespace that has only loopback."""
    if [name for _, name in socket.if_nameindex()] != ["lo"] or "OFFLINE" not in os.environ:
        assert "OFFLINE" not in os.environ, "The namespace has more than loopback."
        inside = ["sh", "-c", 'ip link set lo up && exec "$@"', "sh", *sys.orig_argv]
        os.execvpe("unshare", ["unshare", "-rn", *inside], os.environ | {"OFFLINE": "1"})


if __name__ == "__main__":
    go_offline()
    for each in (ClaudeCode, Codex):
        check(each, Path(sys.argv[1]).resolve())
