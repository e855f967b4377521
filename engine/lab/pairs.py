"""Two judges on the items that both answered. A difference is the judge minus the reference."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from hashlib import sha256

import numpy as np

from engine.lab.answers import VERDICT
from engine.lab.bootstrap import Bootstrap, derived_seed
from engine.lab.metrics import Figures, figure, mean, share
from engine.lab.report_options import FEWEST_CLUSTERS, THRESHOLDS, ReportOptions, usual_margin
from engine.lab.scoring import Booleans, Floats, Integers, ScoredAnswers


@dataclass(frozen=True)
class Pair:
    """A judge's answers and a reference judge's, lined up on the items that both answered."""

    judge: ScoredAnswers
    reference: ScoredAnswers
    judge_rows: Integers
    """For each shared item, its index among the judge's answers."""
    reference_rows: Integers
    clusters: Sequence[str]

    @classmethod
    def of(cls, judge: ScoredAnswers, reference: ScoredAnswers) -> "Pair":
        places = {answer.id: place for place, answer in enumerate(reference.answers)}
        found = np.array([places.get(answer.id, -1) for answer in judge.answers], dtype=np.int64)
        clusters = [a.cluster or a.id for a in judge.answers if a.id in places]
        return cls(judge, reference, np.flatnonzero(found >= 0), found[found >= 0], clusters)

    @property
    def labelled(self) -> Booleans:
        return self.judge.labelled[self.judge_rows]

    def difference(self, column: str) -> Floats:
        ours: Floats = getattr(self.judge, column)[self.judge_rows].astype(float)
        theirs: Floats = getattr(self.reference, column)[self.reference_rows]
        return ours - theirs

    def cascade(self, threshold: float) -> tuple[Booleans, Booleans]:
        """Which items are passed on, and which end up right.

        As in the loop, an invalid answer is not passed on, and so stays wrong.
        """
        escalated = self.judge.confidence[self.judge_rows] < threshold
        ours, theirs = self.judge.right[self.judge_rows], self.reference.right[self.reference_rows]
        return escalated, np.where(escalated, theirs, ours)

    def interval(
        self,
        kept: Booleans,
        options: ReportOptions,
        name: str,
        of: Callable[[Bootstrap], list[float] | None],
    ) -> Figures:
        """A 95% interval for a figure of the kept items, if there are enough."""
        clusters = [c for c, keep in zip(self.clusters, kept.tolist(), strict=True) if keep]
        names = sorted(set(clusters))
        figures = {"n": len(clusters), "clusters": len(names), "interval": None, "seed": None}
        if len(names) < FEWEST_CLUSTERS:
            return figures
        digest = sha256("\n".join(names).encode()).hexdigest()
        seed = derived_seed(digest, name) if options.seed is None else options.seed
        return figures | {"interval": of(Bootstrap(clusters, seed, options.draws)), "seed": seed}


def pair_figures(pair: Pair, options: ReportOptions) -> Figures:
    dollars, ranking = pair.difference("cost"), _error_ranking(pair, options)
    accuracy = accuracy_difference(pair, pair.difference("right"), options)
    # Equal accuracy is not enough to hand verdicts over: doubt must also point to the errors.
    if accuracy["non_inferiority"] == "supported" and ranking and ranking[0] <= 0.5:
        accuracy["non_inferiority"] = "errors_not_ranked"
    return {
        "shared": len(pair.judge_rows),
        **accuracy,
        "error_auroc_interval": ranking,
        "latency_s": _latency_difference(pair, options),
        "mean_cost_difference": mean(dollars[~np.isnan(dollars)]),
        "cascade": [cascade_figures(pair, threshold) for threshold in THRESHOLDS]
        if pair.judge.rated[pair.judge_rows].any()
        else [],
    }


def accuracy_difference(pair: Pair, gains: Floats, options: ReportOptions) -> Figures:
    """`gains` has 1 for an item that is right where the reference is wrong, and -1 the reverse."""
    margin, source = _margin(pair, options)
    kept = pair.labelled
    spread = pair.interval(kept, options, "accuracy_delta", lambda draws: draws.mean(gains[kept]))
    return {
        **spread,
        "difference": mean(gains[kept]),
        "only_judge_right": int((gains > 0).sum()),
        "only_reference_right": int((gains < 0).sum()),
        "margin": margin,
        "margin_source": source,
        "non_inferiority": _non_inferiority(spread["interval"], spread["n"], margin),
    }


def cascade_figures(pair: Pair, threshold: float) -> Figures:
    escalated, right = (flags[pair.labelled] for flags in pair.cascade(threshold))
    return {
        "threshold": threshold,
        "escalated": int(escalated.sum()),
        "escalation_rate": share(escalated.sum(), len(right)),
        "correct": int(right.sum()),
        "accuracy": share(right.sum(), len(right)),
    }


def _margin(pair: Pair, options: ReportOptions) -> tuple[float, str]:
    if options.margin is not None:
        return options.margin, "given"
    answers = pair.judge.answers
    if recorded := [answer.margin for answer in answers if answer.margin]:
        return min(recorded), "recorded"
    return usual_margin(answers[0].question if answers else ""), "usual"


def _non_inferiority(interval: list[float] | None, n: int, margin: float) -> str:
    if interval is None:
        return "too_little_data"
    if interval[1] < -margin:
        return "not_supported"
    if interval[0] <= -margin:
        return "mixed"
    # Two judges that never differ give an interval of no width, yet n items without one
    # difference only show that differences are rarer than 3 in n.
    return "supported" if round(n * margin, 9) >= 3 else "too_little_data"


def _error_ranking(pair: Pair, options: ReportOptions) -> list[float] | None:
    """The interval of a decision model's error AUROC, on verdicts."""
    judge, first = pair.judge, pair.judge.answers[0]
    if first.question != VERDICT or first.route == "llm":
        return None
    rated = judge.rated[pair.judge_rows]
    sure, wrong = judge.confidence[pair.judge_rows][rated], ~judge.right[pair.judge_rows][rated]
    spread = pair.interval(
        rated, options, "error_auroc", lambda each: each.error_auroc(sure, wrong)
    )
    interval: list[float] | None = spread["interval"]
    return interval


def _latency_difference(pair: Pair, options: ReportOptions) -> Figures | None:
    seconds = pair.difference("latency")
    if not (timed := ~np.isnan(seconds)).any():
        return None
    name = "paired_median_latency_delta_s"
    spread = pair.interval(timed, options, name, lambda draws: draws.median(seconds[timed]))
    return spread | {"median_difference": figure(np.median(seconds[timed]))}
