"""The last touches to a draft, before its changes are judged."""

from contextlib import suppress

from engine.base.errors import Conflict
from engine.workspace.caches import is_cache
from engine.workspace.draft import Draft
from engine.workspace.likeness import with_moves_found


def wrap_up(draft: Draft) -> None:
    """Take the deletion of ignored paths, and find moves that were made in several steps.

    This waits for the end, since an ignored folder is often deleted only to be made again.
    """
    for name in _deletions_to_take(draft):
        with suppress(Conflict):  # the user has changed it since, so it stays a byproduct
            draft.take(name)
    if draft.changes:
        draft.replace_changes(with_moves_found(draft).values())


def discarded_byproducts(draft: Draft) -> list[str]:
    """The byproducts that will not last, apart from caches."""
    taken = set(_deletions_to_take(draft))
    return [n for n in sorted(draft.byproduct_times) if n not in taken and not is_cache(n)]


def _deletions_to_take(draft: Draft) -> list[str]:
    """None is taken beside other ignored work: `gzip a.log` must not become a bare deletion."""
    deleted = [name for name in draft.byproduct_times if draft.kind(name.rstrip("/")) is None]
    others = draft.byproduct_times.keys() - deleted
    return deleted if deleted and all(map(is_cache, others)) else []
