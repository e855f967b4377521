"""What a run is doing at this moment. None of it is in the ledger."""

from dataclasses import dataclass, field
from time import monotonic

from engine.records import events


@dataclass
class Activity:
    """One step in progress: the lines written so far, or the last lines of a command."""

    kind: str = ""
    lines: list[str] = field(default_factory=list)
    tail: str = ""
    heard_at: float = field(default_factory=monotonic)


class Activities:
    """Follows every run of this process, so that one can be joined in the middle of a sentence."""

    def __init__(self) -> None:
        self._by_run: dict[str, Activity] = {}

    def of(self, run_id: str) -> Activity | None:
        return self._by_run.get(run_id)

    def take(self, news: events.Recorded | events.Progress) -> None:
        if isinstance(news, events.Recorded):
            if isinstance(news.event, events.ModelReplied | events.Observed | events.StatusChanged):
                self._by_run.pop(news.run_id, None)
            return
        activity = self._by_run.get(news.run_id)
        if activity is None or not activity.kind == news.activity == "writing":
            activity = self._by_run[news.run_id] = Activity(news.activity)
        activity.lines += news.lines
        activity.tail, activity.heard_at = news.tail, monotonic()
