"""One judge's figures."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from engine.lab.answers import VERDICT_LABELS, RecordedAnswer
from engine.lab.report_options import THRESHOLDS, ReportOptions
from engine.lab.scoring import INVALID, Booleans, Floats, ScoredAnswers

Figures = dict[str, Any]

SMALLEST_PROBABILITY = 1e-6
CURVE_POINTS = 100


def judge_figures(scored: ScoredAnswers, options: ReportOptions) -> Figures:
    """A figure that the answers cannot give is None, never zero."""
    n, correct = int(scored.labelled.sum()), int(scored.right.sum())
    confusion: dict[str, dict[str, int]] = {}
    for (label, choice), times in sorted(scored.confusion.items()):
        confusion.setdefault(label, {})[choice] = times
    orders = [a.same_in_both_orders for a in scored.answers if a.same_in_both_orders is not None]
    return {
        "n": n,
        "correct": correct,
        "accuracy": share(correct, n),
        "invalid": sum(row.get(INVALID, 0) for row in confusion.values()),
        "not_measured": scored.outages,
        "unlabelled": len(scored.answers) - n,
        "confusion": confusion,
        **_gate_errors(confusion),
        "by_label": _errors_by_label(confusion),
        "marks": _marks(scored.answers),
        **calibration(scored, options),
        **_ranking(scored.confidence[scored.rated], ~scored.right[scored.rated], n),
        "same_in_both_orders": share(sum(orders), len(orders)),
        "latency_s": _latency(known(scored.latency)),
        "cost": _cost(scored.cost),
        "tolerance": max((a.tolerance for a in scored.answers if a.tolerance), default=None),
    }


def calibration(scored: ScoredAnswers, options: ReportOptions) -> Figures:
    rated = scored.rated
    stated, right = scored.chosen[rated], scored.right[rated]
    position = (stated * options.bins).round(9)
    index = np.floor(position) if options.closed == "left" else np.ceil(position) - 1
    index = index.clip(0, options.bins - 1).astype(int)
    sizes, sums, hits = (np.bincount(index, w, options.bins) for w in (None, stated, right))
    return {
        "with_probabilities": len(stated),
        "brier": mean(scored.brier[rated]),
        "nll": mean(-np.log(np.maximum(scored.truth[rated], SMALLEST_PROBABILITY))),
        "ece": share(np.abs(sums - hits).sum(), len(stated)),
        "reliability": [
            {
                "from": share(number, options.bins),
                "to": share(number + 1, options.bins),
                "n": int(sizes[number]),
                "confidence": share(sums[number], sizes[number]),
                "accuracy": share(hits[number], sizes[number]),
            }
            for number in np.flatnonzero(sizes)
        ],
    }


def _errors_by_label(confusion: dict[str, dict[str, int]]) -> Figures | None:
    if not confusion or not confusion.keys() <= set(VERDICT_LABELS):
        return None
    figures = {}
    for label, choices in confusion.items():
        n, passed = sum(choices.values()), choices.get("supported", 0)
        is_right = label == "supported"
        figures[label] = {
            "n": n,
            "false_passes": 0 if is_right else passed,
            "false_holds": n - passed if is_right else 0,
        }
    return figures


def _marks(answers: Sequence[RecordedAnswer]) -> Figures | None:
    """How often the marks point at a wrong answer's fault, and how often at a right answer."""
    marked = [answer for answer in answers if answer.label and answer.statements]
    if not marked:
        return None
    right = [answer for answer in marked if answer.label == "supported"]
    wrong = [answer for answer in marked if answer.label != "supported"]
    located = [answer.located for answer in wrong if answer.located is not None]
    return {
        "wrong_answers": len(wrong),
        "wrong_answers_flagged": sum(bool(answer.flagged) for answer in wrong),
        "known_faults": len(located),
        "faults_located": sum(located),
        "right_statements": sum(answer.statements or 0 for answer in right),
        "right_statements_flagged": sum(answer.flagged or 0 for answer in right),
    }


def share(part: Any, whole: Any) -> float | None:
    return figure(part / whole) if whole else None


def mean(values: Floats) -> float | None:
    return share(values.sum(), len(values))


def figure(value: Any) -> float:
    """Rounded, so that a report is the same on every machine. Adding 0.0 turns -0.0 into 0.0."""
    return round(float(value), 10) + 0.0


def known(values: Floats) -> Floats:
    return values[~np.isnan(values)]


def _gate_errors(confusion: dict[str, dict[str, int]]) -> Figures:
    """Wrong answers that the judge let through, and right ones that it kept back."""
    good = confusion.get("supported", {})
    bad = [row for label, row in confusion.items() if label != "supported"]
    passes = sum(row.get("supported", 0) for row in bad)
    holds = sum(good.values()) - good.get("supported", 0)
    figures = {
        "false_passes": passes,
        "false_pass_rate": share(passes, sum(sum(row.values()) for row in bad)),
        "false_holds": holds,
        "false_hold_rate": share(holds, sum(good.values())),
    }
    return figures if confusion.keys() & set(VERDICT_LABELS) else dict.fromkeys(figures)


def _ranking(confidence: Floats, wrong: Booleans, n: int) -> Figures:
    """How well low confidence finds errors. Equal confidences are always taken together."""
    if not len(confidence):
        return {"error_auroc": None, "aurc": None, "risk_coverage": [], "thresholds": []}
    levels, level_of = np.unique(-confidence, return_inverse=True)
    sizes, errors = np.bincount(level_of), np.bincount(level_of, wrong)
    rights = sizes - errors
    covered, accepted = np.r_[0, sizes.cumsum()], np.r_[0, errors.cumsum()]
    ranks = np.arange(1, len(confidence) + 1)
    shown = np.unique(np.searchsorted(covered, np.linspace(1, covered[-1], CURVE_POINTS))) - 1

    def point(threshold: float) -> Figures:
        above = levels.searchsorted(-threshold, "right")
        return {
            "threshold": figure(threshold),
            "coverage": share(covered[above], n),
            "errors": int(accepted[above]),
            "risk": share(accepted[above], covered[above]),
        }

    return {
        "error_auroc": share(errors @ (rights.cumsum() - rights / 2), errors.sum() * rights.sum()),
        "aurc": mean(np.interp(ranks, covered, accepted) / ranks),
        "risk_coverage": [point(-level) for level in levels[shown]],
        "thresholds": [point(threshold) for threshold in THRESHOLDS],
    }


def _latency(seconds: Floats) -> Figures | None:
    if not len(seconds):
        return None
    median, p95 = map(figure, np.quantile(seconds, [0.5, 0.95]))
    return {"n": len(seconds), "median": median, "mean": mean(seconds), "p95": p95}


def _cost(dollars: Floats) -> Figures | None:
    if not len(priced := known(dollars)):
        return None
    return {"n": len(priced), "total": figure(priced.sum()), "mean": mean(priced)}
