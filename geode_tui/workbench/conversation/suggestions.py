"""What the task box offers as one types: commands after `/`, files after `@`, earlier tasks."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from heapq import nsmallest
from pathlib import Path
from unicodedata import normalize

MOST_SUGGESTIONS = 50


@dataclass(frozen=True)
class Suggestion:
    """One line of the list above the task box."""

    text: str
    remark: str = ""


def matching_commands(typed: str, commands: Sequence[Suggestion]) -> list[Suggestion]:
    """Those that start with it, then those that have it anywhere in their name."""
    word = typed.removeprefix("/").lower()
    starting = [each for each in commands if each.text.startswith(f"/{word}")]
    naming = [each for each in commands if word in each.text]
    return list(dict.fromkeys([*sorted(starting, key=lambda e: e.text != typed), *naming]))


def matching_tasks(typed: str, earlier: Sequence[str]) -> list[Suggestion]:
    words = typed.lower().split()
    found = dict.fromkeys(task for task in earlier if all(word in task.lower() for word in words))
    return [Suggestion(task) for task in found][:MOST_SUGGESTIONS]


def matching_paths(typed: str, workspace: Path, known: Sequence[str]) -> list[Suggestion]:
    """What continues the typed path, then the known paths that have its letters in order."""
    paths = _continuations(typed, workspace)
    if typed and " " not in typed and not typed.endswith("/"):
        paths += _fuzzy_matches(typed.lower(), known)
    return [Suggestion(path) for path in dict.fromkeys(paths)][:MOST_SUGGESTIONS]


def _continuations(typed: str, workspace: Path) -> list[str]:
    folder, slash, start = typed.rpartition("/")
    place = workspace / os.path.expanduser(folder + slash)
    with suppress(OSError, ValueError), os.scandir(place) as entries:
        # macOS stores an accent apart from its letter, and a keyboard types the two as one.
        names = (normalize("NFC", entry.name) + "/" * entry.is_dir() for entry in entries)
        wanted = (name for name in names if name.startswith(start) and (start or name[0] != "."))
        return [folder + slash + name for name in sorted(wanted)]
    return []


def _fuzzy_matches(typed: str, known: Sequence[str]) -> list[str]:
    from rapidfuzz import process
    from rapidfuzz.distance import LCSseq

    def rank(path: str) -> tuple[bool, bool, bool, int, int]:
        whole = path.lower()
        name = whole.rstrip("/").rpartition("/")[2]
        missed = len(typed) - LCSseq.similarity(typed, name)
        return not name.startswith(typed), typed not in name, typed not in whole, missed, len(path)

    found = process.extract(
        typed,
        known,
        scorer=LCSseq.similarity,
        processor=str.lower,
        score_cutoff=len(typed),
        limit=None,
    )
    paths = [path for path, _, _ in found]
    exact = [path for path in paths if typed in path.lower()]
    return nsmallest(MOST_SUGGESTIONS, [*exact[:2000], *paths[:500]], key=rank)
