"""The last touches to a draft, before its changes are judged."""

from contextlib import suppress

from engine.base.errors import Conflict
from engine.workspace.caches import is_cache
from engine.workspace.draft import Draft
from engine.workspace.entries import file_hash, hash_of
from engine.workspace.likeness import with_moves_found
from engine.workspace.paths import name_of, parents


def wrap_up(draft: Draft) -> None:
    """Take ignored paths that were moved or deleted, and find moves made in several steps.

    This waits for the end, since an ignored folder is often deleted only to be made again.
    """
    for name in [*moved_byproducts(draft), *_deletions_to_take(draft)]:
        with suppress(Conflict):  # the user has changed it since, so it stays a byproduct
            draft.take(name)
    if draft.changes:
        draft.replace_changes(with_moves_found(draft).values())


def discarded_byproducts(draft: Draft) -> list[str]:
    """The byproducts that will not last, apart from caches."""
    taken = {*moved_byproducts(draft), *_deletions_to_take(draft)}
    return [n for n in sorted(draft.byproduct_times) if n not in taken and not is_cache(n)]


def moved_byproducts(draft: Draft) -> dict[str, str]:
    """Each byproduct that is a copy of something that the draft deletes, and that thing's path.

    A folder that is copied and then deleted leaves these, as when it is moved by way of `/tmp`.
    """
    names: dict[str, list[str]] = {}
    for name in draft.byproduct_times:
        if not is_cache(name):
            names.setdefault(name_of(name.rstrip("/")), []).append(name)
    # The hash of each deleted file, under any path at or above it that is named like a byproduct.
    namesakes: dict[str, dict[str, str]] = {}
    for path, change in draft.changes.items() if names else ():
        version = file_hash(change.before)
        if version and change.after is None and path not in draft.moved:
            for old in (*parents(path), path):
                if name_of(old) in names:
                    namesakes.setdefault(old, {})[path.removeprefix(old)] = version
    return {
        name: old
        for old, files in namesakes.items()
        for name in names[name_of(old)]
        if all(_has_written(draft, name.rstrip("/") + rest, files[rest]) for rest in files)
    }


def _has_written(draft: Draft, path: str, version: str) -> bool:
    is_own_file = draft.kind(path) == "file" and draft.is_own(path)
    return is_own_file and hash_of(draft.source(path)) == version


def _deletions_to_take(draft: Draft) -> list[str]:
    """None is taken beside other ignored work: `gzip a.log` must not become a bare deletion."""
    deleted = [name for name in draft.byproduct_times if draft.kind(name.rstrip("/")) is None]
    others = draft.byproduct_times.keys() - deleted
    return deleted if deleted and all(map(is_cache, others)) else []
