"""Shareable copies of the lab's records, and the check that they still give their figures."""

import hashlib
import json
import os
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal

from pydantic import BaseModel, Field, ValidationError

from engine.base.errors import Refused, UsageError
from engine.base.text import shorten
from engine.lab.answers import answer_rows, read_answers
from engine.lab.metrics import Figures
from engine.lab.report import report_file
from engine.lab.report_options import ReportOptions
from engine.lab.trials.records import TrialFile, is_trial
from engine.lab.trials.report import trial_report

SUMS = "SHA256SUMS"
_LATER_FIGURES = ("by_label", "marks")
MANIFEST = "manifest.json"

_SUM = re.compile(r"([0-9a-f]{64})  (.*\S)")


class BundlePart(BaseModel):
    """One file of records, with a report of its own. Parts are never pooled."""

    kind: Literal["panel", "trial"]
    number: int
    source_name: str
    source_sha256: str
    """The hash of the private original. The hash of the public copy is in `SUMS`."""

    @property
    def records(self) -> str:
        return f"{self.kind}-{self.number}.jsonl"

    @property
    def report(self) -> str:
        return f"{self.kind}-{self.number}.report.json"


class Manifest(BaseModel):
    """A bundle's table of contents. `method` holds the options that its reports were made with."""

    format: Literal[1] = 1
    made_with: str
    method: ReportOptions
    parts: list[BundlePart] = Field(min_length=1)


@dataclass(frozen=True)
class Bundle:
    """A folder of records and reports that has just been written or checked."""

    digest: str
    """The SHA-256 of `SUMS`, and so of every byte."""
    reports: list[tuple[BundlePart, Figures]]


def write_bundle(
    sources: Sequence[Path], folder: Path, redact: Callable[[str], str], options: ReportOptions
) -> Bundle:
    """The folder appears whole or not at all. Its figures are worked out from the public copies."""
    if os.path.lexists(folder):
        raise UsageError(f"{folder} exists already. Name a new folder.")
    if not folder.parent.is_dir():
        raise UsageError(f"{folder.parent} is not a folder. Make it first.")
    with TemporaryDirectory(dir=folder.parent, prefix=".bundle-") as scratch:
        partial = Path(scratch, "bundle")
        partial.mkdir()
        public = _RecordRedactor(redact)
        parts = [_copy(path, number, partial, public) for number, path in enumerate(sources, 1)]
        reports = [(part, _figures(partial, part, options)) for part in parts]
        manifest = Manifest(made_with=version("geode-tui"), method=options, parts=parts)
        for part, figures in reports:
            (partial / part.report).write_bytes(_as_document(figures))
        (partial / MANIFEST).write_bytes(_as_document(manifest.model_dump()))
        (partial / SUMS).write_bytes(_sums(partial))
        partial.rename(folder)
    return Bundle(_sha256(folder / SUMS), reports)


def reproduce(folder: Path, digest: str | None = None) -> Bundle:
    """Check every byte, and then work out every figure again.

    Without `digest`, someone who rewrites records, reports and sums to agree is not found out.
    """
    if not folder.is_dir():
        raise UsageError(f"{folder} is not a folder. Name one that `geode-tui lab bundle` wrote.")
    _check_bytes(folder)
    actual = _sha256(folder / SUMS)
    if digest and digest.strip().lower() != actual:
        raise Refused(f"{folder} is not the bundle with that digest: its own is {actual}.")
    try:
        manifest = Manifest.model_validate_json((folder / MANIFEST).read_bytes())
    except (FileNotFoundError, ValidationError):
        raise Refused(f"{folder} has no {MANIFEST} that this version can read.") from None
    named = {name for part in manifest.parts for name in (part.records, part.report)}
    if odd := {*os.listdir(folder)} ^ {*named, MANIFEST, SUMS}:
        raise Refused(f"{folder} and its {MANIFEST} disagree about {min(odd)}.")
    reports = [(part, _figures(folder, part, manifest.method)) for part in manifest.parts]
    for part, figures in reports:
        stored = (folder / part.report).read_bytes()
        if stored != _as_document(_only_those_in(stored, figures)):
            raise Refused(
                f"{part.report} does not follow from {part.records}. The bundle was made with "
                f"geode-tui {shorten(manifest.made_with, 20)}, and this is {version('geode-tui')}."
            )
    return Bundle(actual, reports)


def _only_those_in(stored: bytes, figures: Any) -> Any:
    """The figures, less any kind that the version which wrote a report did not work out."""
    if isinstance(figures, list):
        return [_only_those_in(stored, each) for each in figures]
    if not isinstance(figures, dict):
        return figures
    return {
        name: _only_those_in(stored, value)
        for name, value in figures.items()
        if name not in _LATER_FIGURES or f'"{name}":'.encode() in stored
    }


class _RecordRedactor:
    """Redacts all text in a record. Texts that become equal are numbered, so no items merge."""

    def __init__(self, redact: Callable[[str], str]) -> None:
        self._redact = redact
        self._user = re.compile(rf"(?<![\w/]){re.escape(str(Path.home()))}(?![\w-])(?<=[^/])")
        self._uses: Counter[str] = Counter()
        self._known: dict[str, str] = {}

    def __call__(self, value: Any) -> Any:
        match value:
            case str():
                if value not in self._known:
                    self._known[value] = self._text(value)
                return self._known[value]
            case list() | tuple():
                return [self(item) for item in value]
            case dict():
                return {self(key): self(item) for key, item in value.items()}
        return value

    def _text(self, text: str) -> str:
        public = self._user.sub("~", self._redact(text))
        self._uses[public] += 1
        return public if self._uses[public] == 1 else f"{public} ({self._uses[public]})"


def _copy(source: Path, number: int, folder: Path, public: _RecordRedactor) -> BundlePart:
    if not source.is_file():
        raise UsageError(f"{source} is not a file. Name one of recorded answers, or a trial's.")
    kind: Literal["panel", "trial"] = "trial" if is_trial(source) else "panel"
    lines = _trial_lines if kind == "trial" else _panel_lines
    before, rows = source.stat(), lines(source)  # a faulty file is refused before it is hashed
    name, digest = public(source.name), _sha256(source)
    part = BundlePart(kind=kind, number=number, source_name=name, source_sha256=digest)
    with (folder / part.records).open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(f"{json.dumps(public(row))}\n" for row in rows)
    after = source.stat()
    if after.st_size != before.st_size or after.st_mtime != before.st_mtime:
        raise Refused(f"{source} is still being recorded to. Bundle it afterwards.")
    return part


def _trial_lines(source: Path) -> Iterator[dict[str, Any]]:
    records = TrialFile.read(source)
    return (line.model_dump() for line in (records.plan, *records.runs.values()))


def _panel_lines(source: Path) -> Iterator[dict[str, Any]]:
    """Every line, so an outage is kept even if a later answer took its place."""
    read_answers(source)  # refuses a faulty file by its own name and line
    return (answer.as_json() for _, answer in answer_rows(source))


def _figures(folder: Path, part: BundlePart, options: ReportOptions) -> Figures:
    path = folder / part.records
    if part.kind == "trial":
        return trial_report(TrialFile.read(path), options)
    return report_file(path, options)


def _check_bytes(folder: Path) -> None:
    for path in sorted(folder.iterdir()):
        if path.is_symlink() or not path.is_file():
            raise Refused(f"{path} is not a plain file, so it is no part of a bundle.")
    if not (folder / SUMS).exists():
        raise Refused(f"{folder} has no {SUMS}, so it is not a whole bundle.")
    listed, actual = (folder / SUMS).read_bytes(), _sums(folder)
    if listed == actual:
        return
    before, now = (
        {name: digest for digest, name in _SUM.findall(os.fsdecode(sums))}
        for sums in (listed, actual)
    )
    faults = [
        *(f"{name} is missing" for name in before if name not in now),
        *(f"{name} was added" for name in now if name not in before),
        *(f"{name} was changed" for name in now if before.get(name, now[name]) != now[name]),
    ]
    said = shorten("; ".join(faults), 400) or f"{SUMS} itself was changed"
    raise Refused(f"{folder} does not match its {SUMS}: {said}.")


def _sums(folder: Path) -> bytes:
    """In the form that `sha256sum --check` reads."""
    names = sorted(set(os.listdir(folder)) - {SUMS})
    return os.fsencode("".join(f"{_sha256(folder / name)}  {name}\n" for name in names))


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _as_document(value: Any) -> bytes:
    return f"{json.dumps(value, indent=2)}\n".encode()
