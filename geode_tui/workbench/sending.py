"""What Enter in the task box does, which depends on the run in view, and what quitting does."""

from pathlib import Path

from engine.base.text import count
from engine.records.runs import ACTIVE, STOPPED, Run, Status
from geode_tui.views import labels
from geode_tui.views.rows import literal
from geode_tui.workbench.context import Context


def is_unfinished(run: Run | None) -> bool:
    return run is not None and (run.status in ACTIVE or run.status is Status.WAITING)


def prompt(run: Run | None, here: Path, new_key: str) -> tuple[str, str]:
    """The box's title and hint."""
    if run is None:
        return "Task", "What should the agent do? @ names a file"
    title, hint = _prompt_in_thread(run)
    elsewhere = "" if run.workspace == str(here) else f", in {labels.folder(run.workspace)}"
    return literal(title + elsewhere), f"{hint}; {new_key} starts a new task"


def _prompt_in_thread(run: Run) -> tuple[str, str]:
    if run.status in STOPPED:
        return f"Resume {run.id}", "With a note, or none"
    if run.status is Status.HELD:
        return f"Send {run.id} back", "A note for the agent"
    if is_unfinished(run):
        return f"Add to {run.id}", "Queued for its next round"
    if run.not_done == "needs_input":
        return f"Reply to {run.id}", "Answer the agent's question"
    return f"Follow up on {run.id}", "Say more"


def queue_message(context: Context, text: str, run: Run | None) -> Run:
    """An empty message resumes a run that has stopped."""
    engine, options = context.engine, context.options
    if run is None:
        return engine.submit(text, context.workspace, options=options)
    if not text.strip():
        return engine.resume(run.id, options=options)
    return engine.follow_up(run.id, text, options={} if is_unfinished(run) else options)


def cost_of_quitting(running: int, unsent: str) -> str:
    """What quitting now would do; empty if nothing is at stake."""
    stopping = (
        f"{count(running, 'run')} will stop. What has started keeps its draft, and can be resumed "
        "from the ledger. What is still queued waits for a worker or your return."
    )
    notes = [stopping * bool(running), "The task box has unsent text." * bool(unsent.strip())]
    return "\n\n".join(filter(None, notes))
