import json
import re

from engine.learning import EpisodeResult, Task
from engine.learning.method import stamp
from engine.learning.record import EpisodeStep, write_record
from engine.records.model import Model, Reply
from engine.records.usage import Usage
from engine.scripted import call


def task(text, timestamp=999):
    return Task("task", "", stamp(text, timestamp))


def episode(timestamp, text, reward, answer="approve_case", **facts):
    """`answer` is a tool's name and, after a space, its reason."""
    name, _, reason = answer.partition(" ")
    arguments = {"case_id": f"C-{timestamp}"} | ({"reason": reason} if reason else {})
    steps = [
        EpisodeStep("tool", "get_case_details", {}, json.dumps(facts)),
        EpisodeStep("tool", name, arguments, "Done"),
        EpisodeStep("finish", "finish"),
    ]
    instruction = stamp(text, timestamp)
    record = write_record(instruction, steps, reward)
    return EpisodeResult(f"t{timestamp}", instruction, timestamp, reward, record)


def case_id(text):
    return re.search(r"CASE-\d+", text)[0]


def rows_in(path):
    return [json.loads(line) for line in path.read_text().splitlines()[1:]]


class Approver(Model):
    """Approves every case, and answers a call without tools with "Noted."."""

    name = "test:approver"

    def __init__(self):
        self.requests = []

    async def complete(self, request, on_text):
        self.requests.append(request)
        usage = Usage.of_call(100, 10)
        if not request.tools:
            return Reply("Noted.", usage=usage)
        approve = call("approve_case", case_id=case_id(request.messages[0].text))
        return Reply(
            calls=(approve if len(request.messages) == 1 else call("finish"),), usage=usage
        )

    @property
    def openings(self):
        return [r for r in self.requests if r.tools and len(r.messages) == 1]
