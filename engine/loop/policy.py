"""What follows a verdict. A verdict is input here, never an authorisation."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from engine.base.text import count
from engine.records.commits import Commit
from engine.records.runs import FileChange
from engine.records.verdicts import Verdict
from engine.workspace.caches import is_cache

MOST_REPAIRS = 2

NextStep = Literal["accept", "revise", "escalate"]
ACTIONS: tuple[NextStep, ...] = ("accept", "revise", "escalate")
REVIEW_POLICIES = ("failures", "changes", "always")

_REBUILDABLE = re.compile(r"(?:^|/)(?:\.?venv|node_modules|target)/$")

FINDINGS = {
    "supported": "The judge found the answer supported.",
    "contradicted": "The judge found that the evidence contradicts the answer.",
    "insufficient_evidence": "The judge found too little evidence for the answer.",
    "verification_error": "The answer could not be judged.",
}


@dataclass(frozen=True)
class Decision:
    """What should happen to a judged answer.

    `reason` is for the agent when it must revise, and for the reviewer otherwise.
    """

    action: NextStep
    reason: str = ""


def finding(verdict: Verdict) -> str:
    """A verdict in plain words."""
    if verdict.route == "code":
        return verdict.reason
    if verdict.is_undecided:
        return "The judge was undecided."
    cause = "" if verdict.admitted else f" {verdict.reason}"
    return FINDINGS[verdict.outcome] + cause


def post_verify(
    verdict: Verdict, repair: str, repairs: int, objections: Sequence[Decision] = ()
) -> Decision:
    """The strictest of what the verdict calls for and what the user's hooks ask.

    `repair` is what the agent is told if the verdict sends the answer back.
    """
    if verdict.passed:
        own = Decision("accept")
    elif not verdict.should_retry:
        own = Decision("escalate", finding(verdict))
    elif repairs < MOST_REPAIRS:
        own = Decision("revise", repair)
    else:
        own = Decision("escalate", f"{finding(verdict)} {count(repairs, 'repair')} did not help.")
    strictest = max([own, *objections], key=lambda decision: ACTIONS.index(decision.action))
    reason = " ".join(d.reason for d in [own, *objections] if d.action == strictest.action)
    if strictest.action == "revise" and repairs >= MOST_REPAIRS:
        return Decision("escalate", f"{reason} {count(repairs, 'repair')} did not help.")
    return Decision(strictest.action, reason)


def stricter_review(*policies: str) -> str:
    return max(policies, key=REVIEW_POLICIES.index)


def worth_keeping(byproducts: Sequence[str]) -> list[str]:
    """What commands wrote to ignored paths, apart from caches and environments."""
    return [name for name in byproducts if not (is_cache(name) or _REBUILDABLE.search(name))]


def reason_to_hold(
    review: str,
    verdict: Verdict,
    changes: Sequence[FileChange],
    *,
    was_held: bool,
    byproducts: Sequence[str] = (),
    commit: Commit | None = None,
) -> str | None:
    """Why an accepted answer still waits for a person, or None if it may be delivered."""
    if ignored := worth_keeping(byproducts):
        return f"The judge passed it, but {ignored[0]} is ignored, and kept only if you take it."
    if review == "always":
        return "The judge passed it, but your settings hold every answer for you."
    if changes and not verdict.saw_changes:
        return "The judge passed it, but could not see all of its changes."
    if changes and review == "changes":
        return f"The judge passed it, and it changes {count(len(changes), 'file')}."
    if commit and commit.paths:
        return "The judge passed it, and its commit takes in work of your own."
    if was_held:
        return "The judge passed it, but it was held before, so only you can deliver it."
    return None
