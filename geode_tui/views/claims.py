"""A claim beside the evidence that it rests on."""

from typing import TYPE_CHECKING

from engine.base.text import count, shorten
from engine.records.claims import Claim
from geode_tui.views import labels
from geode_tui.views.markdown.inline import inline_highlights
from geode_tui.views.rows import Row, Span, highlighted, row

if TYPE_CHECKING:
    from engine.runtime.run_detail import RunDetail


def doubt_rows(run_detail: "RunDetail", most: int | None = None) -> list[Row]:
    doubtful = run_detail.doubtful_claims
    rows = [each for claim in doubtful[:most] for each in claim_rows(claim, run_detail)]
    if most and len(doubtful) > most:
        rows.append(row((f"And {count(len(doubtful) - most, 'more claim')} in doubt.", "warn")))
    return rows


def claim_rows(claim: Claim, run_detail: "RunDetail") -> list[Row]:
    sign, words, role = labels.MARKS[claim.mark]
    statement = claim.statement
    place = (f"  in {statement.file}" if statement.file else "", "dim")
    text = shorten(statement.text, 300)
    claimed = highlighted(text, [] if statement.file else inline_highlights(text))
    title = row((f"{sign} {words}  ", f"strong {role}"), *claimed, place, indent=2)
    return [title, *_source_rows(claim, run_detail)]


def _source_rows(claim: Claim, run_detail: "RunDetail") -> list[Row]:
    source, rows = claim.source, []
    if source:
        start = source.text.find(claim.quote) if claim.quote else -1
        marks = [(start, start + len(claim.quote), "strong")] if start >= 0 else []
        rows.append(row(("  │ ", "dim"), *highlighted(source.text, marks), indent=4))
    if origin := _origin(claim, run_detail):
        rows.append(row(("  └ ", "dim"), *origin, clip=True))
    return rows


def _origin(claim: Claim, run_detail: "RunDetail") -> list[Span]:
    source = claim.source
    lead = "closest line, from " if source and not claim.quote else ""
    if source and source.file:
        return [(f"{lead}the change to {source.file}", "dim")]
    cited = source.observation if source else next(iter(claim.observations), None)
    if seen := run_detail.observation(cited):
        note = f" [{seen.note}]" if seen.note else ""
        return [(f"{lead}{labels.observed_call(seen)}", "dim"), (note, "warn")]
    return [(f"the change to {path}", "dim") for path in claim.files[:1]]
