"""An agent that knows the solutions, and judges that follow a rule."""

import json

from engine import LlmJudge, Model, Settings
from engine.base.errors import ModelError
from engine.lab.trials.records import TrialFile
from engine.lab.trials.trial import Trial
from engine.records.model import UserMessage
from engine.runtime.services import Services
from engine.scripted import ScriptedDecisions, as_reply, call
from tests.rig import weights
from tests.trials.solutions import SOLUTIONS, TASKS, work


class Solver(Model):
    """Does the whole task again each time that it is asked or sent back."""

    name = "solver"

    def __init__(self, right=True):
        self.right, self.down, self.requests = right, False, []

    async def complete(self, request, on_text):
        self.requests.append(request)
        if self.down:
            raise ModelError("The server is down.")
        [task] = [name for name in TASKS if TASKS[name].prompt == request.messages[0].text]
        solution = SOLUTIONS[task][0 if self.right else 1]
        if not isinstance(request.messages[-1], UserMessage):
            return as_reply(work(task, solution).answer)
        calls = [
            call("delete_file", path=path)
            if text is None
            else call("write_file", path=path, content=text)
            for path, text in solution[1].items()
        ]
        return as_reply(calls or call("list_files"))


class Always(Model):
    name = "chat judge"

    def __init__(self, outcome):
        self.outcome = outcome

    async def complete(self, request, on_text):
        return as_reply(weights(self.outcome))


class Flags:
    """A decision server that answers Noul questions."""

    def __init__(self, **probabilities):
        self.probabilities = probabilities

    async def post(self, body):
        asked = json.loads(body)["questions"]
        answers = {name: {"type": "noul", "noul": self.probabilities[name]} for name in asked}
        return json.dumps({"answers": answers})


def make_trial(home, tasks=("count-errors",), arms=("llm",), **options):
    judges = options.pop("judges", None) or [
        LlmJudge(Always(options.pop("llm", "supported"))),
        ScriptedDecisions(options.pop("jev", ["supported"])).judge(),
    ]
    services = Services(home, options.pop("model", None) or Solver(), judges)
    settings = Settings(reflection="off", **options.pop("settings", {}))
    return Trial(services, settings, [TASKS[name] for name in tasks], arms, **options)


async def finish(trial):
    async for _ in trial.runs():
        pass
    return TrialFile.read(trial.path)


async def only_run(home, **options):
    [record] = (await finish(make_trial(home, **options))).runs.values()
    return record
