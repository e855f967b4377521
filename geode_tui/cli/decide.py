"""`geode-tui decide`: a typed decision for each row of a table, or each of many files."""

import glob
import random
import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from engine.base.errors import UsageError
from engine.base.redaction import Redactor
from engine.base.text import byte_size, count, listed, printable
from engine.core import Engine
from engine.judging.batch import AT_ONCE, Batch
from engine.judging.pacing import HOW_TO_RESUME
from engine.records.budget import Budget
from engine.tools.decide.files import read_files
from engine.tools.decide.job import DecideJob, journal_folder, judges_in_turn
from engine.tools.decide.question import QuestionKind, RowQuestion
from engine.tools.decide.results import DOUBTFUL_BELOW, USUAL_NAME, ResultColumns, RowResult
from engine.tools.decide.summary import count_lines, pair_lines
from engine.tools.decide.tables import Table, is_table_file, read_table
from engine.tools.reading import LARGEST_FILE
from geode_tui.cli.console import remark, say_json, with_engine
from geode_tui.cli.options import PATH, NumberRange, json_option, setting_options
from geode_tui.cli.parsing import command
from geode_tui.cli.progress import confirm_sending, progress_bar, until_stopped
from geode_tui.views import labels
from geode_tui.views.estimates import estimate_lines

if TYPE_CHECKING:
    from engine.lab.labelled_rows import LabelledRows


@dataclass(frozen=True)
class _Flags:
    """The command's flags, by the names that its options give them."""

    choice: str | None
    noul: str | None
    score: str | None
    options: tuple[str, ...]
    levels: tuple[str, ...]
    name: str
    columns: tuple[str, ...]
    sheet: str
    encoding: str | None
    doubt: float
    recheck: bool
    sample: int | None
    label: str | None
    lab: Path | None
    fresh: bool
    yes: bool
    estimate: bool
    concurrency: int | None
    rate: float | None
    as_json: bool


class _OnlyTheEstimate(Exception):
    """Ends the command once `--estimate` has been answered."""


@command
@click.argument("files", nargs=-1, required=True, metavar="FILE...")
@click.option("--choice", metavar="QUESTION", help="Answered with one of the options.")
@click.option("--option", "options", multiple=True, metavar="NAME[=MEANING]", help="Once for each.")
@click.option("--noul", metavar="QUESTION", help="Answered with true or false.")
@click.option("--score", metavar="QUESTION", help="Answered with one of the levels.")
@click.option("--level", "levels", multiple=True, metavar="NAME[=MEANING]", help="Lowest first.")
@click.option("--name", default=USUAL_NAME, show_default=True, help="Of the answer's column.")
@click.option("--column", "columns", multiple=True, metavar="NAME", help="To send. Default: all.")
@click.option("--sheet", default="", metavar="NAME", help="If a workbook has several.")
@click.option("--encoding", metavar="NAME", help="If it is not UTF-8.")
@click.option(
    "--doubt",
    type=NumberRange(0, 1),
    default=DOUBTFUL_BELOW,
    show_default=True,
    help="An answer below this probability is doubtful.",
)
@click.option("--recheck", is_flag=True, help="Give the LLM judge the rows left undecided.")
@click.option("--sample", type=click.IntRange(1), metavar="N", help="Only N rows, drawn at random.")
@click.option("--label", metavar="COLUMN", help="Holds right answers, and is never sent.")
@click.option("--lab", type=PATH, metavar="FILE", help="Record labelled rows for `lab report`.")
@click.option("--fresh", is_flag=True, help="Ask again what was answered before.")
@click.option("--yes", is_flag=True, help="Do not ask after the estimate.")
@click.option("--estimate", is_flag=True, help="Stop after the estimate.")
@click.option(
    "--concurrency",
    type=click.IntRange(1, 64),
    metavar="N",
    help=f"Calls at once. Default: {AT_ONCE}, or 1 if embedded.",
)
@click.option("--rate", type=NumberRange(0.001, 10**6), help="Calls a second, at most.")
@json_option
@setting_options("model", "judge_model", "base_url", "judgment_engine", "jev_provider", "max_cost")
@with_engine
async def decide(engine: Engine, /, files: tuple[str, ...], **given: Any) -> int:
    """FILE is a CSV, a workbook or JSONL. A glob, or several files, gives a row to each file."""
    flags, settings = _Flags(**given), engine.settings
    question = _question(flags, engine.redact)
    table = await _read(files, flags, engine.redact)
    judges = judges_in_turn(engine.services.judge, settings, recheck=flags.recheck)
    added = ResultColumns(flags.name, question, table)
    labelled = _labelled_rows(table, question, flags)
    table = _sampled(table, flags.sample, labelled)
    withheld = [table.column(flags.label)] if flags.label else []
    job = DecideJob(
        table, question, engine.redact, columns=flags.columns, withheld=withheld, doubt=flags.doubt
    )
    for note in filter(None, [engine.services.route(settings).note, *table.notes]):
        remark(note)
    budget, folder = Budget(settings.max_cost), journal_folder(engine.home)
    try:
        results = await job.decide(
            judges,
            settings,
            lambda batch: _run(batch, job, budget, flags),
            folder,
            fresh=flags.fresh,
        )
    except _OnlyTheEstimate:
        return 0
    _print(added, table, results, flags.as_json)
    remark("\n".join([*count_lines(job, results), *pair_lines(job, results)]))
    remark(f"{count(budget.used.calls, 'call')}, {labels.dollars(budget.used)}.")
    if labelled:
        labelled.record(engine.redact(Path(files[0]).name), results)
        remark(f"Next: geode-tui lab report {flags.lab}")
    if failed := [result for result in results if result.status == "failed"]:
        remark(f"{failed[0].row.place}: {failed[0].note} Running it again asks only what failed.")
    return 0 if any(result.probabilities for result in results) else 1


def _question(flags: _Flags, redact: Redactor) -> RowQuestion:
    texts: dict[QuestionKind, str | None] = {
        "choice": flags.choice,
        "noul": flags.noul,
        "score": flags.score,
    }
    given = [(kind, text) for kind, text in texts.items() if text is not None]
    if len(given) != 1:
        raise UsageError("Ask one question, with --choice, --noul or --score.")
    [(kind, text)] = given
    if (flags.options and kind != "choice") or (flags.levels and kind != "score"):
        raise UsageError("--option goes with --choice, and --level with --score.")
    return RowQuestion.worded(kind, text, flags.options or flags.levels, redact)


async def _read(typed: Sequence[str], flags: _Flags, redact: Redactor) -> Table:
    first = PATH.convert(typed[0], None, None)
    if len(typed) == 1 and first.is_file() and is_table_file(first.name):
        if first.stat().st_size > LARGEST_FILE:
            raise UsageError(f"{first} is over {byte_size(LARGEST_FILE)}. Split it.")
        return await read_table(typed[0], first.read_bytes(), flags.sheet, flags.encoding)
    files: dict[str, Path] = {}
    for pattern in typed:
        path = PATH.convert(pattern, None, None)
        names = [str(path)] if path.exists() else sorted(glob.glob(str(path), recursive=True))
        files |= {name: Path(name) for name in names if Path(name).is_file()}
        if not names:
            raise UsageError(f"There is no file {pattern}.")
    if not files:
        raise UsageError(f"{typed[0]} holds no file by that name. For a folder, write 'FOLDER/*'.")
    return await read_files(files, redact, flags.encoding)


def _labelled_rows(table: Table, question: RowQuestion, flags: _Flags) -> "LabelledRows | None":
    if flags.lab is None:
        return None
    if flags.label is None or flags.recheck:
        raise UsageError("--lab needs --label, and measures one judge, so it takes no --recheck.")
    from engine.lab.labelled_rows import LabelledRows

    return LabelledRows(table.rows, table.column(flags.label), question, flags.lab)


def _sampled(table: Table, size: int | None, labelled: "LabelledRows | None") -> Table:
    """The same rows each time, so that a second judge gets the same ones."""
    if size is None:
        return table
    rows = [row for row in table.rows if labelled is None or row.place in labelled.labels]
    chosen = random.Random(0).sample(range(len(rows)), min(size, len(rows)))
    return replace(table, rows=[rows[position] for position in sorted(chosen)])


async def _run(batch: Batch, job: DecideJob, budget: Budget, flags: _Flags) -> None:
    estimate = batch.estimate()
    if estimate.calls:
        what = "each file's text" if job.table.noun == "file" else listed(job.columns, 20)
        remark("\n  ".join([f"This sends {what}, redacted:", *estimate_lines([estimate])]))
        remark(f"It stops at ${budget.dollars:g} (max_cost).")
    if flags.estimate:
        if flags.as_json:
            say_json([vars(estimate)])
        elif not estimate.calls:
            remark("Everything has been answered before, so this costs nothing.")
        raise _OnlyTheEstimate
    if not estimate.calls:
        return
    confirm_sending([estimate], yes=flags.yes)
    with progress_bar(total=estimate.calls) as advance:

        async def show(done: int, total: int) -> None:
            advance(done, total)

        await until_stopped(batch.run(budget, show, flags.concurrency, flags.rate), HOW_TO_RESUME)


def _print(added: ResultColumns, table: Table, results: Sequence[RowResult], as_json: bool) -> None:
    if as_json:
        say_json(added.records(results))
        return
    text = added.as_jsonl(results) if table.is_jsonl else added.as_csv(results, table.delimiter)
    if sys.stdout.isatty():
        sys.stdout.write(printable(text))
    else:
        sys.stdout.buffer.write(text.encode())  # a file of data is UTF-8, whatever the locale
