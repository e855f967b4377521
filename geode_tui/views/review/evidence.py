"""The Evidence tab: each call with what it showed, and the claims that rest on it."""

from engine.base.text import count, shorten
from engine.runtime.run_detail import RunDetail
from geode_tui.views import labels
from geode_tui.views.overview import preview_rows, rule_file_rows
from geode_tui.views.rows import Row, heading, row
from geode_tui.views.timeline import observation_detail, observation_title
from geode_tui.views.verdicts import by_attempt, verdict_rows

MOST_CALLS = 200
MOST_CLAIMS_A_CALL = 3


def evidence_rows(detail: RunDetail, width: int) -> list[Row]:
    """Failures come first, then what doubtful claims cite, and the agent's own writing last.

    A call's row has the role `stop`.
    """
    rows = _calls(detail) or [row(("No tool was used, so there is no evidence.", "warn"))]
    for number, verdicts in reversed(list(enumerate(by_attempt(detail.verdicts)[:-1], 1))):
        rows += heading("Earlier verdict", (f"on answer {number}", "dim"))
        rows += verdict_rows(verdicts, min(width, 60))
    return [*rows, *rule_file_rows(detail)]


def _calls(detail: RunDetail) -> list[Row]:
    doubted = {number for claim in detail.doubtful_claims for number in claim.observations}
    ordered = sorted(
        detail.observations,
        key=lambda seen: (
            not seen.failed,
            seen.number not in doubted,
            seen.source == "draft",
            seen.run_id != detail.run.id,
        ),
    )
    claims = [*detail.doubtful_claims, *(c for c in detail.claims if not c.is_doubtful)]
    rows = []
    for seen in ordered[:MOST_CALLS]:
        opens = observation_detail(seen)
        earlier = ("" if seen.run_id == detail.run.id else "  earlier in the thread", "dim")
        title = observation_title(seen)
        rows.append(row((" ", "stop part"), *title, earlier, clip=True, opens=opens))
        rows += preview_rows(seen, opens)
        citing = [claim for claim in claims if seen.number in claim.observations]
        for claim in citing[:MOST_CLAIMS_A_CALL]:
            sign, words, role = labels.MARKS[claim.mark]
            text = shorten(claim.statement.text, 300), "" if claim.is_doubtful else "dim"
            at_line = observation_detail(seen, claim.source.number if claim.source else 0)
            mark = f"{sign} {words}  ", role
            rows.append(row(("  └ ", "faint"), mark, text, clip=True, opens=at_line))
        if len(citing) > MOST_CLAIMS_A_CALL:
            more = count(len(citing) - MOST_CLAIMS_A_CALL, "more claim")
            rows.append(row(("  └ ", "faint"), (f"and {more}", "dim")))
    if len(ordered) > MOST_CALLS:
        rows.append(row((f"{len(ordered) - MOST_CALLS:,} more are in the timeline.", "dim")))
    return rows
