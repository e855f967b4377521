"""Counts of what was decided, and the rows that are worth a look."""

from collections import Counter
from collections.abc import Sequence

from engine.base.text import count, listed, shorten
from engine.tools.decide.job import DecideJob
from engine.tools.decide.results import RowResult, earlier_answers

MOST_PAIRS = 60

_WHY_NO_ANSWER = {
    "doubtful": "tied",
    "not_admitted": "not admitted",
    "failed": "failed",
    "skipped": "skipped",
}


def count_lines(job: DecideJob, results: Sequence[RowResult]) -> list[str]:
    """Every row is in exactly one of the counts, so that they add up to the total."""
    answers = Counter(result.answer for result in results)
    doubts = Counter(result.answer for result in results if result.status == "doubtful")
    answered = len(results) - answers[None]
    judges = Counter(result.judge for result in results if result.answer is not None)
    by_whom = " and ".join(f"{number:,} by {judge}" for judge, number in judges.items())
    lines = [f"{count(len(results), job.table.noun)}, {answered:,} with an answer ({by_whom}):"]
    if not answered:
        lines = [f"{count(len(results), job.table.noun)}, none with an answer."]
    for name in job.question.names.values():
        share = f"{answers[name] / len(results):.1%}"
        doubtful = f"; {doubts[name]:,} doubtful" if doubts[name] else ""
        if answers[name]:
            lines.append(f"  {name}: {answers[name]:,} ({share}{doubtful})")
    if answered and (unused := [n for n in job.question.names.values() if not answers[n]]):
        lines.append(f"  0 each: {listed(unused, 30)}")
    if doubtful_answers := doubts.total() - doubts[None]:
        lines.append(
            f"Doubtful answers, with a probability below {job.doubt:g}: {doubtful_answers:,}."
        )
    if causes := Counter(result.status for result in results if result.answer is None):
        why = ", ".join(f"{number:,} {_WHY_NO_ANSWER[cause]}" for cause, number in causes.items())
        lines.append(f"No answer: {answers[None]:,} ({why}).")
    return lines


def pair_lines(job: DecideJob, results: Sequence[RowResult]) -> list[str]:
    """The counts within each answer to an earlier question, as in urgency by team."""
    lines = []
    for column in earlier_answers(job.table.columns):
        groups: dict[str, Counter[str]] = {}
        for result in results:
            group = shorten(str(result.row.cells.get(column) or "(no answer)"), 60)
            groups.setdefault(group, Counter())[result.answer or "(no answer)"] += 1
        if sum(map(len, groups.values())) <= MOST_PAIRS:
            lines.append(f"By {column}:")
            for group, answers in sorted(groups.items()):
                pairs = ", ".join(f"{name} {number:,}" for name, number in answers.most_common())
                lines.append(f"  {group}: {pairs}")
    return lines


def unsure_lines(job: DecideJob, results: Sequence[RowResult], most: int) -> list[str]:
    """A few rows with no answer, and the most doubtful of the others, with their redacted text."""
    rows = list(zip(results, job.states, strict=True))
    unanswered = [pair for pair in rows if not pair[0].probabilities]
    doubtful = [pair for pair in rows if pair[0].status == "doubtful"]
    doubtful.sort(key=lambda pair: pair[0].probability or 0)
    lines = []
    for title, pairs, limit in (("Doubtful", doubtful, most), ("No answer", unanswered, 5)):
        alike: dict[tuple[str, str], list[str]] = {}
        for result, state in pairs:
            text = shorten(" | ".join(str(cell) for cell in state.values() if cell), 200)
            alike.setdefault((_likeliest(result), text), []).append(result.row.place)
        if alike:
            lines.append(f"{title}, the first {limit}:" if len(alike) > limit else f"{title}:")
        for (likeliest, text), places in list(alike.items())[:limit]:
            lines.append(f"  {listed(places, 1)} [{likeliest}] {text}".rstrip())
    return lines


def _likeliest(result: RowResult) -> str:
    if result.status == "not_admitted":
        return "not admitted"
    if not result.probabilities:
        return shorten(result.note, 90)
    ranked = sorted(result.probabilities.items(), key=lambda pair: -pair[1])
    return ", ".join(f"{name} {probability:.2f}" for name, probability in ranked[:2])
