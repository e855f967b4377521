"""Tells which kind of transcript a saved file holds, and reads it."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from engine.base.files import explain
from engine.base.redaction import Redactor
from engine.base.text import as_utf8, byte_size, decode, shorten
from engine.ledger.rows import EVENT_TYPES, build
from engine.other_agents import chat
from engine.other_agents.agents import CLAUDE, CODEX, RowReader
from engine.other_agents.entries import Row
from engine.other_agents.records import Recorder, TurnRecord, record_of
from engine.other_agents.turns import MALFORMED, BadTranscript, last_turn, lines_backwards
from engine.records import events
from engine.records.cautions import Caution
from engine.records.runs import FileChange
from engine.workspace.draft import Draft

LARGEST_FILE = 500_000_000
ROWS_TO_TELL_BY = 200

_EVIDENCE = ("MessageReceived", "Briefed", "RulesFound", "ModelReplied", "Observed")


def read_saved(path: Path) -> tuple[str, Recorder]:
    """The agent's name, and what makes the record of the file's last turn."""
    data, sample = _contents(path), []
    with suppress(*MALFORMED):  # a bad line is reported below, if it is in the last turn
        for row, _ in islice(_rows_backwards(data), ROWS_TO_TELL_BY):
            sample += [row] if isinstance(row, dict) else []
    if any("timeline" in row for row in sample):
        if len(sample) > 1:
            raise BadTranscript("it has several runs. Save one with `ledger show ID --json`")
        return "saved run", partial(_record_of_our_own, sample[0])
    read_row: RowReader
    rule_files: Sequence[str]
    if any("role" in row for row in sample):
        name, read_row, rule_files = "saved chat", chat.read_row, ()
    elif any("payload" in row for row in sample):
        name, read_row, rule_files = CODEX.title, CODEX.read_row, CODEX.rule_files
    elif any("message" in row for row in sample):
        name, read_row, rule_files = CLAUDE.title, CLAUDE.read_row, CLAUDE.rule_files
    else:
        raise BadTranscript(
            "it is not from Claude Code, Codex or `ledger show ID --json`, and is no list of "
            "Chat Completions messages"
        )
    turn = last_turn(_rows_backwards(data), read_row)
    if not turn.answer:
        raise BadTranscript("its last turn does not end with an answer")
    return name, partial(record_of, turn, name, rule_files)


def _contents(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            data = b"" if path.stat().st_size > LARGEST_FILE else file.read(LARGEST_FILE)
    except OSError as error:
        raise BadTranscript(f"{path}: {explain(error)}") from None
    if not 0 < len(data) < LARGEST_FILE:
        raise BadTranscript(f"{path} is empty, or over {byte_size(LARGEST_FILE)}")
    return as_utf8(data)


def _rows_backwards(data: bytes) -> Iterator[tuple[Any, int]]:
    """From JSON lines, or from one JSON value, all of whose rows are at hand and cost nothing."""
    try:
        value = json.loads(decode(data))
    except (ValueError, RecursionError):
        return lines_backwards(data)
    if isinstance(value, dict):
        value = value.get("messages", [value])
    return ((row, 0) for row in reversed(value if isinstance(value, list) else []))


def _record_of_our_own(run: Row, folder: Draft, redact: Redactor) -> TurnRecord:
    """A run's JSON has its evidence, changes and cautions as the first judge saw them."""
    try:
        wanted = [item for item in run["timeline"] if item["kind"] in _EVIDENCE]
        timeline = [build(EVENT_TYPES[item["kind"]], redact.nested(item)) for item in wanted]
        changes = [
            build(FileChange, change | {"moved_from": change.get("from")})
            for change in redact.nested(run["changes"])
        ]
        cautions = [build(Caution, each) for each in redact.nested(run.get("cautions", []))]
    except MALFORMED as error:
        raise BadTranscript(f"the run is malformed ({shorten(str(error), 200)})") from None
    messages = [event.text for event in timeline if isinstance(event, events.MessageReceived)]
    replies = [event for event in timeline if isinstance(event, events.ModelReplied)]
    if not messages or not replies or replies[-1].calls:
        raise BadTranscript("the run does not end with an answer")
    observed = [
        events.Observed(replace(event.observation, images=()))  # their bytes are not in the file
        for event in timeline
        if isinstance(event, events.Observed)
    ]
    opening = [e for e in timeline if isinstance(e, events.Briefed | events.RulesFound)]
    return TurnRecord(messages, opening, observed, replies[-1].text, changes, cautions)
