"""From recorded answers to figures. It needs no model, and the same file gives the same report."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from itertools import combinations
from pathlib import Path

from engine.base.errors import UsageError
from engine.base.text import count, shorten
from engine.lab.answers import FLAG_NAMES, VERDICT, RecordedAnswer, read_answers
from engine.lab.metrics import Figures, judge_figures
from engine.lab.pairs import Pair, pair_figures
from engine.lab.report_options import FEWEST_ANSWERS, FEWEST_CLUSTERS, ReportOptions
from engine.lab.scoring import is_two_way, score

MOST_JUDGES = 12
MOST_SECTIONS = 50
JOINT = {
    "intent and target": ("intent", "target"),
    "both flags": FLAG_NAMES,
}
"""Questions that are asked together, and also marked together."""

ByJudge = Mapping[str, Sequence[RecordedAnswer]]


def report_file(path: Path, options: ReportOptions | None = None) -> Figures:
    return report(read_answers(path), options)


def report(answers: Sequence[RecordedAnswer], options: ReportOptions | None = None) -> Figures:
    """A section for each question and sample, which never share a denominator.

    The first section's figures are at the top level, and the rest are under `other_sections`.
    """
    options = options or ReportOptions()
    judges = judges_in_order(answers, options.reference)
    groups: dict[tuple[str, str | None], dict[str, list[RecordedAnswer]]]
    groups = defaultdict(lambda: {name: [] for name in judges})
    for answer in (*answers, *_joint_answers(answers)):
        groups[answer.question, answer.sample][answer.judge].append(answer)
    if len(groups) > MOST_SECTIONS:
        raise UsageError(f"A report takes {MOST_SECTIONS} questions or samples. Split the file.")
    keys = sorted(groups, key=lambda key: key[0] != VERDICT) or [(VERDICT, None)]
    first, *others = (
        {"question": key[0], "sample": key[1], **_section(groups[key], options)} for key in keys
    )
    return {**first, "other_sections": others, "method": asdict(options)}


def judges_in_order(answers: Sequence[RecordedAnswer], reference: str | None) -> list[str]:
    """The reference first, then LLM judges, then decision models."""
    routes = {answer.judge: answer.route for answer in answers}
    if len(routes) > MOST_JUDGES:
        raise UsageError(f"A report takes up to {MOST_JUDGES} judges. Split the file.")
    first = reference and find_judge(list(routes), reference)

    def place(name: str) -> tuple[bool, bool, str]:
        is_llm = routes[name] == "llm" if routes[name] else "jev" not in name.lower()
        return name != first, not is_llm, name

    return sorted(routes, key=place)


def find_judge(names: Sequence[str], wanted: str) -> str:
    """A judge by its name, or by a part that only one name has."""
    found = [wanted] if wanted in names else [n for n in names if wanted.lower() in n.lower()]
    if len(found) != 1:
        listed = shorten(", ".join(names), 300)
        raise UsageError(f"'{shorten(wanted, 60)}' does not name one of the judges: {listed}.")
    return found[0]


def _section(by_judge: ByJudge, options: ReportOptions) -> Figures:
    two_way = is_two_way([answer for answers in by_judge.values() for answer in answers])
    scored = {name: score(answers, two_way) for name, answers in by_judge.items() if answers}
    judges = {name: judge_figures(each, options) for name, each in scored.items()}
    pairs = []
    for reference, name in combinations(scored, 2):
        pair = Pair.of(scored[name], scored[reference])
        if len(pair.judge_rows):
            pairs.append({"judge": name, "reference": reference, **pair_figures(pair, options)})
    return {"judges": judges, "pairs": pairs, "notes": list(_notes(judges, pairs))}


def _notes(judges: Mapping[str, Figures], pairs: Sequence[Figures]) -> Iterator[str]:
    for name, figures in judges.items():
        if missed := figures["not_measured"]:
            yield f"{name}: {count(missed, 'item')} not measured, and left out of every figure."
        if not figures["n"]:
            yield f"{name} has no labelled answers, so its accuracy is unknown."
        elif figures["n"] < FEWEST_ANSWERS:
            labelled = count(figures["n"], "labelled answer")
            yield f"Too little data: {name} has {labelled}; it takes {FEWEST_ANSWERS}."
    for pair in pairs:
        names = f"{pair['judge']} against {pair['reference']}"
        if pair["n"] and pair["interval"] is None:
            clusters = count(pair["clusters"], "cluster")
            yield f"Too little data for {names}: {clusters}; an interval needs {FEWEST_CLUSTERS}."
        elif pair["n"] and pair["non_inferiority"] == "too_little_data":
            items = count(pair["n"], "item")
            yield f"Too little data for {names}: {items} cannot rule out a loss of the margin."


def _joint_answers(answers: Sequence[RecordedAnswer]) -> Iterator[RecordedAnswer]:
    asked = {answer.key: answer for answer in answers if answer.question != VERDICT}
    for name, (first, second) in JOINT.items():
        for one in asked.values():
            if one.question == first and (other := asked.get((second, one.id, one.judge))):
                # The joint answer takes the worse status: an outage, then an invalid answer.
                worse = one if other.status == "ok" or one.status == "outage" else other
                yield replace(
                    worse,
                    question=name,
                    label=one.label and other.label and f"{one.label}, {other.label}",
                    choice=f"{one.choice}, {other.choice}",
                    probabilities=None,
                    cost=None if one.cost is None or other.cost is None else one.cost + other.cost,
                )
