"""What a person needs in order to decide a run without leaving the conversation."""

from collections.abc import Sequence
from dataclasses import dataclass

from engine.base.text import count, listed, shorten
from engine.records.claims import Claim
from engine.records.commits import Commit
from engine.records.runs import FileChange, Run
from engine.records.verdicts import NOT_DONE_LABELS
from engine.runtime.run_detail import RunDetail
from geode_tui.views.claims import claim_rows
from geode_tui.views.conversation.work import line_counts
from geode_tui.views.rows import Row, Span, paragraphs, row

_ACTION_WORDS = {"added": "new ", "deleted": "deletes ", "moved": "moves "}


@dataclass(frozen=True)
class CardContent:
    """A card's headline, its tone (`good`, `warn` or `bad`), and what it leads with first."""

    headline: str
    tone: str
    rows: list[Row]


def permission_card(run: Run) -> CardContent:
    question = run.permission.question if run.permission else run.cause
    rows = paragraphs(question)
    if is_too_long_for_a_glance(question):
        warning = ("This is only a part of it. Allowing it first shows you the whole.", "warn")
        rows = [row(shorten(question, 300)), row(warning)]
    return CardContent("The agent asks for permission", "warn", rows)


def is_too_long_for_a_glance(question: str) -> bool:
    return question.count("\n") > 6 or len(question) > 450


def held_card(detail: RunDetail, *, is_override: bool, most_doubts: int) -> CardContent:
    run, doubts = detail.run, detail.doubtful_claims
    changes = [change for change in run.changes if not change.left_out]
    conflicts = [change for change in changes if change.conflict]
    rows = [
        row(("✗ ", "strong bad"), f"{each.path}: {each.conflict}", indent=2)
        for each in conflicts[:2]
    ]
    if conflicts:
        rows.append(
            row(
                "  Send it back, and the agent gets both versions. Or leave the file out.", indent=2
            )
        )
    for claim in doubts[:most_doubts]:
        rows += claim_rows(claim, detail)
    if len(doubts) > most_doubts:
        rows.append(row((f"And {count(len(doubts) - most_doubts, 'more claim')} in doubt", "warn")))
    rows += [row(("! ", "strong warn"), shorten(each.text, 300), indent=2) for each in run.cautions]
    if is_override and not doubts and run.verdict and run.verdict.admitted:
        rows.append(row(shorten(run.verdict.reason, 400)))
    if run.verdict and run.verdict.passed and not run.verdict.checked_sources:
        rows.append(row(("Not checked against sources.", "warn")))
    rows += paragraphs(run.cause, "" if is_override else "dim")
    if changes:
        deletions_first = sorted(changes, key=lambda change: change.action != "deleted")[:20]
        named = [span for change in deletions_first for span in (*_change(change), (", ", "dim"))]
        rows.append(row(*named[:-1], clip=True))
    rows += _commit_rows(run.git_commit) if run.git_commit else []
    if left_out := [change.path for change in run.changes if change.left_out]:
        rows.append(row(("Leaving out ", "warn"), ", ".join(left_out), clip=True))
    if conflicts:
        headline, tone = "It conflicts with your edits", "bad"
    elif is_override and run.verdict and run.verdict.outcome == "contradicted":
        headline, tone = "The evidence contradicts this", "bad"
    elif is_override:
        headline, tone = "The judge did not pass this", "warn"
    elif run.not_done:
        headline, tone = NOT_DONE_LABELS[run.not_done], "warn"
    elif doubts or run.cautions:
        headline, tone = "Check this first", "warn"
    else:
        headline, tone = "Ready for you", "good"
    facts = [
        headline,
        size_of(changes),
        "a commit" if run.git_commit else "",
        claims_shown(detail.claims),
    ]
    return CardContent(" · ".join(filter(None, facts)), tone, [each for each in rows if each.text])


def standing_row(run_id: str, attempts: Sequence[Run]) -> Row:
    """Where one attempt stands among those at its task, which are given best first."""
    best = attempts[0]
    text = f"One of {count(len(attempts), 'attempt')}."
    if best.rank is None:
        return row((text, "dim"))
    if best.id == run_id:
        return row((f"{text} It is ranked first.", "dim"))
    return row((f"{text} Another is ranked first.", "warn"))


def size_of(changes: Sequence[FileChange]) -> str:
    if not changes:
        return ""
    added = sum(change.lines_added for change in changes)
    removed = sum(change.lines_removed for change in changes)
    return count(len(changes), "file") + "".join(text for text, _ in line_counts(added, removed))


def claims_shown(claims: Sequence[Claim]) -> str:
    shown = sum(not claim.is_doubtful for claim in claims)
    return f"{shown} of {count(len(claims), 'claim')} shown" if claims else ""


def _commit_rows(commit: Commit) -> list[Row]:
    place = f" to the new branch {commit.branch}" if commit.branch else ""
    rows = [row((f"Approving commits{place}: ", "accent"), shorten(commit.message, 200), clip=True)]
    if commit.paths:
        own = ("With your own uncommitted work in ", "warn")
        rows.append(row(own, listed(list(commit.paths)), indent=2))
    return rows


def _change(change: FileChange) -> list[Span]:
    return [
        (_ACTION_WORDS.get(change.action, ""), "warn" if change.action == "deleted" else "dim"),
        (f"{change.moved_from} → " if change.moved_from else "", "dim"),
        (change.path, ""),
        *line_counts(change.lines_added, change.lines_removed),
    ]
