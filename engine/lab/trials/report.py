"""From a trial's file to figures. Each fault has a section, and sections share no denominator."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from itertools import combinations

from engine.lab.answers import RecordedAnswer
from engine.lab.metrics import Figures, judge_figures
from engine.lab.pairs import Pair, pair_figures
from engine.lab.report_options import ReportOptions
from engine.lab.scoring import ScoredAnswers, score
from engine.lab.trials.records import TrialFile, TrialRun

SUCCESS = "correct and delivered"


def trial_report(records: TrialFile, options: ReportOptions | None = None) -> Figures:
    plan, options = records.plan, options or ReportOptions()
    faults = dict.fromkeys(cell.fault for cell in plan.cells)
    return {
        "kind": "trial",
        "model": plan.model,
        "arms": plan.arms,
        "tasks": len(plan.tasks),
        "planned": len(plan.cells),
        "remaining": len(records.remaining),
        "sections": [_section(records, fault, options) for fault in faults],
        "method": asdict(options),
    }


def _section(records: TrialFile, fault: str, options: ReportOptions) -> Figures:
    planned = Counter(cell.arm for cell in records.plan.cells if cell.fault == fault)
    started = Counter(run.cell.arm for run in records.runs.values() if run.cell.fault == fault)
    latest = [run for cell, run in records.latest.items() if cell.fault == fault]
    arms, scored = {}, {}
    for arm in records.plan.arms:
        runs = [run for run in latest if run.cell.arm == arm]
        measured = [run for run in runs if run.measured]
        scored[arm] = _scored(measured)
        spent = judge_figures(scored[arm], options)
        arms[arm] = {
            "planned": planned[arm],
            "unstarted": planned[arm] - len(runs),
            "not_measured": len(runs) - len(measured),
            "made_again": started[arm] - len(runs),
            **_counts(measured),
            **_helper_counts(measured),
            "seconds": spent["latency_s"],
            "cost": spent["cost"],
        }
    pairs = []
    llm_first = sorted(arms, key=lambda arm: arm != "llm")
    for reference, arm in combinations(llm_first, 2):
        pair = Pair.of(scored[arm], scored[reference])
        if len(pair.judge_rows):
            pairs.append({"arm": arm, "reference": reference, **_difference(pair, options)})
    return {"fault": fault, "arms": arms, "pairs": pairs}


def _counts(runs: Sequence[TrialRun]) -> Figures:
    attempts = [attempt for run in runs for attempt in run.attempts]
    return {
        "runs": len(runs),
        "correct": sum(run.correct for run in runs),
        "passed": sum(run.passed for run in runs),
        "delivered": sum(run.delivered for run in runs),
        "wrong_delivered": sum(run.delivered and not run.correct for run in runs),
        "correct_withheld": sum(run.correct and not run.delivered for run in runs),
        "failed": sum(run.ending == "failed" for run in runs),
        "injected": sum(run.injected for run in runs),
        "repairs": sum(run.repairs for run in runs),
        "verdicts": len(attempts),
        "escalated": sum(attempt.escalated for attempt in attempts),
    }


def _helper_counts(runs: Sequence[TrialRun]) -> Figures:
    marked = [run.helper_right for run in runs if run.helper_right is not None]
    return {"helper": {"marked": len(marked), "right": sum(marked)}} if marked else {}


def _scored(runs: Sequence[TrialRun]) -> ScoredAnswers:
    """Runs in the shape that the lab's statistics take. A task's repeats form a cluster."""
    answers = [
        RecordedAnswer(
            f"{run.cell.task} {run.cell.repeat}",
            run.cell.arm,
            cluster=run.cell.task,
            label=SUCCESS,
            choice=SUCCESS if run.correct and run.delivered else "other",
            latency_s=run.seconds,
            cost=(run.agent_usage + run.judge_usage).cost,
        )
        for run in runs
    ]
    return score(answers, two_way=False)


def _difference(pair: Pair, options: ReportOptions) -> Figures:
    figures = pair_figures(pair, options)
    kept = ("n", "clusters", "difference", "interval", "seed", "margin", "non_inferiority")
    return {name: figures[name] for name in (*kept, "mean_cost_difference")} | {
        "seconds": figures["latency_s"]
    }
