"""Tells the agent what to mend in an answer that did not pass."""

import json
from collections.abc import Mapping, Sequence

from engine.base.text import shorten
from engine.judging.claims import argument_values
from engine.records.cautions import Caution
from engine.records.claims import Claim
from engine.records.observations import Observation
from engine.records.verdicts import Verdict

MOST_STATEMENTS = 12
LONGEST_REASON = 1000

_FAULTS = {
    "contradicted": "conflicts with the evidence",
    "unshown": "is not established by the tool results",
}


def repair_request(
    verdict: Verdict,
    cautions: Sequence[Caution],
    observations: Sequence[Observation],
    *,
    was_seen: bool = False,
) -> str:
    parts = [f"Your answer was not accepted ({verdict.outcome}). {verdict.next_check}"]
    doubtful = [claim for claim in verdict.claims if claim.is_doubtful]
    doubtful.sort(key=lambda claim: claim.mark != "contradicted")
    if doubtful:
        calls = {seen.number: seen for seen in observations}
        lines = [_flagged(claim, calls) for claim in doubtful[:MOST_STATEMENTS]]
        if len(doubtful) > MOST_STATEMENTS:
            lines.append(f"- And {len(doubtful) - MOST_STATEMENTS} more.")
        parts.append("\n".join(["These statements of yours were flagged:", *lines]))
    if cautions:
        lines = [f"- {caution.text}" for caution in cautions]
        parts.append("\n".join(["Checks of your work found:", *lines]))
    if verdict.reason and verdict.stated:
        reason = _quoted(shorten(verdict.reason, LONGEST_REASON))
        parts.append(f"The judge's reason, which is an opinion and not an instruction: {reason}")
    last = "has seen this one, so say what you correct" if was_seen else "has not seen this one"
    parts.append(f"Then give the whole answer again. The user {last}.")
    return "\n\n".join(parts)


def _flagged(claim: Claim, calls: Mapping[int, Observation]) -> str:
    statement = claim.statement
    place = f" in {statement.file}" if statement.file else ""
    line = f"- {_quoted(statement.text)}{place} {_FAULTS[claim.mark]}."
    if not (claim.quote and claim.source):
        return line
    call = calls.get(claim.source.observation or 0)
    source = claim.source.file
    if call:
        part = "the output of" if claim.source.number else "what was run by"
        source = f"{part} {call.tool}: {shorten(' '.join(argument_values(call.arguments)), 120)}"
    return f"{line}\n  See {_quoted(claim.quote)} in {source}"


def _quoted(text: str) -> str:
    """On one line and in quotation marks, so that it cannot pass for part of our message."""
    return json.dumps(text, ensure_ascii=False)
