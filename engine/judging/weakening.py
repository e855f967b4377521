"""Finds in a diff the existing tests that it removes or skips."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from engine.base.text import shorten
from engine.records.cautions import Caution
from engine.records.runs import FileChange

MOST_FILES = 5
MOST_NAMES = 5

_TEST_FILE = re.compile(
    r"(?:^|/)(?:test_[^/]*\.py|tests?\.(?:py|rs|[cm]?[jt]s|sh)|[^/]*_test\.(?:py|go)"
    r"|[^/]*[.-](?:test|spec)\.[cm]?[jt]sx?|(?:Test[A-Z]\w*|\w+(?:Tests?|IT))\.(?:java|kt))$"
    r"|(?:^|/)(?:tests?|__tests__)/.*\.(?:[cm]?[jt]sx?|rs|java|kt)$"
)
_TEST_FOLDER = re.compile(r"(?:^|/)(?:tests?|__tests__|__snapshots__|testdata)/")
_DEFINITION = re.compile(
    r"\s*(?:(?:async )?def (test\w*)\(|func (?:\(.*?\) )?(Test\w+)\("
    r"|[xf]?(?:it|test|describe)(?:\.\w+)*\(\s*(?:'([^']+)'|\"([^\"]+)\"|`([^`]+)`))"
)
# In Rust and Java a function is a test because of the attribute above it.
_ATTRIBUTE = re.compile(r"\s*(?:#\[(?:\w+::)?(?:rs)?test\b|@(?:Parameterized)?Test\b)")
_FUNCTION = re.compile(r"\b(?:fn|void|fun) (\w+)\s*\(")
_SKIP_ABOVE = re.compile(
    r"\s*(?:@(?:\w+\.)*(?:skip\w*|xfail|expectedFailure|Disabled\w*|Ignore)\b|#\[ignore\b)"
)
_SKIP_WITHIN = re.compile(
    r"\s*(?:(?:if .*: )?(?:pytest\.(?:skip|xfail)|self\.skipTest|raise (?:\w+\.)?SkipTest)\b"
    r"|pytestmark\b.*\b(?:skip|xfail)|(?:t|this)\.[sS]kip\w*\(|x(?:it|test|describe)\("
    r"|(?:it|test|describe)(?:\.(?:skip|todo|failing)\b|\(.*\{\s*(?:skip|todo):))"
)
_ONLY = re.compile(r"\s*(?:(?:it|test|describe)\.only|fit|fdescribe)\(")


def is_test_file(path: str) -> bool:
    """Whether a runner would look for tests in it."""
    return bool(_TEST_FILE.search(path))


def belongs_to_tests(path: str) -> bool:
    """Whether it is a test file, or a helper, fixture or snapshot in a folder of tests."""
    return is_test_file(path) or bool(_TEST_FOLDER.search(path))


def defined_tests(lines: Sequence[str]) -> dict[int, str]:
    """The name of each test, by the index of the line that defines it."""
    names, has_attribute = {}, False
    for index, line in enumerate(lines):
        has_attribute = has_attribute or bool(_ATTRIBUTE.match(line))
        if found := _DEFINITION.match(line):
            names[index] = next(filter(None, found.groups()))
        elif has_attribute and (found := _FUNCTION.search(line)):
            names[index], has_attribute = found[1], False
    return names


def weakening_cautions(changes: Sequence[FileChange], subject: str = "The draft") -> list[Caution]:
    """A test that is only renamed, or moved to another test file, is not removed."""
    hunks = [
        _Hunk.read(change, text)
        for change in changes
        if is_test_file(change.path) or change.path.endswith(".rs")
        for text in re.split(r"^@@.*\n", change.diff, flags=re.MULTILINE)
    ]
    before = Counter(name for hunk in hunks for name in hunk.old_tests.values())
    after = Counter(name for hunk in hunks for name in hunk.new_tests.values())
    gone, new = set(before - after), set(after) - set(before)
    moved_lines = {line[1:].strip() for hunk in hunks for line in hunk.lines if line[0] == "-"}
    findings: dict[tuple[str, str], list[str]] = {}
    for hunk in hunks:
        for finding in hunk.removed(gone, new):
            findings.setdefault(("removes", hunk.change.path), []).append(finding)
        for finding in hunk.skipped(new, moved_lines):
            findings.setdefault(("skips", hunk.change.path), []).append(finding)
    for change in changes:
        if is_test_file(change.moved_from or "") and not is_test_file(change.path):
            findings["removes", change.moved_from or ""] = [f"the file is now {change.path}"]
    texts = [
        f"{subject} {verb} existing tests in {path}: {some_of(found)}."
        for (verb, path), found in findings.items()
    ]
    if others := [path for _, path in findings][MOST_FILES:]:
        texts[MOST_FILES:] = [f"{subject} also removes or skips tests in {some_of(others)}."]
    return [Caution("weakened_tests", text) for text in texts]


def some_of(names: Sequence[str]) -> str:
    shown = ", ".join(shorten(name, 200) for name in names[:MOST_NAMES])
    return f"{shown} and {len(names) - MOST_NAMES} more" if len(names) > MOST_NAMES else shown


@dataclass(frozen=True)
class _Hunk:
    """A hunk's signed lines, and the tests that it has before and after, by line."""

    change: FileChange
    lines: list[str]
    old_tests: dict[int, str]
    new_tests: dict[int, str]

    @classmethod
    def read(cls, change: FileChange, text: str) -> "_Hunk":
        lines = [line[:400] for line in text.split("\n") if line[:1] in ("+", "-", " ")]
        old = defined_tests(["" if line[0] == "+" else line[1:] for line in lines])
        new = defined_tests(["" if line[0] == "-" else line[1:] for line in lines])
        return cls(change, lines, old, new)

    def removed(self, gone: set[str], new: set[str]) -> Iterator[str]:
        for index, name in self.old_tests.items():
            is_renamed = self.new_tests.get(index + 1) in new
            if name in gone and self.new_tests.get(index) != name and not is_renamed:
                yield f"`{name}`"

    def skipped(self, new: set[str], moved_lines: set[str]) -> Iterator[str]:
        is_new_file = self.change.action == "added"
        for index, line in enumerate(self.lines):
            text = line[1:].strip()
            if line[0] != "+" or text in moved_lines:
                continue
            if _SKIP_ABOVE.match(text):
                name = next((n for i, n in self.new_tests.items() if i >= index), None)
            elif _SKIP_WITHIN.match(text):
                name = next((n for i, n in reversed(self.new_tests.items()) if i <= index), None)
            else:
                if _ONLY.match(text) and not is_new_file:
                    yield f'all but "{text}"'
                continue
            if name and name not in new:
                yield f'`{name}`, with "{text}"'
            elif not name and not is_new_file:
                yield f'"{text}"'
