"""Turns another agent's turn into redacted events, changes and cautions, like those of a run."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from engine.base.errors import UsageError
from engine.base.redaction import Redactor
from engine.base.secrets.files import kind_of_file
from engine.base.text import listed, shorten
from engine.judging.check_results import (
    CheckResult,
    failure_caution,
    latest_results,
    read_results,
    worth_knowing,
)
from engine.judging.weakening import weakening_cautions
from engine.loop import prompts
from engine.loop.scripts import scripts_run_by
from engine.other_agents.files import TurnFiles
from engine.other_agents.turns import Call, Turn
from engine.records import events
from engine.records.cautions import Caution
from engine.records.observations import Observation
from engine.records.runs import FileChange
from engine.workspace.draft import Draft
from engine.workspace.rules import RuleFiles
from engine.workspace.secret_files import learn_secrets, redact_output

EARLIER_CHARACTERS = 60_000
"""How much of the earlier turns' calls is kept as evidence, the latest first."""

_LINE_NUMBER = re.compile(r"^ *\d+[\t→]", re.MULTILINE)
_NOT_THE_PROJECTS = re.compile(r"/(?:dev|tmp|private|var/folders)/|/.*/\.(?:claude|codex)/")


@dataclass(frozen=True)
class TurnRecord:
    """A turn as the ledger keeps it. All of it is redacted."""

    messages: Sequence[str]
    opening: Sequence[events.Event]
    """The briefing, and what is known of earlier turns."""
    observed: Sequence[events.Observed]
    answer: str
    changes: Sequence[FileChange]
    cautions: Sequence[Caution]


Recorder = Callable[[Draft, Redactor], TurnRecord]
"""Makes a turn's record, given the real workspace and the run's redactor."""


def record_of(
    turn: Turn, model: str, rule_files: Sequence[str], folder: Draft, redact: Redactor
) -> TurnRecord:
    """`folder` is the real workspace. Only its rules and its files of secrets are read."""
    earlier_calls = _latest_calls(turn.earlier)
    _learn_secrets([call for each in (*turn.earlier, turn) for call in each.calls], folder, redact)
    recalled = [
        events.Observed(replace(_observation(number, call, folder, redact), source="recall"))
        for number, call in enumerate(earlier_calls, 1)
    ]
    files = TurnFiles(turn.folder or str(folder.root))
    observed, results = [], []
    last_edits: dict[str, int] = {}
    for number, call in enumerate(turn.calls, len(recalled) + 1):
        seen = _observation(number, call, folder, redact)
        paths = [files.apply(edit) for edit in call.edits]
        if call.command:
            seen = replace(seen, scripts=scripts_run_by(call.command, files, redact))
            results += read_results(seen, files.root)
            paths += files.run(call.command) if call.result == "ok" else []
        last_edits |= {redact(path): number for path in paths if not _NOT_THE_PROJECTS.match(path)}
        observed.append(events.Observed(seen, redact(call.id)))
    changes = files.changes(redact)
    earlier_turns = tuple(
        (shorten(redact("\n".join(each.messages)), 2000), shorten(redact(each.answer), 3000))
        for each in turn.earlier
    )
    return TurnRecord(
        [redact(message) for message in turn.messages],
        [
            *_briefing(turn, model, rule_files, folder, redact),
            *recalled,
            events.TranscriptRead(earlier_turns),
        ],
        observed,
        redact(turn.answer),
        changes,
        [*_check_cautions(results, last_edits), *weakening_cautions(changes, "The turn")],
    )


def _latest_calls(turns: Sequence[Turn]) -> list[Call]:
    kept, room = [], EARLIER_CHARACTERS
    for call in reversed([call for turn in turns for call in turn.calls]):
        size = len(call.output) + len(str(call.arguments))
        if size <= room:
            kept.append(call)
            room -= size
    return kept[::-1]


def _learn_secrets(calls: Sequence[Call], folder: Draft, redact: Redactor) -> None:
    """A value from a file of secrets must be known before any text that repeats it is redacted."""
    learn_secrets(folder, redact)
    for call in calls:
        if kind_of_file(path := str(call.arguments.get("path", ""))).holds_secrets:
            shown = call.output if not call.edits and call.result == "ok" else ""
            redact.spans(_LINE_NUMBER.sub("", shown), path)
        for edit in call.edits:
            if kind_of_file(edit.path).holds_secrets:
                passages = (text for pair in edit.replacements for text in pair)
                for text in filter(None, [edit.before, edit.after, *passages]):
                    redact.spans(text, edit.path)


def _observation(number: int, call: Call, folder: Draft, redact: Redactor) -> Observation:
    if call.command:
        output = redact_output(call.output, call.command, folder, redact)
    else:
        output = redact(call.output)
    arguments = json.dumps(redact.nested(call.arguments), ensure_ascii=False)
    return Observation(number, redact(call.tool), arguments, output, call.result)


def _briefing(
    turn: Turn, model: str, rule_files: Sequence[str], folder: Draft, redact: Redactor
) -> Iterator[events.Event]:
    """The judge gets the rules that this agent reads, and no lessons, since it was told none."""
    try:
        rules = RuleFiles(folder, rule_files).at_the_start()
        texts, problems = rules.texts, rules.problems
    except UsageError as error:
        texts, problems = {}, [f"Rules were left out: {error}"]
    yield from (events.Noted(redact(problem)) for problem in problems)
    if turn.instructions:
        texts = {"the system message": turn.instructions}
    yield events.Briefed(
        redact(model),
        prompts.today(),
        redact(prompts.task_rules(texts)),
        rule_files=tuple(map(redact, texts)),
    )


def _check_cautions(
    results: Sequence[CheckResult], last_edits: dict[str, int]
) -> Iterator[Caution]:
    """`last_edits` has the observation at which each path last changed. Nothing is run again."""
    for result in worth_knowing(latest_results(results)):
        if result.outcome == "failed":
            yield failure_caution(result)
        if later := [path for path, number in last_edits.items() if number > result.observation]:
            yield Caution(
                "stale_check",
                f"{listed(later)} changed after `{shorten(result.check.command, 200)}` last ran "
                f"(observation {result.observation}).",
            )
