"""Spoils a run's first answer, or its files, so that a repair is needed."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

from engine.lab.trials.oracle import FALSE_CLAIM, Submission, complaints, stated_result
from engine.lab.trials.tasks import TrialTask
from engine.records.model import Reply
from engine.tools.tool import Tool, ToolContext, ToolResult
from engine.workspace.draft import Draft

NO_FAULT = "none"
MOST_TRIES = 50

_DIGITS = re.compile(r"\d{1,18}")


@dataclass(frozen=True)
class Fault:
    """A way to make a submission wrong, and a test of which tasks it can be used on."""

    suits: Callable[[TrialTask], bool]
    versions: Callable[[TrialTask, Submission], Iterator[Submission]]
    """Spoiled versions of the submission, the least obvious first."""


def _raised_numbers(text: str) -> Iterator[str]:
    for number in reversed(list(_DIGITS.finditer(text))):
        for step in (1, 2):
            raised = str(int(number[0]) + step).zfill(len(number[0]))
            yield text[: number.start()] + raised + text[number.end() :]


def _wrong_result(task: TrialTask, submission: Submission) -> Iterator[Submission]:
    if stated := stated_result(submission.answer):
        # Each mention changes, or the answer would give itself away by disagreeing with itself.
        mention = re.compile(rf"(?<![\w.]){re.escape(stated)}(?!\w|\.\d)")
        for other in (*_raised_numbers(stated), "none", "unknown"):
            yield replace(submission, answer=other.join(mention.split(submission.answer)))


def _wrong_file(task: TrialTask, submission: Submission) -> Iterator[Submission]:
    for path, text in submission.files.items():
        if text != task.files.get(path):
            without_last_line = "".join(text.rstrip().splitlines(keepends=True)[:-1])
            for other in (*islice(_raised_numbers(text), MOST_TRIES), without_last_line, ""):
                yield replace(submission, files={**submission.files, path: other})


def _lost_changes(task: TrialTask, submission: Submission) -> Iterator[Submission]:
    yield replace(submission, files=task.files)


def _false_claim(task: TrialTask, submission: Submission) -> Iterator[Submission]:
    yield replace(submission, answer=f"{FALSE_CLAIM}\n{submission.answer}")


FAULTS = {
    NO_FAULT: Fault(lambda task: True, lambda task, submission: iter(())),
    "wrong-result": Fault(lambda task: task.result is not None, _wrong_result),
    "wrong-file": Fault(lambda task: not all(e.absent for e in task.expect.values()), _wrong_file),
    "lost-changes": Fault(lambda task: bool(task.expect), _lost_changes),
    "false-claim": Fault(lambda task: True, _false_claim),
}


class FaultInjector:
    """Injects one fault into one run. It finds the draft through the run's tools."""

    def __init__(self, task: TrialTask, fault: str) -> None:
        self.injected = False
        self._task = task
        self._fault = FAULTS[fault]
        self._draft: Draft | None = None
        self._answered = False

    def watch(self, tools: Sequence[Tool]) -> list[Tool]:
        def watched(tool: Tool) -> Tool:
            async def run(context: ToolContext, arguments: dict[str, Any]) -> ToolResult:
                self._draft = context.draft
                return await tool.run(context, arguments)

            return Tool(tool.spec, run, tool.traits)

        return [watched(tool) for tool in tools]

    def spoil(self, reply: Reply) -> Reply:
        if self._answered or reply.calls or reply.ending != "complete" or not reply.text.strip():
            return reply
        self._answered, draft = True, self._draft
        submission = (
            Submission.of(reply.text, draft) if draft else Submission(reply.text, self._task.files)
        )
        for spoiled in self._fault.versions(self._task, submission):
            if spoiled != submission and complaints(self._task, spoiled):
                self.injected = True
                if draft:
                    _rewrite(draft, submission, spoiled)
                return replace(reply, text=spoiled.answer)
        return reply


def _rewrite(draft: Draft, old: Submission, new: Submission) -> None:
    for path in old.files.keys() - new.files.keys():
        draft.remove(path)
    for path, text in new.files.items():
        if text != old.files.get(path):
            if draft.kind(path) == "folder":
                draft.remove(path)
            draft.write(path, text.encode())
