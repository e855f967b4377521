"""The files in which a draft is kept. Reading them does not import the code for commands."""

import json
import os
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from engine.base.errors import Refused
from engine.base.files import storing, sync, write_private
from engine.records.commits import Commit
from engine.workspace.entries import Change, Entry

CHANGES = "changes.json"
CHOICES = "choices.json"
COMMIT = "commit.json"
COMMENTS = "comments.json"
INPUTS = "inputs.json"
SENT_BACK = "sent-back.json"
STAGE = "stage"
BYPRODUCTS = f"{STAGE}/byproducts.json"
RUNNING = f"{STAGE}/running"

MOST_SYNCED_SINGLY = 2000


def load_changes(store: Path) -> dict[str, Change]:
    return {
        path: Change(path, before and Entry(**before), after and Entry(**after))
        for path, before, after in read_json(store, CHANGES) or ()
    }


def save_changes(store: Path, changes: Iterable[Change]) -> None:
    write_json(store, CHANGES, [[change.path, change.before, change.after] for change in changes])


def load_commit(store: Path) -> Commit | None:
    """The commit that the agent has asked for."""
    stored = read_json(store, COMMIT)
    return Commit(**stored) if stored else None


def save_commit(store: Path, commit: Commit | None) -> None:
    write_json(store, COMMIT, commit)


def load_byproducts(store: Path) -> dict[str, int]:
    return dict(read_json(store, BYPRODUCTS) or ())


def save_byproducts(store: Path, byproducts: dict[str, int]) -> None:
    write_private(store / BYPRODUCTS, json.dumps([*byproducts.items()]).encode())


def sync_all(paths: Collection[Path]) -> None:
    """Wait until those of the paths that exist would survive a power cut."""
    if len(paths) > MOST_SYNCED_SINGLY:
        os.sync()
        return
    for path in paths:
        with suppress(FileNotFoundError, NotADirectoryError):
            sync(path)


def write_json(store: Path, name: str, value: object, *, durable: bool = False) -> None:
    with storing(store):
        write_private(store / name, json.dumps(value, default=vars).encode(), durable=durable)


def read_json(store: Path, name: str) -> Any:
    """None if there is no such file."""
    try:
        return json.loads((store / name).read_bytes())
    except FileNotFoundError:
        return None
    except ValueError:
        raise Refused(f"The draft in {store} is damaged. Redo or reject its run.") from None
