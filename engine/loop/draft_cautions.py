"""Cautions about the draft itself: work that will not last, and inputs that have changed."""

from engine.base.text import listed
from engine.judging.check_results import read_results
from engine.loop.active_run import ActiveRun
from engine.loop.policy import worth_keeping
from engine.records.cautions import Caution
from engine.tools.command_effects import WILL_NOT_LAST
from engine.workspace.caches import is_cache
from engine.workspace.inputs import Inputs


def inputs_of(active: ActiveRun) -> Inputs:
    return Inputs.of(active.draft, active.transcript.versions_read, active.branch)


def draft_cautions(active: ActiveRun) -> list[Caution]:
    cautions = inputs_of(active).cautions(active.draft.root, active.redact)
    names = [active.redact(name) for name in active.draft.byproducts() if not is_cache(name)]
    if lost := [name for name in names if worth_keeping([name]) or not _is_for_tests(active, name)]:
        text = (
            f"What commands did in {listed(lost)} will not last, because that is ignored. "
            "Only what is listed among the changes is applied."
        )
        cautions.append(Caution("discarded_work", text))
    return cautions


def _is_for_tests(active: ActiveRun, name: str) -> bool:
    """Whether an environment or a build folder was made only on the way to running checks."""
    made_by_check, built = False, False
    for event in active.transcript.observed:
        seen = event.observation
        kinds = {result.check.runner.kind for result in read_results(seen)}
        built |= "build" in kinds
        made_by_check |= bool(kinds) and name in seen.output.partition(WILL_NOT_LAST)[2]
    return made_by_check and not built
