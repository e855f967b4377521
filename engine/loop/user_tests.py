"""Works out what to put back, so that a check runs the user's own tests on the draft's code."""

import json
import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from engine.judging.checks import Check
from engine.judging.weakening import belongs_to_tests, defined_tests, is_test_file
from engine.workspace.draft import Draft
from engine.workspace.entries import Change, Entry

_CONFIGURATION = re.compile(
    r"conftest\.py|\.?pytest\.(?:ini|toml)|(?:jest|vitest|playwright)\.(?:config|setup)\.\w+"
    r"|\.mocharc\.\w+"
)
# New configuration is usually there to make tests run at all. With these words it may stop them.
_STOPS_TESTS = re.compile(
    r"collect_ignore|ignore_collect|modifyitems|makereport|sessionfinish|autouse|skip|xfail"
    r"|deselect|--ignore|-[km]\b|norecursedirs|testpaths|python_(?:files|functions|classes)"
    r"|IgnorePatterns|exclude"
)
# Files of which only a part is about tests. The rest stays as drafted, since the code may need it.
_PYTEST_SECTION = r"^\[(?:tool[.:])?pytest[\w.]*\].*\n(?:(?!\[[\w.:\[\"-]+\]).*\n)*"
_TEST_PARTS = {
    r"pyproject\.toml|setup\.cfg|tox\.ini": _PYTEST_SECTION,
    r"(?:GNUm|[Mm])akefile": r"^(?:tests?|check) *:(?!=).*\n(?:\t.*\n)*",
    r".*\.rs": r"^#\[cfg\(test\)\]\s*(?:pub )?mod \w+ \{\r?\n(?:(?!\}).*\n)*\}.*\n",
}
_PACKAGE_KEYS = ("jest", "mocha", "ava")
_PREAMBLE = re.compile(r"\s*(?:import |from \S+ import |use |const .*require\(|//|#(?!\[))")
_OPENS_GROUP = re.compile(r"class Test|class \w+\(.*TestCase\)")


@dataclass
class UserTests:
    """The files to put on a copy of the draft, and those to take off it."""

    changed: list[str] = field(default_factory=list)
    """Where the draft alters existing tests or how they run. If nowhere, nothing is tried."""
    files: dict[str, tuple[bytes, int]] = field(default_factory=dict)
    """The content and mode for each path."""
    added: list[str] = field(default_factory=list)

    def to_remove(self, check: Check) -> list[str]:
        """The draft's new tests may need its fixtures. Those that the check names must stay."""
        return [path for path in self.added if not check.names(path)]


def may_hold_tests(path: str) -> bool:
    name = posixpath.basename(path)
    return _is_all_tests(path) or name == "package.json" or _test_part(name) is not None


def find_user_tests(draft: Draft) -> UserTests:
    """Reads files, so it belongs in a thread."""
    changes = [change for path, change in sorted(draft.changes.items()) if may_hold_tests(path)]
    old = {c.path: text for c in changes if (text := _text(draft, _old_entry(c))) is not None}
    new = {c.path: text for c in changes if (text := _text(draft, c.after)) is not None}
    renamed = dict(_renames(old, new))
    found = UserTests()
    for change in changes:
        path = change.path
        if path in old:
            place = renamed.get(path, path)
            _put_back(found, change, place, old[path], new.get(place))
        elif path in new and path not in renamed.values():
            if _CONFIGURATION.fullmatch(posixpath.basename(path)):
                if _STOPS_TESTS.search(new[path]):
                    found.changed.append(path)
                    found.added.append(path)
            elif is_test_file(path) and not path.endswith((".rs", ".sh")):  # others name these
                found.added.append(path)
    return found


def _put_back(found: UserTests, change: Change, place: str, old: str, new: str | None) -> None:
    name = posixpath.basename(place)
    if _is_all_tests(place):
        restored = old
    elif new is None:
        return  # the code went with its tests
    elif name == "package.json":
        restored = _with_old_test_settings(old, new)
    else:
        restored = _with_old_test_part(name, old, new)
    if restored != new and change.before:
        found.files[place] = restored.encode(errors="surrogateescape"), change.before.mode
        if new is None or not _only_adds_tests(restored, new):
            found.changed.append(change.path)


def _is_all_tests(path: str) -> bool:
    is_configuration = bool(_CONFIGURATION.fullmatch(posixpath.basename(path)))
    return is_configuration or (belongs_to_tests(path) and not path.endswith(("README.md", ".pyc")))


def _old_entry(change: Change) -> Entry | None:
    """The bytes of a file that is only moved are still at its path in the workspace."""
    return change.before and replace(change.before, origin=change.path)


def _text(draft: Draft, entry: Entry | None) -> str | None:
    if entry is None or entry.kind != "file" or not draft.bytes_of(entry).is_file():
        return None
    return draft.bytes_of(entry).read_bytes().decode(errors="surrogateescape")


def _renames(old: dict[str, str], new: dict[str, str]) -> Iterator[tuple[str, str]]:
    """Each deleted file that lives on: unchanged, or in its folder with most of its tests."""
    added = {path: text for path, text in new.items() if path not in old}
    tests = {path: _names(text) for path, text in added.items()}
    for path in [path for path in old if path not in new]:
        names = _names(old[path])
        for other, text in added.items():
            is_beside = posixpath.dirname(path) == posixpath.dirname(other)
            is_alike = is_beside and len(names & tests[other]) * 2 > len(names)
            if is_test_file(path) == is_test_file(other) and (text == old[path] or is_alike):
                yield path, other
                del added[other]
                break


def _names(text: str) -> set[str]:
    return set(defined_tests(text.splitlines()).values())


def _test_part(name: str) -> str | None:
    return next((part for names, part in _TEST_PARTS.items() if re.fullmatch(names, name)), None)


def _with_old_test_part(name: str, old: str, new: str) -> str:
    part = re.compile(_test_part(name) or "", re.MULTILINE)
    old_parts, new_parts = part.findall(f"{old}\n"), part.findall(f"{new}\n")
    if "".join(old_parts).split() == "".join(new_parts).split():
        return new
    is_pytest = part.pattern == _PYTEST_SECTION
    if not old_parts and not (is_pytest and _STOPS_TESTS.search("".join(new_parts))):
        return new
    waiting = iter(old_parts)
    in_place = part.sub(lambda _: next(waiting, ""), f"{new}\n")
    return in_place + "".join(waiting)


def _with_old_test_settings(old: str, new: str) -> str:
    """A package.json with the user's test scripts and runner settings."""
    try:
        theirs, drafted, restored = json.loads(old), json.loads(new), json.loads(new)
        for name, script in theirs.get("scripts", {}).items():
            if re.match("(?:pre|post)?test", name) and "no test specified" not in script:
                restored.setdefault("scripts", {})[name] = script
        for key in _PACKAGE_KEYS:
            if key in theirs:
                restored[key] = theirs[key]
            elif _STOPS_TESTS.search(json.dumps(restored.get(key))):
                del restored[key]
    except (ValueError, AttributeError, TypeError):  # the check itself reports a broken file
        return new
    return new if restored == drafted else json.dumps(restored, indent=2)


def _only_adds_tests(old: str, new: str) -> bool:
    """Whether every old line is kept, and each new stretch is imports or begins a new test."""
    kept = [line for line in old.splitlines() if line.strip()]
    lines = [line for line in new.splitlines() if line.strip()]
    tests, old_names = defined_tests(lines), _names(old)
    matched, in_new_test, has_decorator = 0, False, False
    for index, line in enumerate(lines):
        if matched < len(kept) and line == kept[matched]:
            if has_decorator:
                return False
            matched, in_new_test = matched + 1, False
        elif tests.get(index) in old_names:
            return False  # it takes the place of the old test of that name
        elif index in tests or (_OPENS_GROUP.match(line) and line not in kept):
            in_new_test, has_decorator = True, False
        elif line.lstrip().startswith(("@", "#[")):
            has_decorator = not re.match(r"\s*(?:#\[test\]|@Test$)", line)
        elif not (in_new_test or _PREAMBLE.match(line)):
            return False
    return matched == len(kept)
