"""The agent's tool `decide`. The rows go to the judge and the draft, and not through the agent."""

import asyncio
import math
import time
from pathlib import PurePosixPath

from engine.base.errors import LimitReached, ModelError, ToolError
from engine.base.home import Home
from engine.base.text import count, decode, listed
from engine.judging.batch import Batch
from engine.judging.estimates import Estimate
from engine.judging.pacing import HOW_TO_RESUME
from engine.records.budget import Budget
from engine.records.permissions import Permission
from engine.records.spending_cap import TOKENS_A_DOLLAR
from engine.records.usage import Usage
from engine.tools.decide.files import read_files
from engine.tools.decide.job import DecideJob, OpenJudge, journal_folder, judges_in_turn
from engine.tools.decide.question import QuestionKind, RowQuestion
from engine.tools.decide.results import USUAL_NAME, ResultColumns
from engine.tools.decide.summary import count_lines, pair_lines, unsure_lines
from engine.tools.decide.tables import Table, is_table_file, read_table
from engine.tools.outside import locate
from engine.tools.reading import read_bytes
from engine.tools.tool import Tool, ToolContext, tool
from engine.tools.traits import Traits
from engine.tools.walk import FileWalk
from engine.workspace.draft import Draft

DECIDE_TRAITS = Traits(reads="workspace", writes="draft", label_arguments=("path", "question"))

ASKS_ABOVE = 0.25
"""Dollars. Jev decides about 10,000 short rows for this."""
ROWS_SHOWN = 15
SECONDS_BETWEEN_REPORTS = 1.0


def decide_tool(open_judge: OpenJudge, home: Home) -> Tool:
    @tool(traits=DECIDE_TRAITS)
    async def decide(
        context: ToolContext,
        path: str,
        question: str,
        output: str,
        options: tuple[str, ...] = (),
        levels: tuple[str, ...] = (),
        name: str = USUAL_NAME,
        columns: tuple[str, ...] = (),
        sheet: str = "",
        encoding: str = "",
        recheck: bool = False,
    ) -> str:
        """Classify many rows of a CSV, workbook or JSONL, or files of a glob, without reading them.

        A model answers `question` for each: one of `options` (NAME or NAME=MEANING), of `levels`
        (low to high), or else true/false. `output` (.csv or .jsonl) gets the rows plus the column
        `name`; you get counts. `recheck` gives doubtful rows to a costlier model.
        """
        if options and levels:
            raise ToolError("Give `options` or `levels`, not both.")
        kind: QuestionKind = "choice" if options else "score" if levels else "noul"
        asked = RowQuestion.worded(kind, question, options or levels, context.redact)
        judges = judges_in_turn(open_judge, context.settings, recheck=recheck)
        output = _checked_output(context.draft, output)
        table = await _read(context, path, sheet, encoding, output)
        added = ResultColumns(name, asked, table)
        job = await asyncio.to_thread(DecideJob, table, asked, context.redact, columns=columns)
        runner = _BatchRunner(context, path, table.noun)
        results = await job.decide(judges, context.settings, runner.run, journal_folder(home))
        if not any(result.probabilities for result in results):
            raise ToolError(f"No {table.noun} got an answer. The first: {results[0].note}")
        if output.lower().endswith(".jsonl"):
            text = await asyncio.to_thread(added.as_jsonl, results)
        else:
            text = await asyncio.to_thread(added.as_csv, results, table.delimiter)
        context.draft.write(_checked_output(context.draft, output), text.encode())
        return "\n".join(
            [
                f"Asked about each {table.noun} of {path}: {asked.contract.instructions}",
                *table.notes,
                *count_lines(job, results),
                *pair_lines(job, results),
                f"Wrote {output}: all of them in their order, plus {listed(added.names, 10)}. "
                "Code made the counts. The answers are a model's judgments, which nobody checked.",
                *unsure_lines(job, results, ROWS_SHOWN),
            ]
        )

    return decide


class _BatchRunner:
    """Asks before a large cost, and keeps the run told of the progress and of what is spent."""

    def __init__(self, context: ToolContext, path: str, noun: str) -> None:
        self._context, self._path, self._noun = context, path, noun

    async def run(self, batch: Batch) -> None:
        context, estimate = self._context, batch.estimate()
        budget = Budget(context.settings.max_cost, "max_cost")
        budget.add(context.used())
        self._ask_if_costly(estimate, budget.left)
        charged, reported_at = Usage(), -math.inf

        async def charge() -> None:
            nonlocal charged
            new, charged = batch.usage - charged, batch.usage
            if new.calls:
                await context.charge(new)

        async def report(done: int, total: int) -> None:
            nonlocal reported_at
            progress = f"{estimate.judge} has answered {done:,} of {total:,}."
            context.partial_output = f"{progress} {HOW_TO_RESUME}"
            if time.monotonic() - reported_at >= SECONDS_BETWEEN_REPORTS and done < total:
                reported_at = time.monotonic()
                context.show_output((progress,))
                await charge()
                context.check_caps()

        try:
            await batch.run(budget, report)
        except (LimitReached, ModelError) as error:
            raise ToolError(f"{error} Nothing was written. {HOW_TO_RESUME}") from None
        finally:
            await charge()

    def _ask_if_costly(self, estimate: Estimate, left: float) -> None:
        is_priced = estimate.cost is not None
        dollars = estimate.tokens / TOKENS_A_DOLLAR if estimate.cost is None else estimate.cost
        if dollars <= min(ASKS_ABOVE, max(left, 0)):
            return
        price = f"about ${dollars:.2f}" if is_priced else "at a price that is not known"
        question = (
            f"Let the agent ask {estimate.judge} about {count(estimate.calls, self._noun)} of "
            f"{self._path}? That sends about {estimate.tokens:,} tokens to {estimate.place}, "
            f"{price}."
        )
        if dollars > left:
            question += f" The run may stop first, since ${max(left, 0):.2f} of max_cost is left."
        # A standing answer must not cover a much larger cost later.
        subject = f"decide on {self._path} with {estimate.judge}, up to ${math.ceil(dollars)}"
        self._context.require(Permission("spend", subject, question))


def _checked_output(draft: Draft, output: str) -> str:
    path = draft.resolve(output)
    if PurePosixPath(path).suffix.lower() not in (".csv", ".jsonl"):
        raise ToolError("`output` must end in .csv or .jsonl.")
    if draft.kind(path) and not (draft.kind(path) == "file" and draft.is_own(path)):
        raise ToolError(f"{path} exists already. Name a new file.")
    return path


async def _read(context: ToolContext, path: str, sheet: str, encoding: str, output: str) -> Table:
    folder, pattern = _split_at_wildcard(path)
    draft, top = locate(context, folder)
    if not pattern and draft.kind(top) != "folder" and is_table_file(top):
        data = await asyncio.to_thread(read_bytes, draft, top)
        # So that a later change to the file is noticed. The agent is shown none of its text.
        draft.saw(top, data, decode(data), shown="")
        return await read_table(top, data, sheet, encoding)
    walk = FileWalk(draft, top, pattern and f"/{top}/{pattern}".replace("//", "/"), ignored=False)
    names = await asyncio.to_thread(sorted, (name for name, kind in walk if kind == "file"))
    if walk.out_of_time:
        raise ToolError(f"{path} takes too long to list. Name a smaller folder.")
    files = {name: draft.source(name) for name in names if name != output}
    if not files:
        raise ToolError(" ".join([f"No file matches {path}.", *walk.notes()]))
    table = await read_files(files, context.redact, encoding)
    table.notes.extend(walk.notes())
    return table


def _split_at_wildcard(path: str) -> tuple[str, str]:
    """`mail/2026/*.eml` is the folder `mail/2026` and the pattern `*.eml`."""
    names = path.split("/")
    for position, name in enumerate(names):
        if set(name) & set("*?{"):
            return "/".join(names[:position]) or ".", "/".join(names[position:])
    return path, ""
