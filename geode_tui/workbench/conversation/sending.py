"""What Enter in the task box does, which depends on the run in view, and what quitting does."""

from collections.abc import Mapping
from pathlib import Path

from engine.base.text import count
from engine.records.runs import ACTIVE, CLOSED, STOPPED, Run, Status
from geode_tui.views import labels
from geode_tui.views.rows import literal
from geode_tui.workbench.context import Context


def is_unfinished(run: Run | None) -> bool:
    return run is not None and (run.status in ACTIVE or run.status is Status.WAITING)


def starts_a_run(run: Run | None) -> bool:
    """Whether a message, with this run in view, starts another."""
    return run is None or (run.status in CLOSED and not run.agent)


def prompt(run: Run | None, here: Path, attempts: int) -> tuple[str, str]:
    """The box's title and hint."""
    best_of = f", best of {attempts}" if attempts > 1 and starts_a_run(run) else ""
    if run is None:
        return f"New task{best_of}", "What should the agent do?   / commands   @ files"
    title, hint = _prompt_in_thread(run)
    elsewhere = "" if run.workspace == str(here) else f", in {labels.folder(run.workspace)}"
    return literal(title + best_of + elsewhere), hint


def _prompt_in_thread(run: Run) -> tuple[str, str]:
    if run.agent:
        return f"Another agent's turn ({run.agent})", "It cannot be continued here."
    if run.status in STOPPED:
        return "Resume", "Enter carries on with its draft. Add a note if you like."
    if is_unfinished(run):
        return "Add to the task", "The agent reads it before its next step."
    if run.not_done == "needs_input":
        return "Reply", "Answer the agent's question."
    if run.status is Status.HELD:
        return "Send it back", "What should change?"
    return "Follow up", "Say more.   / commands   @ files"


def queue_message(
    context: Context, run: Run | None, text: str, images: Mapping[str, bytes], attempts: int
) -> Run:
    """An empty message resumes a run that has stopped. Of several attempts, returns the first."""
    engine, options = context.engine, context.options
    if attempts > 1 and starts_a_run(run):
        after = run.id if run else None
        return engine.best_of.submit(
            text, context.workspace, attempts=attempts, images=images, options=options, after=after
        )[0]
    if run is None:
        return engine.submit(text, context.workspace, images=images, options=options)
    if not text.strip():
        return engine.resume(run.id, options=options)
    options = {} if is_unfinished(run) else options
    return engine.follow_up(run.id, text, images=images, options=options)


def cost_of_quitting(running: int, unsent: str) -> str:
    """What quitting now would do; empty if nothing is at stake."""
    stopping = (
        f"{count(running, 'task')} will stop. What has started keeps its draft, and can be resumed "
        "from its thread. What is still queued waits for a worker or your return."
    )
    notes = [stopping * bool(running), "The task box has unsent text." * bool(unsent.strip())]
    return "\n\n".join(filter(None, notes))
