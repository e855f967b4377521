"""The verdict on the run in view."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from geode_tui.views.rows import BLANK, row
from geode_tui.views.verdicts import latest_by_judge, reflection_rows, verdict_rows
from geode_tui.workbench.widgets.document import Document

if TYPE_CHECKING:
    from engine.records.verdicts import Verdict

MOST_REFLECTIONS = 200
EMPTY = "No verdict yet. Each answer is checked against what the tools showed."


class VerdictPane(Document):
    BORDER_TITLE = "Verdict"

    _verdicts: "Sequence[Verdict]" = ()

    def show_verdicts(self, verdicts: "Sequence[Verdict]") -> None:
        if verdicts is not self._verdicts:
            self._verdicts = verdicts
            self._draw()

    def on_resize(self) -> None:
        self._draw()

    def _draw(self) -> None:
        latest = latest_by_judge(self._verdicts)
        rows = verdict_rows(latest, self.scrollable_content_region.width)
        findings = reflection_rows(self._verdicts[-MOST_REFLECTIONS:])
        check = self._verdicts[-1].next_check if self._verdicts else ""
        next_check = [row(("Next check  ", "title"), check)] if check else []
        if rows:
            sections = [rows, next_check, findings]
        else:
            sections = [findings, next_check] if findings else [[row((EMPTY, "dim"))]]
        self.show([part for section in sections if section for part in (BLANK, *section)][1:])
