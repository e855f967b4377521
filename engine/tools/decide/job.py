"""Deciding about a table: what is sent of each row, and which rows get a second opinion."""

import csv
import io
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from engine.base.errors import UsageError
from engine.base.home import Home
from engine.base.redaction import MARKER, Redactor
from engine.base.secrets.tables import secrets_in_table
from engine.config.settings import Settings
from engine.judging.batch import Batch
from engine.judging.judge import Judge, JudgedState
from engine.tools.decide.question import RowQuestion
from engine.tools.decide.results import DOUBTFUL_BELOW, RowResult, earlier_details
from engine.tools.decide.tables import InputRow, Table

OpenJudge = Callable[[Settings], Judge]
RunBatch = Callable[[Batch], Awaitable[None]]
"""Gets whatever consent the batch's estimate needs, and then runs it."""


def journal_folder(home: Home) -> Path:
    return home.data_dir / "decide"


def judges_in_turn(open_judge: OpenJudge, settings: Settings, *, recheck: bool) -> list[Judge]:
    """The judge in effect and, with `recheck`, the LLM judge after it."""
    first = open_judge(settings)
    if not recheck:
        return [first]
    second = open_judge(settings.changed(judgment_engine="llm"))
    if first.route == "llm" or second.route != "llm":
        raise UsageError("Leave out `recheck`, which needs a decision model and an LLM judge.")
    return [first, second]


class DecideJob:
    """One question about each row of a table. Making one redacts the rows, which takes a while.

    Args:
        columns: Those that the judge sees. By default all, except `withheld`.
        doubt: An answer is doubtful if its probability is below this.
    """

    def __init__(
        self,
        table: Table,
        question: RowQuestion,
        redact: Redactor,
        *,
        columns: Sequence[str] = (),
        withheld: Sequence[str] = (),
        doubt: float = DOUBTFUL_BELOW,
    ) -> None:
        self.table, self.question, self.doubt = table, question, doubt
        self._redact = redact
        details = earlier_details(table.columns)
        chosen = [table.column(name) for name in columns]
        usual = [name for name in table.columns if name not in details]
        self.columns = [name for name in chosen or usual if name not in withheld]
        secret_cells = _secret_cells(table)
        self.states = [self._state(row, secret_cells) for row in table.rows]
        """What the judge sees of each row. An empty one is not sent."""

    async def decide(
        self,
        judges: Sequence[Judge],
        settings: Settings,
        run_batch: RunBatch,
        folder: Path | None,
        *,
        fresh: bool = False,
    ) -> list[RowResult]:
        """The first judge gets every row, and a second those that the first did not decide."""
        results = [
            RowResult(row, "skipped", note=row.problem or "It is empty.") for row in self.table.rows
        ]
        for judge in judges:
            undecided = [
                position
                for position, state in enumerate(self.states)
                if state and results[position].status != "decided"
            ]
            states = [self.states[position] for position in undecided]
            contract = self.question.contract
            batch = Batch(judge, settings, contract, states, self._redact, folder, fresh=fresh)
            await run_batch(batch)
            for position, given in zip(undecided, batch.answers, strict=True):
                earlier = results[position]
                later = RowResult.of(earlier.row, given, self.question, self.doubt)
                results[position] = _after_a_second_opinion(earlier, later)
        return results

    def _state(self, row: InputRow, secret_cells: set[str]) -> JudgedState:
        if row.problem:
            return {}
        if row.text is not None:
            return {"file": self._redact(row.place), "text": row.text} if row.text.strip() else {}
        cells = {name: _tidied(row.cells.get(name), secret_cells) for name in self.columns}
        if all(value in (None, "") for value in cells.values()):
            return {}
        state: JudgedState = self._redact.nested(cells)
        return state


def _after_a_second_opinion(earlier: RowResult, later: RowResult) -> RowResult:
    if earlier.given is None:
        return later
    if earlier.probabilities and not later.probabilities:
        return replace(earlier, note=f"Asked again, with no answer. {later.note}")
    before = earlier.note
    if earlier.answer is not None:
        before = f"{earlier.answer} at {earlier.probability:g}."
    return replace(later, note=f"{later.note} First, {earlier.judge}: {before}".strip())


def _secret_cells(table: Table) -> set[str]:
    """What is secret only because of the other columns, as the notes beside passwords are."""
    written = io.StringIO()
    writer = csv.DictWriter(written, table.columns)
    writer.writeheader()
    writer.writerows(row.cells for row in table.rows)
    text = written.getvalue()
    spans = secrets_in_table(text, is_table_file=True)
    return {text[start:end].replace('""', '"').strip() for start, end in spans}


def _tidied(value: Any, secret_cells: set[str]) -> Any:
    if str(value).strip() in secret_cells:
        return MARKER
    return value.strip().replace("\r\n", "\n") if isinstance(value, str) else value
