"""Checks the citations that a judge gives for its marks. Code never decides a mark."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from typing import Any, cast, get_args

from engine.base.text import LINE_NUMBER_MARK, without_line_numbers
from engine.judging import passages
from engine.judging.evidence import Evidence
from engine.records.claims import Claim, ClaimMark, SourceLine
from engine.records.observations import Observation

LONGEST_QUOTE = 1000
LINE_REACH = 160
"""Characters of a long line that are kept on each side of the place that was found."""
MOST_CITATIONS = 10
MOST_PLACES = 50

_WORST_FIRST: tuple[ClaimMark, ...] = ("contradicted", "unshown", "shown")


@dataclass(frozen=True)
class _Source:
    """A text that can be cited: a call's output, arguments or script, or a file's diff."""

    text: str
    observation: int | None = None
    file: str | None = None
    has_line_numbers: bool = True
    seen: str = ""
    """The part of it that the judge saw, if it may be searched for a likely line."""

    @cached_property
    def passages(self) -> list[tuple[str, set[str]]]:
        return [(text, passages.terms(text)) for text in passages.split(self.seen)]

    def line_at(self, offset: int) -> SourceLine:
        before = self.text[max(offset - LINE_REACH, 0) : offset].rpartition("\n")[2]
        after = self.text[offset : offset + 2 * LINE_REACH].partition("\n")[0]
        number = self.text.count("\n", 0, offset) + 1 if self.has_line_numbers else 0
        line = without_line_numbers(before + after).strip()
        return SourceLine(line, self.observation, self.file, number)


def check_claims(marks: object, evidence: Evidence) -> tuple[Claim, ...]:
    """The claims in a judge's list of marks. Whatever is malformed is dropped."""
    statements = dict(enumerate(evidence.statements.items, 1))
    sources = _Sources(evidence)
    claims: dict[int, Claim] = {}
    for entry in marks if isinstance(marks, list) else ():
        if not isinstance(entry, dict):
            continue
        number, mark = _as_number(entry.get("statement")), str(entry.get("mark")).lower()
        if number not in statements or mark not in get_args(ClaimMark):
            continue
        claim = _checked(Claim(statements[number], cast(ClaimMark, mark)), entry, sources)
        earlier = claims.get(number, claim)
        claims[number] = min(earlier, claim, key=lambda each: _WORST_FIRST.index(each.mark))
    return tuple(claims[number] for number in sorted(claims))


class _Sources:
    """The texts behind each thing that a judge can cite, made when it is first cited."""

    def __init__(self, evidence: Evidence) -> None:
        work, state = evidence.work, evidence.state
        self.observations = {o.number: o for o in (*work.earlier_observations, *work.observations)}
        self.diffs = {change.path: change.diff for change in work.changes}
        entries = [*state.get("earlier_observations", ()), *state.get("observations", ())]
        self._seen = {entry["number"]: entry["output"] for entry in entries}
        self._seen |= {
            e["path"]: e.get("diff", "") for e in state.get("file_changes", ()) if "path" in e
        }
        self._made: dict[int | str, list[_Source]] = {}

    def of(self, cited: int | str) -> list[_Source]:
        if cited not in self._made:
            seen = self._seen.get(cited, "")
            if isinstance(cited, str):
                self._made[cited] = list(_diff_sources(cited, self.diffs[cited], seen))
            else:
                self._made[cited] = list(_call_sources(self.observations[cited], seen))
        return self._made[cited]


def _call_sources(call: Observation, seen: str) -> Iterator[_Source]:
    yield _Source(call.output, call.number, seen=seen)
    for text in (*call.scripts.values(), *argument_values(call.arguments), call.arguments):
        yield _Source(text, call.number, has_line_numbers=False)


def _diff_sources(path: str, diff: str, seen: str) -> Iterator[_Source]:
    yield _Source(diff, file=path, seen=seen)
    # A quotation of several lines may leave out their signs.
    yield _Source(re.sub(r"(?m)^[-+]", " ", diff), file=path)


def argument_values(arguments: str) -> list[str]:
    with suppress(ValueError, RecursionError):
        if isinstance(values := json.loads(arguments), dict):
            return [value for value in values.values() if isinstance(value, str)]
    return []


def _checked(claim: Claim, entry: dict[str, Any], sources: _Sources) -> Claim:
    cited = [*_as_list(entry.get("observations")), *_as_list(entry.get("files"))]
    numbers = [n for n in dict.fromkeys(map(_as_number, cited)) if n in sources.observations]
    files = [path for path in sources.diffs if path in cited]
    claim = replace(claim, observations=tuple(numbers), files=tuple(files))
    citations: list[int | str] = [*numbers, *files]
    texts = [text for each in citations[:MOST_CITATIONS] for text in sources.of(each)]

    for quote in _spellings(entry.get("quote")):
        found = [(text, offset) for text in texts for offset in _places(quote, text.text)]
        if found:
            lines = (text.line_at(offset) for text, offset in found)
            wanted = passages.terms(claim.statement.text)
            line = max(lines, key=lambda line: len(wanted & passages.terms(line.text)))
            return replace(claim, quote=quote, source=line)
    return replace(claim, source=_likeliest_line(claim, texts))


def _spellings(quote: object) -> list[str]:
    """A judge reads the record as JSON, and may copy its escapes."""
    if not isinstance(quote, str) or not quote.strip() or len(quote) > LONGEST_QUOTE:
        return []
    spellings = [quote.strip()]
    with suppress(ValueError):
        spellings.append(json.loads(f'"{quote}"').strip())
    return [spelling for spelling in dict.fromkeys(spellings) if spelling]


def _places(quote: str, text: str) -> Iterator[int]:
    """Where a quotation occurs, whatever its white space, but never inside a longer number.

    It may leave out a file's line numbers, and a line number alone is no match.
    """
    pattern = rf"(?:\s|(?<=\n)\d+{LINE_NUMBER_MARK})+".join(map(re.escape, quote.split()))
    if quote[-1].isdigit():
        pattern += rf"(?![\d{LINE_NUMBER_MARK}])" if quote.isdigit() else r"(?!\d)"
    for match in islice(re.finditer(pattern, text), MOST_PLACES):
        if not (quote[0].isdigit() and text[match.start() - 1 : match.start()].isdigit()):
            yield match.start()


def _likeliest_line(claim: Claim, sources: Sequence[_Source]) -> SourceLine | None:
    """The cited line that shares most with a statement. A figure counts for three words."""
    statement = claim.statement
    wanted = passages.terms(statement.text)
    # One word may lead to the line that refutes a statement, but is no sign of one that shows it.
    best, best_score = None, 0 if claim.is_doubtful else 2
    for source in sources:
        if source.file and source.file == statement.file:
            continue  # a report is no evidence for itself
        for text, terms in source.passages:
            score = sum(3 if passages.is_figure(term) else 1 for term in terms & wanted)
            if score > best_score and (offset := source.text.find(text)) >= 0:
                best, best_score = source.line_at(offset), score
    return best


def _as_list(value: object) -> list[object]:
    return value if isinstance(value, list) else [value]


def _as_number(value: object) -> int:
    """Numbers count from 1, so 0 stands for anything that is not one."""
    text = str(value) if isinstance(value, int | str) else ""
    return int(text) if text.isdecimal() and len(text) < 10 else 0
