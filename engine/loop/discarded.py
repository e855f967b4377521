"""The cautions about what commands did outside the workspace's files, which will not last."""

from engine.loop.active_run import ActiveRun
from engine.records.cautions import Caution
from engine.workspace.store import STAGE


def outside_the_draft(active: ActiveRun) -> list[Caution]:
    if not (active.draft.store / STAGE).exists():
        return []
    from engine.workspace import leftovers
    from engine.workspace.sandbox import repository_guard
    from engine.workspace.stage import dates

    transcript = active.transcript
    commands = [
        seen.arguments.replace("\\n", " ")
        for seen in transcript.observations
        if seen.run_id == active.run.id and seen.source in ("tool", "effect")
    ]
    told = [*transcript.user_texts, transcript.candidate or ""]
    found = leftovers.cautions_about(active.draft, commands, told)
    found += repository_guard.cautions_about(active.draft)
    found += dates.cautions_about(active.draft)
    return [Caution(caution.kind, active.redact(caution.text)) for caution in found]
