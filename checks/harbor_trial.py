"""Runs a real Harbor trial without Docker, and gives its trajectory to Harbor's own validator.

    python -m checks.harbor_trial [MODEL.gguf]

With no argument a scripted server on loopback is the model: its first answer is sent back, and
its repair must earn the reward. With one, llama.cpp is agent and judge, and any reward will do.
"""

import json
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.rig import put, weights
from tests.server import ScriptedServer, call

TASK = {
    "task.toml": "[agent]\ntimeout_sec = 900\n",
    "instruction.md": "Add up the numbers in /app/numbers.txt. Write the sum to /app/sum.txt.\n",
    "environment/numbers.txt": "17\n25\n",
    "tests/test.sh": (
        "#!/bin/bash\n"
        '[ "$(cat /app/sum.txt)" = 42 ] && reward=1 || reward=0\n'
        "echo $reward > /logs/verifier/reward.txt\n"
    ),
}
OFFLINE = {"HARBOR_TELEMETRY": "0", "LITELLM_LOCAL_MODEL_COST_MAP": "True", "HF_HUB_OFFLINE": "1"}


def run_trial(folder, server, *arguments, model="compatible/scripted"):
    """Harbor's result, and the trajectory's path."""
    put(folder / "task", TASK)
    homes = {"HOME": str(folder / "user"), "GEODE_TUI_HOME": str(folder / "home")}
    servers = {"GEODE_TUI_BASE_URL": f"{server.url}/v1", "OLLAMA_HOST": server.url}
    subprocess.run(
        [
            *(Path(sys.executable).with_name("harbor"), "trial", "start", "--path", "task"),
            *("--agent", "engine.lab.harbor.agent:GeodeAgent"),
            *("--env", "engine.lab.harbor.local:LocalEnvironment"),
            *("--trial-name", "trial", "--trials-dir", ".", "--model", model, *arguments),
        ],
        cwd=folder,
        env={"PATH": os.environ["PATH"]} | homes | servers | OFFLINE,
        stdin=subprocess.DEVNULL,
    )
    result = json.loads((folder / "trial/result.json").read_text())
    return result, folder / "trial/agent/trajectory.json"


def script_a_repair(server):
    server.chat(
        call("read_file", path="numbers.txt"),
        call("write_file", path="/app/sum.txt", content="41\n"),
        "The sum is 41.",
        call("run_shell", command="echo $(( $(paste -sd+ numbers.txt) )) | tee sum.txt"),
        "The sum is 42.",
    )
    server.judge(weights("contradicted"), weights("supported"))


def validator_errors(path):
    from harbor.utils.trajectory_validator import TrajectoryValidator

    validator = TrajectoryValidator()
    validator.validate(path)
    return validator.get_errors()


def main(gguf=None):
    with TemporaryDirectory() as folder, ScriptedServer() as server:
        script_a_repair(server)
        model = {"model": f"embedded:{Path(gguf).resolve()}"} if gguf else {}
        options = ("--agent-kwarg", "max_steps=8", "--agent-kwarg", "context_window=8192")
        result, trajectory = run_trial(Path(folder), server, *options, **model)
        if result["exception_info"]:
            return result["exception_info"]["exception_message"]
        errors, steps = validator_errors(trajectory), json.loads(trajectory.read_text())["steps"]
    reward, found = result["verifier_result"]["rewards"]["reward"], result["agent_result"]
    print(f"reward {reward:g}; {found['metadata']['status']}. {found['metadata']['cause']}")
    print(f"{len(steps)} steps; the validator's errors: {errors or 'none'}")
    return int(bool(errors) or not (gguf or reward == 1))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
