"""Gathers the cautions about a candidate answer, before it is judged."""

from collections.abc import Sequence

from engine.judging.weakening import weakening_cautions
from engine.loop.active_run import ActiveRun
from engine.loop.checking import check_cautions
from engine.loop.discarded import outside_the_draft
from engine.loop.draft_cautions import draft_cautions
from engine.records.cautions import Caution
from engine.records.runs import FileChange


async def find_cautions(active: ActiveRun, changes: Sequence[FileChange]) -> list[Caution]:
    """This is called again when a run resumes, so it must give the same result twice."""
    return [
        *await check_cautions(active),
        *weakening_cautions(changes),
        *draft_cautions(active),
        *outside_the_draft(active),
    ]
