"""Links what an answer says to where the tools showed it. An aid to a reviewer, not a verdict."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, Literal

from engine.judging.mentions import Kind, Mention, figures, mentions
from engine.records.observations import Observation
from engine.records.runs import FileChange

MOST_SIGHTINGS = 30
MOST_TRIES = 200
"""Lines of one output that are tested, for one claim, against all that the agent wrote."""
MOST_COMPARED = 20
MOST_LINES_COMPARED = 2000
LINE_REACH = 160
REPORT_SUFFIXES = (".md", ".txt", ".rst", ".csv", ".tsv", ".html")

Mark = Literal["seen", "request", "unseen"]

# What these tools show comes from a source even when it matches what they were asked for.
_READERS = frozenset({"read_file", "search_files", "fetch_url"})
_FILE_TOOLS = frozenset({"read_file", "write_file", "edit_file", "move_file", "delete_file"})
_WRITES_A_FILE = re.compile(r"(?<![0-9&])>|\btee\b")
_LINE_NUMBER = re.compile(r"^(?:\S+?:)?\s*\d+[:\t]|^\+")
_LINE_WITH_FIGURE = re.compile(r"^[^\d\n]{0,300}+\d.{0,300}+(?<! \[draft\])", re.MULTILINE)
_WORD = re.compile(r"[^\W\d]{3,}|\d+")


@dataclass(frozen=True)
class Claim:
    kind: Kind
    text: str
    file: str | None
    """The report that makes it; None for the answer."""
    start: int
    """Its offset in the answer, or in the report's diff."""
    mark: Mark
    source_line: str = ""
    """The line that shows it. For an unseen figure, the line most like its sentence, if any."""
    observation: Observation | None = None
    line_number: int = 0

    def as_json(self) -> dict[str, Any]:
        return vars(self) | {"observation": self.observation and self.observation.number}


@dataclass(frozen=True)
class _Sighting:
    line: str
    observation: Observation | None = None
    offset: int = 0


def check_claims(
    answer: str,
    changes: Sequence[FileChange],
    requests: Sequence[str],
    observations: Sequence[Observation],
    limit: int | None = None,
) -> list[Claim]:
    """The numbers, dates, paths, quotations and URLs, each with its mark."""
    made = list(islice(_claims_made(answer, changes), limit))
    wanted = {key: mention.kind for mention, _, _ in made for key in mention.keys if key}
    observed = _observed(wanted, observations)
    asked = {
        key: [_Sighting(_line_at(request, offset))]
        for request in requests
        for key, offset in _find(wanted, request)
    }
    unseen = (
        sentence
        for mention, _, sentence in made
        if mention.kind in ("number", "date")
        and not any(observed.get(key) or key in asked for key in mention.keys)
    )
    closest = _closest(list(dict.fromkeys(unseen)), observations)
    claims = []
    for mention, file, sentence in made:
        seen = [sighting for key in mention.keys for sighting in observed.get(key, ())]
        sightings = seen or [sighting for key in mention.keys for sighting in asked.get(key, ())]
        mark: Mark = "seen" if seen else "request" if sightings else "unseen"
        words, fallback = _words(sentence), closest.get(sentence, _Sighting(""))
        best = max(sightings, key=lambda s: len(words & _words(s.line)), default=fallback)
        line = best.observation.output.count("\n", 0, best.offset) + 1 if best.observation else 0
        place = (mention.kind, mention.text, file, mention.start)
        claims.append(Claim(*place, mark, best.line, best.observation, line))
    return claims


def _closest(sentences: Sequence[str], observations: Sequence[Observation]) -> dict[str, _Sighting]:
    """For each sentence, the observed line with a figure that shares most of its words."""
    wanted = {sentence: _words(sentence) for sentence in sentences[:MOST_COMPARED]}
    best = dict.fromkeys(wanted, (0, _Sighting("")))
    for seen in observations if wanted else ():
        if seen.source in ("draft", "recall"):
            continue
        for line in islice(_LINE_WITH_FIGURE.finditer(seen.output), MOST_LINES_COMPARED):
            words = _words(line[0])
            for sentence, own in wanted.items():
                shared = own & words
                if len(shared) >= best[sentence][0] and not all(map(str.isdigit, shared)):
                    best[sentence] = len(shared), _Sighting(line[0].strip(), seen, line.start())
    return {sentence: sighting for sentence, (_, sighting) in best.items()}


def _claims_made(
    answer: str, changes: Sequence[FileChange]
) -> Iterator[tuple[Mention, str | None, str]]:
    for mention in mentions(answer):
        yield mention, None, _line_at(answer, mention.start)
    for change in changes:
        if change.path.lower().endswith(REPORT_SUFFIXES):
            # Blanking what the run did not write keeps every offset the same as in the diff.
            added = "\n".join(
                f" {line[1:]}" if line.startswith("+") else " " * len(line)
                for line in change.diff.split("\n")
            )
            for mention in mentions(added):
                yield mention, change.path, _line_at(added, mention.start)


def _observed(
    wanted: dict[str, Kind], observations: Sequence[Observation]
) -> dict[str, list[_Sighting]]:
    found: dict[str, list[_Sighting]] = defaultdict(list)
    written = ""
    for seen in observations:
        arguments = _argument_texts(seen.arguments)
        given = "\n".join(arguments)
        if seen.tool in _FILE_TOOLS and not seen.failed:
            # The tool confirmed that the path exists, whoever wrote what is in it.
            paths = {argument.removeprefix("./") for argument in arguments if len(argument) < 999}
            for path in paths & {key for key, kind in wanted.items() if kind == "path"}:
                found[path].append(_Sighting(_line_at(seen.output, 0), seen))
        if seen.source == "draft" or (seen.tool == "run_shell" and _WRITES_A_FILE.search(given)):
            written += f"\n{given}"
        if seen.source in ("draft", "recall"):
            continue
        reads = seen.tool in _READERS and not seen.failed
        echoes = set() if reads else {key for key, _ in _find(wanted, given)}
        tries: Counter[str] = Counter()
        for key, offset in _find(wanted, seen.output):
            if key not in echoes and len(found[key]) < MOST_SIGHTINGS and tries[key] < MOST_TRIES:
                tries[key] += 1
                line = _line_at(seen.output, offset)
                if not _is_own_writing(seen, offset, line, "" if reads else written):
                    found[key].append(_Sighting(line, seen, offset))
    return found


def _is_own_writing(seen: Observation, offset: int, line: str, written: str) -> bool:
    if seen.tool == "search_files" and seen.output[offset : offset + 999].partition("\n")[
        0
    ].endswith(" [draft]"):
        return True
    bare = _LINE_NUMBER.sub("", line).strip()
    return bare in written and re.search(_apart(bare, r"\w", r"(?!\w)"), written) is not None


def _apart(text: str, not_after: str, ending: str) -> str:
    """A pattern that starts with the text itself, which `re` finds many times faster."""
    return rf"{re.escape(text)}(?<!{not_after}(?s:.){{{len(text)}}}){ending}"


def _find(wanted: dict[str, Kind], text: str) -> Iterator[tuple[str, int]]:
    yield from ((key, offset) for key, offset in figures(text) if key in wanted)
    lowered = text.lower()
    for key, kind in wanted.items():
        if (
            kind == "quotation"
            and max(words := key.lower().split(), key=len, default="") in lowered
        ):
            pattern, within = r"\s+".join(map(re.escape, words)), lowered
        elif kind in ("path", "url") and key in text:
            pattern, within = _apart(key, r"[\w.-]", r"/?(?![\w/-]|[.?]\w)"), text
        else:
            continue
        for match in islice(re.finditer(pattern, within), MOST_SIGHTINGS):
            yield key, min(match.start(), len(text))


def _argument_texts(arguments: str) -> list[str]:
    try:
        values = json.loads(arguments)
    except (ValueError, RecursionError):
        return [arguments]
    return [str(value) for value in (values.values() if isinstance(values, dict) else [values])]


def _line_at(text: str, offset: int) -> str:
    before = text[max(offset - LINE_REACH, 0) : offset].rpartition("\n")[2]
    return (before + text[offset : offset + LINE_REACH].partition("\n")[0]).strip()


def _words(text: str) -> set[str]:
    return {word if word.isdigit() else word[:4] for word in _WORD.findall(text.lower())}
