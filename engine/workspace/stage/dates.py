"""Dates that commands gave to the user's files. A draft holds none, so they are lost."""

from collections.abc import Iterable

from engine.base.text import listed
from engine.records.cautions import Caution
from engine.workspace.draft import Draft
from engine.workspace.store import STAGE, read_json, write_json

REDATED = f"{STAGE}/redated.json"


def report(draft: Draft, paths: Iterable[str]) -> None:
    """Tell the agent now, and keep the paths for a caution."""
    if paths := sorted(paths):
        write_json(draft.store, REDATED, sorted({*_redated(draft), *paths}))
        draft.notices.append(
            f"A draft holds no dates, so those set on {listed(paths)} will not last. "
            "Tell the user what to run after approval."
        )


def cautions_about(draft: Draft) -> list[Caution]:
    paths = [path for path in _redated(draft) if draft.kind(path) == "file"]
    text = f"A command set the date of {listed(paths)}. Approval does not apply dates."
    return [Caution("discarded_work", text)] if paths else []


def _redated(draft: Draft) -> list[str]:
    return list(read_json(draft.store, REDATED) or ())
