"""A reviewer's edit of a held answer. Choices about its files are kept with the draft."""

from dataclasses import dataclass

from engine.records.runs import Run, Status


@dataclass
class Amendments:
    """A reviewer's changes to one version of a held run. Approving delivers it with them."""

    text: str | None = None
    unfinished_text: str | None = None


class AmendmentStore:
    """Keeps amendments as long as the held text lasts, wherever the reviewer goes meanwhile."""

    def __init__(self) -> None:
        self._by_version: dict[tuple[str, int], Amendments] = {}

    def of(self, run: Run) -> Amendments:
        if run.status is not Status.HELD:
            return Amendments()
        version = run.id, run.verdict.attempt if run.verdict else 0
        return self._by_version.setdefault(version, Amendments())
