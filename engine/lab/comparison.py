"""Should I switch? Replays what past judges saw to another judge, and sets the two side by side."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median
from typing import TYPE_CHECKING, ClassVar

from engine.base.errors import Refused
from engine.judging.asking import GUIDE_FIELD
from engine.judging.decision_formats import state_of_request
from engine.judging.evidence import Evidence, WorkToJudge
from engine.judging.judge import JudgedState
from engine.judging.questions import VERDICT_QUESTION
from engine.judging.statements import Statements
from engine.judging.thresholds import fingerprint
from engine.lab.answers import VERDICT, RecordedAnswer
from engine.lab.history import HELD, SPOT_CHECKED, PastAnswer, past_answers, replay_folder
from engine.lab.judges import LabJudge
from engine.lab.metrics import Figures, figure, share
from engine.lab.pairs import Pair, accuracy_difference
from engine.lab.panel_run import PanelRun
from engine.lab.probes import Probe
from engine.lab.report_options import ReportOptions
from engine.lab.scoring import score
from engine.ledger.reader import LedgerReader

if TYPE_CHECKING:
    from engine.core import Engine

USUAL_LIMIT = 200


@dataclass(frozen=True)
class Opinions:
    """What the usual judge and the other one said of a past answer."""

    past: PastAnswer
    usual: RecordedAnswer
    other: RecordedAnswer

    @property
    def differ(self) -> bool:
        """One would have let the answer through, and the other kept it back."""
        return self.usual.passes != self.other.passes

    def as_json(self) -> Figures:
        choices = {a.judge: a.choice or a.status for a in (self.usual, self.other)}
        return {"run": self.past.run_id, "verdicts": choices, "label": self.past.label}


@dataclass(frozen=True)
class Comparison:
    """One judge against those of the other kind, on the latest answers that they judged."""

    SENDS: ClassVar = "past runs' requests, answers, changes and tool results"

    engine: "Engine"
    challenger: LabJudge
    limit: int = USUAL_LIMIT

    def replay(self) -> PanelRun:
        """Nothing is sent until it is run. Its answers stay out of the ledger."""
        engine, challenger = self.engine, self.challenger
        if not (history := self._history()):
            other = "a decision model" if challenger.judge.route == "llm" else "an LLM judge"
            raise Refused(f"No past answer was judged by {other}, so there is nothing to compare.")
        probes = [
            _replay_probe(past, engine.redact.nested(state))
            for past in history
            if not _answer(past, challenger) and (state := _stored_state(engine.ledger, past))
        ]
        name = f"{fingerprint([challenger.name, challenger.tolerance])}.jsonl"
        return PanelRun(probes, [challenger], replay_folder(engine.home) / name, engine.redact)

    def figures(self) -> Figures:
        """A saving is the usual judge's figure minus the other's, over the same answers."""
        history = self._history()
        both = [
            Opinions(past, usual, other)
            for past in history
            if (usual := _usual(past, self.challenger))
            and (other := _answer(past, self.challenger))
        ]
        disputed = [each for each in both if each.differ]
        settled = [each for each in disputed if each.past.label]
        won = sum(each.other.passes == (each.past.label == "supported") for each in settled)
        return {
            "judge": self.challenger.name,
            "references": sorted({each.usual.judge for each in both}),
            "n": len(both),
            "not_measured": len(history) - len(both),
            "invalid": sum(each.other.status == "invalid" for each in both),
            "agreement": share(len(both) - len(disputed), len(both)),
            "seconds": _saving([(each.usual.latency_s, each.other.latency_s) for each in both]),
            "dollars": _saving([(each.usual.cost, each.other.cost) for each in both]),
            "judge_right": won,
            "reference_right": len(settled) - won,
            "unlabelled": len(disputed) - len(settled),
            "non_inferiority": _findings(both),
            "disagreements": [each.as_json() for each in disputed],
        }

    def _history(self) -> list[PastAnswer]:
        history = past_answers(self.engine.ledger, self.engine.home)
        return [past for past in history if _usual(past, self.challenger)][: self.limit]


def _replay_probe(past: PastAnswer, stored: JudgedState) -> Probe:
    """Only verdicts are compared, so no statement is put to be marked."""
    state = {
        name: value for name, value in stored.items() if name not in ("statements", GUIDE_FIELD)
    }
    work = WorkToJudge(str(state.get("request", "")), str(state.get("answer", "")))
    evidence = Evidence(work, state, saw_changes=True, statements=Statements())
    questions = {VERDICT: VERDICT_QUESTION}
    return Probe(past.id, None, [state], questions, {VERDICT: None}, fingerprint(past.id), evidence)


def to_settle(history: Sequence[PastAnswer]) -> list[PastAnswer]:
    """Closed runs without a label, which one judge passed and another did not."""
    return [
        past
        for past in history
        if past.can_be_marked
        and not past.label
        and len({a.passes for a in past.answers.values() if a.status != "outage"}) > 1
    ]


def _findings(both: Sequence[Opinions]) -> dict[str, str]:
    """Only for samples that were not chosen by how the judges differed."""
    findings = {}
    for sample in (HELD, SPOT_CHECKED):
        if known := [each for each in both if each.past.label and each.past.sample == sample]:
            sides = [each.other for each in known], [each.usual for each in known]
            pair = Pair.of(*(score(answers, two_way=True) for answers in sides))
            figures = accuracy_difference(pair, pair.difference("right"), ReportOptions())
            findings[sample] = figures["non_inferiority"]
            # Two judges that hold every right answer are equally accurate, and neither is of use.
            passed = [each.other.passes for each in known if each.past.label == "supported"]
            if findings[sample] == "supported" and sum(passed) <= len(passed) / 2:
                findings[sample] = "mixed"
    return findings


def _usual(past: PastAnswer, challenger: LabJudge) -> RecordedAnswer | None:
    is_llm = challenger.judge.route == "llm"
    others = (a for a in past.answers.values() if (a.route == "llm") != is_llm)
    return next((a for a in others if a.status != "outage" and a.judge != challenger.name), None)


def _answer(past: PastAnswer, challenger: LabJudge) -> RecordedAnswer | None:
    answer = past.answers.get(challenger.name)
    return answer if answer and answer.status != "outage" and not answer.is_outdated else None


def _stored_state(ledger: LedgerReader, past: PastAnswer) -> JudgedState | None:
    """None where the judge also saw an image, which the stored input lacks."""
    stored = ledger.history.sent_to_judge(past.stored_verdict)
    if stored is None or ledger.history.thread_has_image(past.run_id):
        return None
    sent, is_llm = stored["judge_input"], stored["route"] == "llm"
    try:
        state: JudgedState = (
            json.loads(sent.rpartition("\n")[2]) if is_llm else state_of_request(sent)
        )
    except (ValueError, KeyError, TypeError):  # a caller's own judge may record anything
        return None
    return state


def _saving(pairs: Sequence[tuple[float | None, float | None]]) -> Figures | None:
    known = [(usual, other) for usual, other in pairs if usual is not None and other is not None]
    if not known:
        return None
    usual, other = zip(*known, strict=True)
    return {
        "n": len(known),
        "reference_median": figure(median(usual)),
        "judge_median": figure(median(other)),
        "saved": figure(sum(usual) - sum(other)),
    }
