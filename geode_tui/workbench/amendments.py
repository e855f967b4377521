"""What a reviewer has done to a held run, short of deciding it."""

from dataclasses import dataclass, field

from engine.records.runs import Run, Status


@dataclass
class Amendments:
    """A reviewer's changes to one version of a held run. Approving delivers it with them."""

    left_out: set[str] = field(default_factory=set)
    text: str | None = None
    unfinished_text: str | None = None
    obstacle: str = ""


class AmendmentStore:
    """Keeps amendments as long as the held text lasts, wherever the reviewer goes meanwhile."""

    def __init__(self) -> None:
        self._by_version: dict[tuple[str, int], Amendments] = {}

    def of(self, run: Run) -> Amendments:
        if run.status is not Status.HELD:
            return Amendments()
        version = run.id, run.verdict.attempt if run.verdict else 0
        return self._by_version.setdefault(version, Amendments())
