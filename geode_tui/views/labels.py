"""Short words for states and figures. Each has a sign, so colour is never the only cue."""

from __future__ import annotations

import json
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

from engine.base.text import shorten
from engine.records.runs import Run, RunSummary, Status
from engine.records.usage import Usage
from engine.records.verdicts import NOT_DONE_LABELS, REPAIR_CHECKS, Verdict
from geode_tui.views.rows import Span

if TYPE_CHECKING:  # the workbench's first frame needs this module, and cannot wait for these
    from engine.records.events import Event
    from engine.records.observations import CallResult, Observation
    from engine.tools.traits import Traits

STATUSES = {
    "queued": ("…", "dim"),
    "running": ("▶", "accent"),
    "waiting": ("?", "warn"),
    "held": ("◆", "warn"),
    "delivered": ("✓", "good"),
    "rejected": ("✗", "dim"),
    "undone": ("↶", "dim"),
    "failed": ("!", "bad"),
    "cancelled": ("■", "dim"),
    "interrupted": ("!", "warn"),
}
OUTCOMES = {
    "supported": ("✓", "supported", "good"),
    "contradicted": ("✗", "contradicted", "bad"),
    "insufficient_evidence": ("?", "insufficient", "warn"),
    "verification_error": ("!", "judge error", "bad"),
}
MARKS = {
    "contradicted": ("✗", "contradicted", "bad"),
    "unshown": ("?", "not shown", "warn"),
    "shown": ("✓", "shown", "good"),
}
SELF_EXPLAINING_ARGUMENTS = ("path", "url", "query", "expression", "source", "destination")
"""A label shows these without their names."""


def status(name: str, width: int = 0) -> Span:
    sign, role = STATUSES[name]
    return f"{sign} {name}".ljust(width), role


def run_status(run: Run | RunSummary, width: int = 0) -> Span:
    """Another agent's turn rests as `interrupted` while it is sent back, and `failed` if unread."""
    if run.agent and run.status is Status.FAILED:
        return "! not judged".ljust(width), "bad"
    judged = run.outcome if isinstance(run, RunSummary) else run.verdict and run.verdict.outcome
    if run.agent and run.status is Status.INTERRUPTED and judged in REPAIR_CHECKS:
        return "↩ sent back".ljust(width), "warn"
    return status(run.status, width)


def agent(run: Run | RunSummary) -> Span:
    """Empty for our own."""
    return run.agent and f"[{run.agent}] ", "accent"


def outcome(name: str | None, width: int = 0) -> Span:
    sign, word, role = OUTCOMES.get(name or "", (" ", "", ""))
    return f"{sign} {word}".ljust(width), role


def listed_outcome(run: RunSummary, width: int) -> Span:
    if run.not_done:
        return {"blocked": "■ not done", "needs_input": "? needs input"}[run.not_done].ljust(
            width
        ), "warn"
    return outcome(run.outcome, width)


def verdict(judged: Verdict) -> Span:
    """Its outcome, with a tie and an answer that is not done named as such."""
    if judged.is_undecided:
        return "? undecided", "warn"
    if judged.not_done:
        return f"✓ supported · {NOT_DONE_LABELS[judged.not_done].lower()}", "warn"
    return outcome(judged.outcome)


def dollars(usage: Usage) -> str:
    if usage.cost is None:
        return f"over {_amount(usage.known_cost)}" if usage.known_cost else "cost unknown"
    return _amount(usage.cost)


def _amount(cost: float) -> str:
    if cost and cost < 0.0001:
        return "<$0.0001"
    return f"${cost:.4f}" if 0 < cost < 0.1 else f"${cost:.2f}"


def duration(seconds: float) -> str:
    return f"{seconds:.1f} s" if seconds < 100 else f"{seconds / 60:.0f} min"


def elapsed(since: float) -> str:
    """The time since a moment on the ledger's clock, in whole seconds or minutes."""
    from engine.ledger import ledger

    seconds = max(ledger.now() - since, 0)
    return f"{seconds:.0f} s" if seconds < 100 else f"{seconds / 60:.0f} min"


def moment(at: float) -> str:
    return f"{datetime.fromtimestamp(at):%b %d %H:%M}"


def folder(path: str | Path) -> str:
    path = Path(path)
    return f"~/{path.relative_to(Path.home())}" if Path.home() in path.parents else str(path)


def model(name: str | None) -> str:
    """A model's name without its provider or folder."""
    return (name.partition(":")[2].rpartition("/")[2] or name) if name else "no model"


def call(tool: str, arguments: str) -> str:
    """A call as a person would say it: the command, the path or the URL."""
    return _label(tool, arguments, _traits_by_name(tool))


def observed_call(seen: Observation) -> str:
    """The label of the call that gave an observation."""
    return _label(seen.tool, seen.arguments, traits_of(seen))


def result(seen: Observation) -> CallResult:
    """A check that failed is a failure, even if a pipe gave its command line the exit code 0."""
    if seen.failed or traits_of(seen).activity != "command":
        return seen.result
    from engine.judging.check_results import read_results

    return "failed" if any(each.exit_hidden for each in read_results(seen, "")) else "ok"


def traits_of(seen: Observation) -> Traits:
    """The traits of the tool behind a stored observation. Hooks and checks count as commands."""
    from engine.tools.traits import Traits

    return (
        Traits(activity="command")
        if seen.source in ("hook", "check")
        else _traits_by_name(seen.tool)
    )


def _traits_by_name(tool: str) -> Traits:
    # Imported late, so that a command which only lists runs does not load the tools.
    from engine.other_agents.entries import COMMAND_TOOLS
    from engine.tools.builtin import BUILTIN_TRAITS
    from engine.tools.traits import CAUTIOUS

    return BUILTIN_TRAITS.get("run_shell" if tool in COMMAND_TOOLS else tool, CAUTIOUS)


def _label(tool: str, arguments: str, traits: Traits) -> str:
    try:
        values = json.loads(arguments)
    except (ValueError, RecursionError):
        values = None
    if not isinstance(values, dict):
        return shorten(f"{tool} {arguments}", 300)
    if traits.activity == "command" and "command" in values:
        return shorten(f"$ {values['command']}", 300)
    shown = (
        str(value) if name in SELF_EXPLAINING_ARGUMENTS else f"{name}={shorten(str(value), 60)}"
        for name, value in values.items()
        if traits.label_arguments is None or name in traits.label_arguments
    )
    return shorten(" ".join([tool, *shown]), 300)


def rule_files(event: Event) -> tuple[str, ...]:
    """The files of task rules that an event gave to the agent and the judge."""
    from engine.records.events import Briefed, RulesFound

    if isinstance(event, RulesFound):
        return (event.file,)
    if isinstance(event, Briefed) and event.rules:
        return event.rule_files or ("AGENTS.md",)  # the first version read no other, and named none
    return ()
