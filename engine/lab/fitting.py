"""Fits a temperature and a cascade threshold on some clusters, and tests them on the rest."""

from collections.abc import Sequence
from dataclasses import dataclass

from engine.base.errors import Refused, UsageError
from engine.base.text import count
from engine.judging.questions import VERDICT_QUESTION
from engine.judging.route import UNNAMED_MODEL
from engine.judging.thresholds import Threshold, fingerprint, question_hash
from engine.lab.answers import VERDICT, RecordedAnswer
from engine.lab.metrics import Figures, calibration, share
from engine.lab.pairs import Pair, accuracy_difference, cascade_figures
from engine.lab.report import find_judge, judges_in_order
from engine.lab.report_options import FEWEST_ANSWERS, FEWEST_CLUSTERS, THRESHOLDS, ReportOptions
from engine.lab.scoring import is_two_way, score

TEMPERATURES = (0.25, 0.35, 0.5, 0.7, 1.0, 1.4, 2.0, 2.8, 4.0, 5.6, 8.0)
SELECTION_SHARE = 0.4
ALLOWED_LOSS = 0.02
"""How far below the reference's accuracy the cascade's may be on the selection split."""

Answers = Sequence[RecordedAnswer]


@dataclass(frozen=True)
class Fit:
    """The result of fitting: its figures, and a threshold or the reason that there is none."""

    figures: Figures
    threshold: Threshold | None
    """None if nothing may be frozen."""
    obstacle: str


def fit(answers: Answers, judge: str | None = None, options: ReportOptions | None = None) -> Fit:
    """`judge` is a decision model. The options' reference is the LLM judge that backs it up."""
    options = options or ReportOptions()
    verdicts = [a for a in answers if a.question == VERDICT and a.label and a.status != "outage"]
    if any(a.question_hash == question_hash(VERDICT_QUESTION) for a in verdicts):
        verdicts = [a for a in verdicts if not a.is_outdated]
    judge, reference = _roles(verdicts, judge, options.reference)
    ids = [{a.id for a in verdicts if a.judge == name} for name in (judge, reference)]
    shared = ids[0] & ids[1]
    paired = [a for a in verdicts if a.id in shared and a.judge in (judge, reference)]
    two_way = is_two_way(paired)
    selection, test = (
        Pair.of(*(score([a for a in part if a.judge == n], two_way) for n in (judge, reference)))
        for part in _split(paired)
    )
    if not selection.judge.rated.any():
        raise Refused(f"{judge} gave no probabilities, so there is nothing to fit.")
    temperature = min(
        TEMPERATURES,
        key=lambda t: (_calibration(selection, t, two_way, options)["nll"], abs(t - 1)),
    )
    chosen = _best_threshold(selection)
    figures: Figures = {
        "judge": judge,
        "reference": reference,
        "temperature": temperature,
        "threshold": chosen,
        "selection": _outcome(selection, chosen, options),
        "test": _outcome(test, chosen, options)
        | {
            "raw": _calibration(test, 1.0, two_way, options),
            "tempered": _calibration(test, temperature, two_way, options),
        },
    }
    obstacle = _obstacle([a for a in paired if a.judge == judge], figures["test"]["cascade"])
    if chosen is not None and figures["test"]["cascade"]["non_inferiority"] != "not_supported":
        obstacle = _uselessness([selection, test], chosen) or obstacle
    if obstacle or chosen is None:
        return Fit(figures, None, obstacle)
    digest = fingerprint([answer.as_json() for answer in paired])
    frozen = Threshold(
        judge, chosen, question_hash(VERDICT_QUESTION), temperature, reference, digest
    )
    return Fit(figures, frozen, "")


def _roles(verdicts: Answers, judge: str | None, reference: str | None) -> tuple[str, str]:
    names = judges_in_order(verdicts, reference)
    if len(names) < 2:
        raise Refused("Fitting needs labelled verdicts from a decision model and an LLM judge.")
    if judge is None and len(names) > 2:
        raise UsageError(f"There are {len(names)} judges. Choose with --judge and --reference.")
    judge = find_judge(names, judge) if judge else names[1]
    if reference and judge == names[0]:
        raise UsageError("--judge and --reference name the same judge. Choose two.")
    return judge, next(name for name in names if name != judge)


def _split(answers: Answers) -> tuple[Answers, Answers]:
    """By a hash of the cluster's name, which leaves no split to choose after seeing results."""
    clusters = sorted({answer.cluster or answer.id for answer in answers}, key=fingerprint)
    if len(clusters) < FEWEST_CLUSTERS or len(answers) < 2 * FEWEST_ANSWERS:
        raise Refused(
            f"Too little data to fit: both judges have {count(len(answers) // 2, 'labelled item')} "
            f"in {count(len(clusters), 'cluster')}, and it takes {FEWEST_ANSWERS} in "
            f"{FEWEST_CLUSTERS}."
        )
    chosen = set(clusters[: round(len(clusters) * SELECTION_SHARE)])
    return (
        [answer for answer in answers if (answer.cluster or answer.id) in chosen],
        [answer for answer in answers if (answer.cluster or answer.id) not in chosen],
    )


def _best_threshold(pair: Pair) -> float | None:
    """The one that escalates least without losing accuracy; among equals, the highest."""
    n = len(pair.judge_rows)
    least = pair.reference.right.sum() - ALLOWED_LOSS * n - 1e-9
    table = [cascade_figures(pair, threshold) for threshold in THRESHOLDS]
    fitting = [row for row in table if row["correct"] >= least and row["escalated"] < n]
    best = min(fitting, key=lambda row: (row["escalated"], -row["threshold"]), default=None)
    return best["threshold"] if best else None


def _outcome(pair: Pair, threshold: float | None, options: ReportOptions) -> Figures:
    n, cascade = len(pair.judge_rows), None
    if threshold is not None:
        gains = pair.cascade(threshold)[1].astype(float) - pair.reference.right[pair.reference_rows]
        cascade = cascade_figures(pair, threshold) | accuracy_difference(pair, gains, options)
    return {
        "n": n,
        "clusters": len(set(pair.clusters)),
        "judge_accuracy": share(pair.judge.right.sum(), n),
        "reference_accuracy": share(pair.reference.right.sum(), n),
        "cascade": cascade,
    }


def _calibration(pair: Pair, temperature: float, two_way: bool, options: ReportOptions) -> Figures:
    figures = calibration(score(pair.judge.answers, two_way, temperature), options)
    return {name: figures[name] for name in ("nll", "brier", "ece")}


def _uselessness(splits: Sequence[Pair], threshold: float) -> str:
    """Matching the LLM judge is worth nothing where that judge is itself no use."""
    right: list[bool] = []
    wrong: list[bool] = []
    for pair in splits:
        escalated, _ = pair.cascade(threshold)
        for ours, theirs, is_escalated in zip(
            pair.judge_rows, pair.reference_rows, escalated, strict=True
        ):
            final = pair.reference.answers[theirs] if is_escalated else pair.judge.answers[ours]
            (right if final.label == "supported" else wrong).append(final.passes)
    if not right:
        return "No answer is labelled `supported`, so nothing shows that right answers would pass."
    if sum(right) <= len(right) / 2:
        return (
            f"The cascade would hold {len(right) - sum(right)} of the {len(right)} right answers."
        )
    if sum(wrong) > len(wrong) / 2:
        return f"The cascade would pass {sum(wrong)} of the {len(wrong)} wrong answers."
    return ""


def _obstacle(answers: Answers, tested: Figures | None) -> str:
    judge = answers[0].judge
    if tested is None:
        return f"At no threshold does {judge} save a call and keep the reference's accuracy."
    if tested["non_inferiority"] == "not_supported":
        return "On the test split, the cascade is worse than the LLM judge by more than the margin."
    if any(answer.route == "llm" for answer in answers):
        return f"{judge} is an LLM judge, and a cascade starts with a decision model."
    if judge == UNNAMED_MODEL:
        return "The decision model has no name to tie a threshold to. Set jev_model first."
    if {answer.question_hash for answer in answers} != {question_hash(VERDICT_QUESTION)}:
        return "These answers are not recorded as answers to the question that the loop asks."
    if tested["non_inferiority"] != "supported":
        return (
            f"Too little data: the test split's {count(tested['n'], 'item')} cannot rule out that "
            "the cascade is worse than the LLM judge by more than the margin. Label more answers."
        )
    return ""
