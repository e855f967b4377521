"""Before a verdict: decides which checks to run again, and turns their results into cautions."""

import asyncio
import posixpath
from collections.abc import Sequence

from engine.base.text import shorten
from engine.judging.check_results import (
    CheckResult,
    failure_caution,
    latest_results,
    read_results,
    worth_knowing,
)
from engine.judging.weakening import some_of
from engine.loop.active_run import ActiveRun
from engine.loop.calls import draft_version, is_shell_call
from engine.loop.reruns import rerun
from engine.loop.user_tests import find_user_tests, may_hold_tests
from engine.records.cautions import Caution
from engine.records.events import Observed

MOST_RERUNS = 4


async def check_cautions(active: ActiveRun) -> list[Caution]:
    """What the run's checks say about the draft as it now stands."""
    events = {event.observation.number: event for event in active.transcript.observed}
    results = _results(active)
    if not results:
        return []
    version = draft_version(active.draft)
    stale = [r for r in results if not _saw(version, r, events[r.observation])]
    doubtful = [r for r in worth_knowing(results) if r in stale or r.outcome == "unclear"]
    cautions, current = [], [r for r in results if r not in doubtful]
    for count, result in enumerate(reversed(doubtful)):
        if _was_scratch_work(active, result, events[result.observation]):
            continue
        if count < MOST_RERUNS:
            again = await rerun(active, result.check)
        else:
            again = CheckResult(result.check, 0, "not_run", f"the limit is {MOST_RERUNS} reruns")
        if again.outcome != "not_run":
            current.append(again)
            continue
        current.append(result)
        if result in stale:
            cautions.append(_stale_caution(result, again.line))
    current = latest_results(sorted(current, key=lambda result: result.observation))
    for result in current:
        if result.outcome == "failed":
            how = "" if result in results else " when geode-tui reran it offline on the final draft"
            cautions.append(failure_caution(result, how))
    return cautions + await _with_user_tests(active, results, current)


def _results(active: ActiveRun) -> list[CheckResult]:
    """The latest results of hooks and of the agent's checks, except on a copy elsewhere."""
    transcript = active.transcript
    observations = [e.observation for e in transcript.observed if is_shell_call(e.observation.tool)]
    observations += [seen for seen in transcript.round_observations if seen.source == "hook"]
    return latest_results(
        result
        for seen in observations
        for result in read_results(seen, str(active.draft.root))
        if not posixpath.isabs(result.check.folder)
    )


def _saw(version: str, result: CheckResult, event: Observed) -> bool:
    """Whether a check ran on this version of the draft."""
    if event.observation.source == "hook":
        return True  # hooks run before every verdict
    # With edits on both sides of it, the second may have undone the first.
    edited_since = result.edited_after and (event.draft_changed or result.edited_before)
    return event.draft_version == version and not edited_since


def _was_scratch_work(active: ActiveRun, result: CheckResult, event: Observed) -> bool:
    """Whether it ran only tests that the agent wrote for the moment, and has deleted."""
    draft = active.draft
    written = [path for path in event.observation.scripts if not posixpath.isabs(path)]
    gone = [path for path in written if path not in draft.changes and draft.kind(path) is None]
    return sum(map(result.check.names, gone)) == len(result.check.targets)


def _stale_caution(result: CheckResult, obstacle: str) -> Caution:
    return Caution(
        "stale_check",
        f"The draft changed after `{shorten(result.check.command, 200)}` last ran (observation "
        f"{result.observation}), and it could not be run again: {obstacle.rstrip('.')}.",
    )


async def _with_user_tests(
    active: ActiveRun, ran: Sequence[CheckResult], current: Sequence[CheckResult]
) -> list[Caution]:
    """Run the tests once more as the user wrote them, if the draft alters any."""
    candidates = [result.check for result in reversed(ran) if result.check.runner.kind == "tests"]
    if not candidates or not any(map(may_hold_tests, active.draft.changes)):
        return []
    tests = await asyncio.to_thread(find_user_tests, active.draft)
    if not tests.changed:
        return []
    check = max(
        candidates,
        key=lambda c: (sum(c.would_run(path) for path in tests.files), not c.filters),
    )
    result = await rerun(active, check, tests)
    command, files = shorten(check.command, 200), active.redact(some_of(tests.changed))
    if result.outcome == "not_run":
        text = (
            f"The draft changes {files}, and `{command}` could not be run with the user's own "
            f"versions: {result.line.rstrip('.')}."
        )
        return [Caution("stale_check", text)]
    fails_anyway = any(r.outcome == "failed" and check.covers(r.check) for r in current)
    if result.outcome != "failed" or fails_anyway:
        return []
    text = (
        f"`{command}` passes with the draft's changes to {files}, but fails with the user's own "
        f'versions (observation {result.observation}): "{result.line}"'
    )
    return [Caution("weakened_tests", text)]
