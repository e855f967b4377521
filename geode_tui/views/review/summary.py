"""The Summary tab, which answers the question "can I accept this?" in its first screen."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from engine.base.text import count, shorten
from engine.judging.check_results import latest_results, read_results
from engine.records.claims import Claim
from engine.records.runs import Run, Status
from engine.runtime.best_of import Attempts
from engine.runtime.run_detail import RunDetail
from engine.workspace.caches import without_caches
from geode_tui.views import labels
from geode_tui.views.attempts import best_of_label, ranking_note, rows_of_one_attempt
from geode_tui.views.claims import claim_rows
from geode_tui.views.overview import answer_rows, costs_of, glance_rows, request_rows, state_rows
from geode_tui.views.review.files import file_row, size_of
from geode_tui.views.rows import BLANK, Row, heading, paragraphs, row
from geode_tui.views.verdicts import by_attempt, verdict_rows

MOST_DOUBTS = 8
MOST_CONFLICTS = 3
MOST_FILES = 15
MOST_CHECKS = 3
MOST_NOTES = 3


def summary_rows(
    detail: RunDetail,
    attempts: Attempts | None,
    here: Path,
    width: int,
    key_for: Callable[[str], str],
    *,
    with_files: bool,
) -> list[Row]:
    """What can be clicked has a role such as `claim-N`, `doubt-N`, `source-N` or `file-N`."""
    run = detail.run
    rows = state_rows(run, here)
    if run.status is Status.HELD and run.verdict and not run.verdict.admitted:
        rows.append(row(" " * 8, (key_for("judge_again"), "strong accent"), " ask the judge again"))
    rows += _conflicts(run, key_for)
    for caution in run.cautions:
        rows += paragraphs(caution.text, lead=("Caution  ", "strong warn"))
    rows += _doubts(detail)
    rows += request_rows(detail.messages, abridge=True)
    rows += [*_size(run), *_commit(run), *_checks(detail), *glance_rows(detail)]
    rows += _attempts(attempts, run, key_for) if attempts else []
    rows += answer_rows(detail, width)
    if judged := by_attempt(detail.verdicts):
        which = [(f"on answer {len(judged)}", "dim")] if len(judged) > 1 else []
        rows += [*heading("Verdict", *which), *verdict_rows(judged[-1], min(width, 60))]
    if run.verdict and run.verdict.next_check:
        rows.append(row(("Next check, for the agent: ", "strong"), (run.verdict.next_check, "dim")))
    rows += _files(run, width) if with_files else []
    costs = costs_of(run)
    return [*rows, BLANK, row((f"{labels.model(run.model)} · {costs} · run {run.id}", "dim"))]


def since_send_back_row(files: int, key: str) -> Row:
    if not files:
        return row(("No file has changed since you sent it back.", "warn"))
    hint = f" In the diff, {key} shows only that."
    return row(f"{count(files, 'file')} changed since you sent it back.", (hint, "dim"))


def claims_in_order(detail: RunDetail) -> list[int]:
    """The places of the claims in `detail.claims`: contradicted, then not shown, then the rest."""
    marks = list(labels.MARKS)
    return sorted(range(len(detail.claims)), key=lambda n: marks.index(detail.claims[n].mark))


def claim_with_evidence(claim: Claim, detail: RunDetail) -> list[Row]:
    rows = claim_rows(claim, detail)
    return rows if len(rows) > 1 else [*rows, row(("  └ the judge pointed to no evidence", "dim"))]


def _conflicts(run: Run, key_for: Callable[[str], str]) -> list[Row]:
    conflicts = [change for change in run.changes if change.conflict]
    lines = [f"{change.path}: {change.conflict}." for change in conflicts[:MOST_CONFLICTS]]
    if len(conflicts) > MOST_CONFLICTS:
        lines.append(f"And {count(len(conflicts) - MOST_CONFLICTS, 'more file')}.")
    if not lines:
        return []
    ways_out = {
        "revise": "have the agent merge it",
        "choose_files": "leave it out",
        "redo": "start afresh",
    }
    hints = [((key_for(name), "strong accent"), f" {words}   ") for name, words in ways_out.items()]
    rows = paragraphs("\n".join(lines), lead=("Conflict ", "strong bad"))
    return [*rows, row(" " * 9, *(part for hint in hints for part in hint), indent=9)]


def _doubts(detail: RunDetail) -> list[Row]:
    doubtful = claims_in_order(detail)[: len(detail.doubtful_claims)]
    rows = []
    for number in doubtful[:MOST_DOUBTS]:
        title, *evidence = claim_with_evidence(detail.claims[number], detail)
        rows.append(_with_role(title, f"doubt-{number}"))
        rows += [_with_role(each, f"source-{number}") for each in evidence]
    if len(doubtful) > MOST_DOUBTS:
        more = count(len(doubtful) - MOST_DOUBTS, "more claim")
        rows.append(row((f"And {more} in doubt.", "warn")))
    return [BLANK, *rows, BLANK] if rows else []


def _with_role(plain: Row, role: str) -> Row:
    return replace(plain, spans=tuple((text, f"{roles} {role}") for text, roles in plain.spans))


def _size(run: Run) -> list[Row]:
    rows = []
    if taken := [change for change in run.changes if not change.left_out]:
        # What would be lost is named first, since the line may be cut.
        ordered = sorted(taken, key=lambda change: change.action != "deleted")[:20]
        names = [
            (f"deletes {change.path}", "warn")
            if change.action == "deleted"
            else (change.path, "dim")
            for change in ordered
        ]
        listing = [span for name in names for span in ((", ", "dim"), name)][1:]
        rows.append(row(("Changes  ", "title"), *size_of(taken), "  ", *listing, clip=True))
    if left_out := [change.path for change in run.changes if change.left_out]:
        rows.append(row(("Left out ", "strong warn"), ", ".join(left_out[:20]), clip=True))
    noted = [change for change in taken if change.note]
    for change in noted[:MOST_NOTES]:
        rows.append(row(" " * 9, f"{change.path}: ", (change.note, "warn"), indent=9))
    if len(noted) > MOST_NOTES:
        rows.append(
            row(" " * 9, (f"The diff has notes on {len(noted) - MOST_NOTES:,} more.", "warn"))
        )
    if ignored := without_caches(run.byproducts):
        names_only = ", ".join(ignored[:20])
        rows.append(row(("Ignored  ", "title"), ("not applied: ", "dim"), names_only, clip=True))
    return rows


def _commit(run: Run) -> list[Row]:
    commit = run.git_commit
    if commit is None:
        return []
    state = commit.id[:10] or ("made on approval" if run.status is Status.HELD else "not made")
    place = f"on the new branch {commit.branch}" if commit.branch else "on the current branch"
    rows = paragraphs(commit.message.strip(), lead=("Commit   ", "title"))
    rows.append(row(" " * 9, (f"{state}, {place}, without git's hooks", "dim"), indent=9))
    if commit.paths:
        own = ("With your own uncommitted work in: ", "warn")
        rows.append(row(" " * 9, own, ", ".join(commit.paths), indent=9))
    return rows


def _attempts(attempts: Attempts, run: Run, key_for: Callable[[str], str]) -> list[Row]:
    hint = f"{key_for('next_attempt')} shows the next. Deciding one closes the others."
    rows = heading(best_of_label(attempts), (hint if run.status is Status.HELD else "", "dim"))
    for each in attempts.runs:
        own = rows_of_one_attempt(attempts, each, is_shown=each.id == run.id)
        rows += [_with_role(line, f"attempt-{each.id}") for line in own]
    note = ranking_note(attempts)
    return [*rows, row((note, "dim"))] if note else rows


def _checks(detail: RunDetail) -> list[Row]:
    """The checks that passed. One that failed, or is out of date, is a caution."""
    own = [seen for seen in detail.observations if seen.run_id == detail.run.id]
    if any(caution.kind == "stale_check" for caution in detail.run.cautions):
        return []
    results = latest_results(
        each for seen in own for each in read_results(seen, detail.run.workspace)
    )
    passed = [result for result in results if result.outcome == "passed"]
    return [
        row(
            (" " * 9 if number else "Checks   ", "title"),
            ("✓ ", "good"),
            shorten(result.check.command, 60),
            (f"  {result.line}", "dim"),
            clip=True,
        )
        for number, result in enumerate(passed[-MOST_CHECKS:])
    ]


def _files(run: Run, width: int) -> list[Row]:
    if not run.changes:
        return []
    state = {Status.DELIVERED: "applied", Status.UNDONE: "undone"}.get(run.status, "not applied")
    rows = heading("Files", ("" if run.agent else state, "dim"))
    for number, change in enumerate(run.changes[:MOST_FILES]):
        rows.append(_with_role(file_row(change, "", 0, min(width, 76)), f"file-{number}"))
    if len(run.changes) > MOST_FILES:
        rows.append(row((f"And {len(run.changes) - MOST_FILES:,} more in the diff.", "dim")))
    return rows
