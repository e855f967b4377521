"""The files in which a draft is kept. Reading them does not import the code for commands."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from engine.base.errors import Refused
from engine.base.files import storing, write_private
from engine.workspace.entries import Change, Entry

CHANGES = "changes.json"
STAGE = "stage"
BYPRODUCTS = f"{STAGE}/byproducts.json"
RUNNING = f"{STAGE}/running"


def load_changes(store: Path) -> dict[str, Change]:
    return {
        path: Change(path, before and Entry(**before), after and Entry(**after))
        for path, before, after in _rows(store, CHANGES)
    }


def save_changes(store: Path, changes: Iterable[Change]) -> None:
    rows = [[change.path, change.before, change.after] for change in changes]
    with storing(store):
        write_private(store / CHANGES, json.dumps(rows, default=vars).encode())


def load_byproducts(store: Path) -> dict[str, int]:
    return dict(_rows(store, BYPRODUCTS))


def save_byproducts(store: Path, byproducts: dict[str, int]) -> None:
    write_private(store / BYPRODUCTS, json.dumps([*byproducts.items()]).encode())


def _rows(store: Path, name: str) -> list[Any]:
    try:
        return list(json.loads((store / name).read_bytes()))
    except FileNotFoundError:
        return []
    except ValueError:
        raise Refused(f"The draft in {store} is damaged. Redo or reject its run.") from None
