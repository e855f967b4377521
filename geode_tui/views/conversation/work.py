"""The agent's tool calls, each kind in the form that tells most in the fewest lines."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from rich.cells import cell_len

from engine.base.text import count, shorten, without_line_numbers
from engine.judging.check_results import read_results
from engine.records.observations import Observation, Replacements
from geode_tui.views import labels
from geode_tui.views.conversation import hunks
from geode_tui.views.rows import Detail, Row, Span, by_line, highlighted, row
from geode_tui.views.syntax import syntax_highlights
from geode_tui.views.timeline import observation_detail

BULLET: Span = ("· ", "dim")
FOLDED_LINES = 6
OPEN_LINES = 40

_COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
_ENDING = re.compile(r"\[(Exit code \d+|Timed out after .*)\]")
_VERBS = {
    "read_file": "Read",
    "list_files": "List",
    "search_files": "Search for",
    "edit_file": "Edit",
    "write_file": "Write",
    "move_file": "Move",
    "delete_file": "Delete",
    "fetch_url": "Fetch",
    "web_search": "Search the web for",
}
_WHO_RAN_IT = {"check": "Checked again: ", "hook": "Your check: "}
_WHAT_WAS_GIVEN = {"review": "The agent was told what you left out or changed"}


def spoken(tool: str, arguments: str) -> str:
    """A call's label, with a verb in place of the name of one of our own tools."""
    label = labels.call(tool, arguments)
    return _VERBS[tool] + label.removeprefix(tool) if tool in _VERBS else label


def reading_rows(calls: Sequence[Observation], is_open: bool) -> list[Row]:
    """Reads and searches that followed one another, as one line."""

    def each_call() -> list[Row]:
        return [line for seen in calls for line in other_rows(seen, is_open=False)]

    if is_open:
        return each_call()
    read = list(dict.fromkeys(_subject(seen) for seen in calls if _deed(seen) == "read"))
    parts = []
    if read:
        is_web = any(seen.source == "page" for seen in calls)
        many = count(len(read), "source" if is_web else "file")
        parts.append(f"read {' and '.join(read) if len(read) <= 2 else many}")
    for deed in ("listed", "searched for"):
        subjects = list(dict.fromkeys(_subject(seen) for seen in calls if _deed(seen) == deed))
        more = f" and {len(subjects) - 2} more" if len(subjects) > 2 else ""
        parts += [f"{deed} {', '.join(subjects[:2])}{more}"] if subjects else []
    text = ", ".join(parts)
    opens = observation_detail(calls[0]) if len(calls) == 1 else Detail("What it read", each_call)
    return [row(BULLET, (text[0].upper() + text[1:], "dim"), clip=True, opens=opens)]


def edit_rows(seen: Observation, replacements: Replacements | None, is_open: bool) -> list[Row]:
    """An edit with its first hunk, a written file with its first lines, or a move or deletion."""
    values, opens = _arguments(seen), observation_detail(seen)
    path, most = str(values.get("path", "")), OPEN_LINES if is_open else FOLDED_LINES
    title: list[str | Span]
    if isinstance(values.get("old"), str) and isinstance(values.get("new"), str):
        changed = hunks.changed_lines(values["old"], values["new"])
        added, removed = (sum(line.sign == sign for line in changed) for sign in "+-")
        places = (_places(replacements, bool(values.get("replace_all"))), "dim")
        title = [("Edited ", "dim"), path, *line_counts(added, removed), places]
        shown = (changed if is_open else hunks.first_hunk(changed, FOLDED_LINES))[:most]
        body = hunks.hunk_rows(shown, replacements.first_line if replacements else None)
        hidden = sum(line.has_text for line in changed) - sum(line.has_text for line in shown)
    elif isinstance(values.get("content"), str):
        lines = values["content"].removesuffix("\n").split("\n")
        title = [("Wrote ", "dim"), path, (f"  {count(len(lines), 'line')}", "dim")]
        start = "\n".join(lines[: most if is_open else most // 2]).rstrip()
        body = _code_rows(start, path)
        hidden = len(lines) - len(body)
    else:
        return [row(BULLET, (shorten(seen.output, 300), "dim"), clip=True, opens=opens)]
    if hidden:
        body.append(row((f"    … {count(hidden, 'more line')}", "dim")))
    return [replace(each, clip=True, opens=opens) for each in (row(BULLET, *title), *body)]


def _places(replacements: Replacements | None, replace_all: bool) -> str:
    if replacements is None:  # a user's own tool, or an older record
        return "  wherever it occurs" if replace_all else ""
    return f"  in each of {replacements.count:,} places" if replacements.count > 1 else ""


def line_counts(added: int, removed: int) -> list[Span]:
    return [(f" +{added}" if added else "", "good"), (f" −{removed}" if removed else "", "bad")]


def command_rows(seen: Observation, seconds: float, width: int, is_open: bool) -> list[Row]:
    """A command with the line of its output that says how it went."""
    lines, opens = _output_lines(seen.output), observation_detail(seen)
    ending = _ENDING.fullmatch(lines[-1]) if lines else None
    lines = lines[:-1] if ending else lines
    if not is_open:  # these notes are advice for the agent
        lines = [line for line in lines if not line.startswith("[Sandbox: ")]
    results = read_results(seen)
    has_failed = seen.failed or any(result.outcome == "failed" for result in results)
    telling = next((result.line for result in reversed(results) if result.line), "")
    look = "bad" if has_failed else "good" if telling else "dim"
    if not telling and not has_failed and len(lines) == 1:
        telling = lines[0]
    tail = [] if telling else lines[-3:]
    if has_failed and not telling:
        telling = ending[1].lower() if ending and seen.failed else "failed"
    title = row(
        ("✗ ", "bad") if has_failed else BULLET,
        (_who_ran_it(seen), "dim"),
        labels.observed_call(seen),
        ("  outside the draft" if seen.source == "effect" else "", "warn"),
    )
    time = f" · {labels.duration(seconds)}" if seconds >= 1 else ""
    outcome = row((telling.strip("= "), look), (time if telling else time[3:], "dim"))
    gap = width - cell_len(title.text) - cell_len(outcome.text)
    if gap >= 2 or not outcome.text:
        rows = [row(*title.spans, " " * min(max(gap, 0), 2), *outcome.spans)]
    else:
        rows = [title, row("    ", *outcome.spans)]
    shown = lines[-OPEN_LINES:] if is_open else tail
    if shown and len(shown) < len(lines):
        rows.append(row((f"    … {count(len(lines) - len(shown), 'earlier line')}", "dim")))
    return [replace(each, clip=True, opens=opens) for each in (*rows, *output_rows(shown))]


def _who_ran_it(seen: Observation) -> str:
    if seen.source == "check" and "with_the_users_versions_of" in _arguments(seen):
        return "With your own tests: "
    return _WHO_RAN_IT.get(seen.source, "")


def other_rows(seen: Observation, is_open: bool) -> list[Row]:
    """Any call, with the start of its result. A failure says why."""
    opens, lines = (
        observation_detail(seen),
        _output_lines(without_line_numbers(seen.output[:20_000])),
    )
    if seen.source == "input":
        what = lines[0] if seen.images else _WHAT_WAS_GIVEN.get(seen.tool, "Piped input")
        return [row(BULLET, (what, "dim"), clip=True, opens=opens)]
    title = row(
        ("✗ ", "bad") if seen.failed else BULLET,
        spoken(seen.tool, seen.arguments),
        ("  outside the draft" if seen.source == "effect" else "", "warn"),
    )
    shown = output_rows(lines[: OPEN_LINES if is_open else 2])
    return [replace(each, clip=True, opens=opens) for each in (title, *shown)]


def output_rows(lines: Sequence[str]) -> list[Row]:
    return [
        row(("  │ ", "faint edge"), (_COLOUR.sub("", line)[:400], "dim"), clip=True)
        for line in lines
    ]


def _output_lines(output: str) -> list[str]:
    """Of a progress bar, which redraws its line, only the last state is kept."""
    lines = (line.rstrip().rpartition("\r")[2] for line in output.split("\n"))
    return [_COLOUR.sub("", line) for line in lines if line]


def _arguments(seen: Observation) -> dict[str, Any]:
    try:
        values = json.loads(seen.arguments)
    except (ValueError, RecursionError):
        return {}
    return values if isinstance(values, dict) else {}


def _deed(seen: Observation) -> str:
    if labels.traits_of(seen).activity == "read":
        return "read"
    return "listed" if seen.tool == "list_files" else "searched for"


def _subject(seen: Observation) -> str:
    values = _arguments(seen)
    if _deed(seen) == "searched for":
        return f'"{shorten(str(values.get("query")), 40)}"'
    subject = str(values.get("path") or values.get("url") or ".")
    if subject == ".":
        return "an earlier result" if _deed(seen) == "read" else "the folder"
    return shorten(subject, 60)


def _code_rows(code: str, path: str) -> list[Row]:
    return [
        row(("  │ ", "faint edge"), *highlighted(line, colours))
        for line, colours in by_line(code, syntax_highlights(code, path.rpartition(".")[2]))
    ]
