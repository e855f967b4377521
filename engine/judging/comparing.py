"""What a judge is shown and asked, to rank several attempts at one task."""

from collections.abc import Sequence
from typing import Any

from engine.judging.contracts import Question
from engine.judging.evidence import EVIDENCE_TOKENS, WorkToJudge, gather
from engine.judging.ranking import in_both_orders

ASKED = (
    "`{name}` is one attempt at `request`. It has the agent's `answer`, the `file_changes` that it "
    "made and the `observations` of its tools. How well does it serve the user?"
)
# Each attempt has passed its verdict already, so the levels tell good work from better.
LEVELS = (
    "It conflicts with its observations, or goes against the request or the rules.",
    "It does only part of the request, or none of it.",
    "It does the whole request, but has a flaw, a needless change or something left unchecked.",
    "It does the whole request and no more, and its observations show that the result is right.",
)

_SAME_FOR_ALL = ("today", "rules", "earlier_turns", "request")
_TOKENS_A_QUESTION = 200


def comparison(
    attempts: Sequence[WorkToJudge], capacity: int
) -> tuple[list[dict[str, Any]], dict[str, Question]]:
    """The two states and their questions. Each attempt gets an equal share of the judge's room.

    Raises:
        TooLong: An answer does not fit in its share.
    """
    share = capacity // len(attempts) - _TOKENS_A_QUESTION
    bound = EVIDENCE_TOKENS // len(attempts)
    states = [gather(work, share, bound, most_statements=0).state for work in attempts]
    shared = {name: states[0][name] for name in _SAME_FOR_ALL if name in states[0]}
    own = [
        {name: value for name, value in state.items() if name not in (*_SAME_FOR_ALL, "tools")}
        for state in states
    ]
    return in_both_orders(shared, own, ASKED, LEVELS)
