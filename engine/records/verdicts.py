"""What a judge decided about an answer, or about the evidence so far."""

from dataclasses import dataclass, field
from typing import Any, Literal

from engine.records.claims import Claim
from engine.records.usage import Usage

Outcome = Literal["supported", "contradicted", "insufficient_evidence", "verification_error"]
LABELS: tuple[Outcome, ...] = ("supported", "contradicted", "insufficient_evidence")
OUTCOMES: tuple[Outcome, ...] = (*LABELS, "verification_error")

Completion = Literal["done", "blocked", "needs_input", "unfinished"]
NOT_DONE: tuple[Completion, ...] = ("blocked", "needs_input")
"""An answer that stops for one of these causes can pass, and is then labelled as not done."""

NOT_DONE_LABELS = {"blocked": "Not done: blocked", "needs_input": "Not done: needs your answer"}

Purpose = Literal["verdict", "recheck", "escalated", "reflection"]
"""`escalated` marks a decision model's verdict that a cascade passed on to the LLM judge."""

# Code picks these sentences. A judge's own words reach the agent only as quoted material.
REPAIR_CHECKS: dict[Outcome, str] = {
    "contradicted": (
        "Compare each claim with the tool results and the request; fix the work or the claim "
        "where they disagree, and undo whatever goes against the request."
    ),
    "insufficient_evidence": (
        "Use a tool to establish each claim that no result shows yet, and finish what is left of "
        "the request. Where you cannot, say so plainly, and why; do not fill the gap from memory."
    ),
}
REFLECTION_CHECKS: dict[Outcome, str] = {
    "supported": "Confirm that every part of the request is covered before you answer.",
    "contradicted": "Something so far conflicts with the request or the rules; settle that first.",
    "insufficient_evidence": "Find which fact the request still lacks, and get it with a tool.",
}


_LARGE_FIELDS = ("judge_input", "raw_reply", "claims")


@dataclass(frozen=True)
class Verdict:
    """A judge's decision on one answer, with the record of the call that produced it."""

    outcome: Outcome
    judge: str
    route: str
    """`llm`, or the provider of the decision model; `code` when no judge was needed."""
    purpose: Purpose = "verdict"
    attempt: int = 1
    """Which of the run's answers was judged; for a reflection, which round."""
    probabilities: dict[str, float] | None = None
    reason: str = ""
    """An LLM judge's reason, or the cause of an error."""
    checked_sources: bool = True
    """False when there was nothing but the request to check the answer against."""
    saw_changes: bool = True
    """False when part of the draft's changes was left out of what the judge saw."""
    invalid: bool = False
    """For an error: a reply came and was not admitted, as opposed to an outage."""
    in_cascade: bool = False
    """It is the first judge's verdict in a cascade, whether or not it stood."""
    served_model: str = ""
    seconds: float = 0.0
    usage: Usage = field(default_factory=Usage)
    judge_input: str = ""
    raw_reply: str = ""
    completion: Completion | None = None
    """Whether the request was carried through. None if the judge did not say."""
    claims: tuple[Claim, ...] = ()
    details_note: str = ""
    """Why some statements have no mark, or share one."""

    @property
    def passed(self) -> bool:
        return self.outcome == "supported"

    @property
    def not_done(self) -> Completion | None:
        """Why an answer that passed has not done the task, if it has not."""
        return self.completion if self.passed and self.completion in NOT_DONE else None

    @property
    def is_undecided(self) -> bool:
        """The judge gave `supported` the same top weight as another option."""
        table = self.probabilities or {}
        top = [name for name, p in table.items() if max(table.values()) - p < 1e-12]
        return len(top) > 1 and "supported" in top

    @property
    def should_retry(self) -> bool:
        return self.outcome in REPAIR_CHECKS

    @property
    def admitted(self) -> bool:
        return self.outcome != "verification_error"

    @property
    def is_final(self) -> bool:
        return self.purpose in ("verdict", "recheck")

    @property
    def stated(self) -> bool:
        """An LLM states its weights; they are not calibrated probabilities."""
        return self.route == "llm"

    @property
    def engine(self) -> Literal["llm", "jev"]:
        return "llm" if self.route in ("llm", "code") else "jev"

    @property
    def next_check(self) -> str:
        checks = REFLECTION_CHECKS if self.purpose == "reflection" else REPAIR_CHECKS
        return checks.get(self.outcome, "")

    def as_json(self) -> dict[str, Any]:
        """Without the claims and the exact input and reply, which are large."""
        fields = {k: v for k, v in vars(self).items() if k not in _LARGE_FIELDS}
        return fields | {
            "usage": self.usage.as_json(),
            "passed": self.passed,
            "should_retry": self.should_retry,
            "score": int(self.passed),
            "stated": self.stated,
            "next_check": self.next_check,
        }
