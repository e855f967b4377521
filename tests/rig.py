"""The real engine around a scripted model and judge."""

import asyncio
import json
import os
import stat

from engine import Engine, LlmJudge, Settings, tool
from engine.scripted import ScriptedDecisions, ScriptedModel, as_table


class Rig:
    def __init__(
        self,
        home,
        workspace,
        steps,
        verdicts=("supported",),
        tools=None,
        hooks=(),
        judge=None,
        **settings,
    ):
        self.workspace = workspace
        settings["hooks"] = settings.pop("hooks_table", {})
        self.model = ScriptedModel(steps)
        self.decisions = ScriptedDecisions(verdicts)
        self.engine = Engine(
            Settings(**{"reflection": "off", "judgment_engine": "jev"} | settings),
            home=home,
            model=self.model,
            judge=judge or self.decisions.judge(),
            tools=tools,
            hooks=hooks,
        )
        self.ledger, self.reviews = self.engine.ledger, self.engine.reviews

    async def run(self, task="Do the task.", **options):
        return await self.engine.run(task, self.workspace, **options)

    def begin(self, task="Do the task."):
        run = self.engine.submit(task, self.workspace)
        self.engine.begin(run.id)
        return run

    async def work(self, queued):
        return await self.engine.work(queued.id)

    def events(self, run, kind):
        return [i.event for i in self.ledger.timeline(run.id) if isinstance(i.event, kind)]

    @property
    def heard(self):
        """The text of each message in the agent's latest request."""
        return [message.text for message in self.model.requests[-1].messages]

    @property
    def judged(self):
        """The state in the judge's latest request."""
        return self.decisions.requests[-1]["state"]


class Gate:
    """A tool, `wait`, that holds a run until the test lets it go."""

    def __init__(self):
        self.reached, self.opened = asyncio.Event(), asyncio.Event()

        async def wait() -> str:
            self.reached.set()
            await self.opened.wait()
            return "waited"

        self.tool = tool(wait)


def snapshot(folder):
    """Every path below a folder, with its mode and its bytes or target."""
    return {
        str(path.relative_to(folder)): (
            stat.S_IMODE(path.lstat().st_mode),
            os.readlink(path) if path.is_symlink() else path.is_file() and path.read_bytes(),
        )
        for path in folder.rglob("*")
    }


def put(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())


def everything_in(folder):
    """All the bytes stored below a folder."""
    return b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file())


def weights(outcome, reason="Because."):
    """An LLM judge's reply."""
    return json.dumps({"verdict": {"reason": reason, "weights": as_table(outcome)}})


def llm_judge(*outcomes):
    model = ScriptedModel(map(weights, outcomes))
    model.name = "scripted LLM"
    return LlmJudge(model)
