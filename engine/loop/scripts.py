"""Keeps the files that the agent wrote and a command ran, as they were when it ran them."""

import json
import os
import posixpath
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Protocol

from engine.base.errors import GeodeError
from engine.base.redaction import Redactor
from engine.base.text import decode, is_binary
from engine.judging.checks import check_in, may_edit, relative_to
from engine.judging.command_lines import SHELLS, Step, steps_of
from engine.judging.weakening import is_test_file
from engine.workspace.draft import Draft

LONGEST_SCRIPT = 20_000
LONGEST_IN_ALL = 60_000
LARGEST_READ = 1_000_000
MOST_FILES_READ = 40

_INTERPRETER = re.compile(
    r"python|node|deno|bun|tsx|ts-node|ruby|perl|php|lua|R|Rscript|julia|java|(?:ba|da|z)?sh"
    r"|source|\.|sqlite3|duckdb|psql"
)
_RUNS_FILE_AFTER_F = re.compile(r"[gm]?awk|sed|jq|g?make")
_COMPILER = re.compile(r"go|rustc|javac|g?cc|[gc]\+\+|clang\+*")
_MAKEFILES = ("GNUmakefile", "makefile", "Makefile")
_PYTHON_IMPORT = re.compile(
    r"(?:^|;)[ \t]*(?:from +([\w.]+) +import +\(?([\w, ]*)|import +([\w., ]+))", re.MULTILINE
)
_RELATIVE_IMPORT = re.compile(r"""(?:require\(|import\(?|from)\s*["'](\.\.?/[^"']+)["']""")
_JAVASCRIPT_ENDINGS = ("", ".js", ".mjs", ".cjs", ".ts", "/index.js")


class WrittenFiles(Protocol):
    """The files that a command finds when it runs, by their paths from `root`."""

    root: str

    @property
    def written(self) -> Mapping[str, bool]:
        """The paths that the agent has written, each with whether it is new."""

    def read(self, path: str) -> tuple[str, bool]:
        """A file's text, or nothing, and whether the agent wrote it."""

    def original(self, path: str) -> str:
        """A file's text before the agent's work."""


def scripts_run_by(command: str, files: WrittenFiles, redact: Redactor) -> dict[str, str]:
    """For a command that has run elsewhere, where only what came before it is known."""
    if not (files.written or "<<" in command):
        return {}
    return _as_shown(_Search(files).through(command), redact)


class ScriptRecorder:
    """Finds one command line's scripts. Make it before the command runs, and ask it afterwards."""

    def __init__(self, draft: Draft, command: str) -> None:
        self._draft, self._command = draft, command
        search = _Search(_DraftFiles(draft))
        self._before = search.through(command) if _has_written(draft, command) else {}

    def scripts(self, redact: Redactor) -> dict[str, str]:
        found = dict(self._before)
        if _has_written(self._draft, self._command):
            search = _Search(_DraftFiles(self._draft))
            after = search.through(self._command)
            # The later text is the one that ran only if an earlier step may have written it.
            found |= {path: after[path] for path in after if path in search.run_after_an_edit}
        return _as_shown(found, redact)


def _as_shown(found: Mapping[str, str], redact: Redactor) -> dict[str, str]:
    shown, room = {}, LONGEST_IN_ALL
    for path, text in found.items():
        shown[redact(path)] = _bounded(redact(text), min(LONGEST_SCRIPT, max(room, 0)))
        room -= len(text[:LONGEST_SCRIPT])
    return shown


def _has_written(draft: Draft, command: str) -> bool:
    return bool(draft.changes or draft.byproduct_times or re.search("<<|/tmp|TMPDIR", command))


def _bounded(text: str, limit: int) -> str:
    if len(text) <= limit:
        return text
    half = limit // 2
    cut = f"[… {len(text) - 2 * half:,} characters left out …]"
    return f"{text[:half]}\n{cut}\n{text[len(text) - half :]}"


class _DraftFiles:
    """The `WrittenFiles` of one of our own runs."""

    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self.root = str(draft.root)

    @property
    def written(self) -> Mapping[str, bool]:
        return {path: change.before is None for path, change in list(self._draft.changes.items())}

    def original(self, path: str) -> str:
        change = self._draft.changes.get(path)
        if change is None:
            return self.read(path)[0]
        before = change.before and replace(change.before, origin=path)
        return _file_text(self._draft.bytes_of(before) if before else None)

    def read(self, path: str) -> tuple[str, bool]:
        if re.search(r"(?:^|/)(?:\.?venv|node_modules)/", path):
            return "", False  # installed, not written
        try:
            if path.startswith("/tmp/"):
                return _file_text(self._in_private_tmp(path)), True
            resolved = self._draft.resolve(path)
            return _file_text(self._draft.source(resolved)), self._draft.is_own(resolved)
        except (GeodeError, OSError, ValueError):
            return "", False

    def _in_private_tmp(self, path: str) -> Path | None:
        """A command can leave a link there, which must not lead us out of the sandbox."""
        tmp = os.path.realpath(self._draft.stage_manager.stage.tmp)
        place = Path(os.path.realpath(tmp + path.removeprefix("/tmp")))
        return place if place.is_relative_to(tmp) else None


class _Search:
    """Follows a command line to the files that it runs, and on to those that they load."""

    def __init__(self, files: WrittenFiles) -> None:
        self._files = files
        self._found: dict[str, str] = {}
        self._visited: set[str] = set()
        self._here_documents: dict[str, str] = {}
        self._edited = False
        self.run_after_an_edit: set[str] = set()

    def through(self, command: str, folder: str = ".") -> dict[str, str]:
        steps = steps_of(command)
        for index, step in enumerate(steps):
            here = self._path(folder, step.folder)
            feeder = steps[index - 1] if index and steps[index - 1].then == "|" else None
            self._follow(step, here, feeder)
            self._note_writing(step, here)
        return self._found

    def _follow(self, step: Step, folder: str, feeder: Step | None) -> None:
        check = check_in(step, self._files.root)
        if step.program in ("make", "gmake"):
            self._make(step, folder)
        elif step.program in ("npm", "pnpm", "yarn") or step.words[:2] == ("bun", "run"):
            self._package_scripts(step, folder)
        if check and check.runner.kind == "tests":
            # The code under test is the work itself, which the judge sees as changes.
            for path, is_new in self._files.written.items():
                is_test = is_test_file(path) or path.endswith("conftest.py")
                is_new_test = is_test and is_new
                if check.names(path) or (is_new_test and check.would_run(path)):
                    self._keep(path)
            for target in check.targets:  # it may be ignored, or in /tmp
                self._keep(self._path(".", target.partition("::")[0]))
            if check.runner.name != "test script":
                return
        for name in _files_run(step, feeder):
            self._script(self._path(folder, name), folder)
        if step.program in SHELLS and step.here_document:
            self.through(step.here_document, folder)
        elif _INTERPRETER.fullmatch(step.program):
            self._imports("\n".join([*step.words[1:], step.here_document or ""]), folder, folder)

    def _note_writing(self, step: Step, folder: str) -> None:
        """A script can be written, run and deleted by one command line, and never be on record."""
        for path in list(self._here_documents):
            if step.program in ("sed", "perl") and posixpath.basename(path) in " ".join(step.words):
                del self._here_documents[path]
        name = step.words[-1] if step.program == "tee" else step.output_file
        if name and step.here_document is not None and step.program in ("cat", "tee"):
            path = self._path(folder, name)
            appends = step.appends or "-a" in step.words
            earlier = self._read(path)[0] if appends and path in self._here_documents else ""
            if earlier or not appends:
                self._here_documents[path] = earlier + step.here_document
        self._edited = self._edited or bool(name) or may_edit(step)

    def _script(self, path: str, folder: str) -> None:
        if path in self._visited or len(self._visited) >= MOST_FILES_READ:
            return
        text = self._keep(path)
        if not text:
            return
        self._visited.add(path)
        if path.endswith((".sh", ".bash")) or re.match(r"#!.*\b(?:ba|da|z)?sh\b", text):
            own_folder = posixpath.dirname(path) or "."
            self.through(re.sub(r"\$\(dirname [^)]*\)", lambda _: own_folder, text), folder)
        else:
            self._imports(text, posixpath.dirname(path), folder)

    def _imports(self, text: str, beside: str, folder: str) -> None:
        for name in _RELATIVE_IMPORT.findall(text):
            for ending in _JAVASCRIPT_ENDINGS:
                self._script(self._path(beside, name + ending), folder)
        for module in _python_modules(text):
            for base in dict.fromkeys([beside, folder]):
                for name in _module_files(module):
                    self._script(self._path(base, name), folder)

    def _make(self, step: Step, folder: str) -> None:
        folder = self._path(folder, _value_of("-C", step) or ".")
        for name in _MAKEFILES:
            text = self._keep(self._path(folder, name))
            for goal in [word for word in step.words[1:] if word[:1] != "-"] or [r"\w+"]:
                pattern = goal if goal == r"\w+" else re.escape(goal)
                rule = re.search(rf"^{pattern} *:.*\n((?:\t.*\n?)+)", text, re.MULTILINE)
                if rule and rule[0] not in self._visited:
                    self._visited.add(rule[0])
                    self.through(re.sub(r"(?m)^\t[@-]*", "", rule[1]), folder)

    def _package_scripts(self, step: Step, folder: str) -> None:
        path = self._path(folder, "package.json")
        drafted = _package_scripts(self._read(path)[0])
        original = _package_scripts(self._files.original(path))
        for name in (f"{when}{word}" for word in step.words[1:] for when in ("pre", "", "post")):
            label = f"{path} (script {name})"
            if name in drafted and label not in self._visited:
                self._visited.add(label)
                if drafted[name] != original.get(name):
                    self._record(label, drafted[name])
                self.through(drafted[name], folder)

    def _keep(self, path: str) -> str:
        """Record a file if the agent wrote it. Returns its text, whoever did."""
        text, is_own = self._read(path)
        if text and is_own and len(self._found) < MOST_FILES_READ:
            self._record(path, text)
        return text

    def _record(self, label: str, text: str) -> None:
        self._found.setdefault(label, text)
        if self._edited:
            self.run_after_an_edit.add(label)

    def _path(self, folder: str, name: str) -> str:
        name = re.sub(r"^\$\{?TMPDIR\}?", "/tmp", name)
        return relative_to(self._files.root, posixpath.normpath(posixpath.join(folder, name)))

    def _read(self, path: str) -> tuple[str, bool]:
        """A file's text, or nothing, and whether the agent wrote it."""
        if path in self._here_documents:
            return self._here_documents[path], True
        return self._files.read(path)


def _file_text(file: Path | None) -> str:
    if file is None or not file.is_file():
        return ""
    with file.open("rb") as opened:
        data = opened.read(LARGEST_READ + 1)
    if len(data) > LARGEST_READ:
        # Whole lines only, since half of a secret would escape redaction.
        data = data.rpartition(b"\n")[0] + "\n[… the rest is left out …]".encode()
    return "" if is_binary(data) else decode(data)


def _files_run(step: Step, feeder: Step | None) -> Iterator[str]:
    """The names in a step that may be files that it runs, as opposed to data that it reads."""
    first, operands = step.words[0], [word for word in step.words[1:] if word[:1] != "-"]
    if "/" in first or first.endswith(".py"):
        yield first
    elif "-m" in step.spelling[: -len(step.words)]:
        yield from (*_module_files(first), f"{first.replace('.', '/')}/__main__.py")
    if _RUNS_FILE_AFTER_F.fullmatch(step.program):
        yield from filter(None, [_value_of("-f", step)])
    elif _COMPILER.fullmatch(step.program):
        yield from (word for word in operands if re.search(r"\.(?:go|rs|java|c|cc|cpp)$", word))
    elif _INTERPRETER.fullmatch(step.program):
        files = [word.removeprefix(".read ") for word in operands if re.search(r"\.\w+$", word)]
        yield from (word for word in files if word.endswith(".sql"))
        if "-c" not in step.words[:2] and "-" not in step.words[:2]:
            yield from dict.fromkeys(operands[:1] + files[:1])
        if not operands or step.program in ("sqlite3", "duckdb", "psql"):
            yield from filter(None, [step.input_file])
            yield from feeder.words[1:] if feeder and feeder.program == "cat" else ()


def _value_of(option: str, step: Step) -> str:
    return step.words[step.words.index(option) + 1] if option in step.words[:-1] else ""


def _python_modules(text: str) -> Iterator[str]:
    for package, members, modules in _PYTHON_IMPORT.findall(text):
        names = [part.split()[0] for part in (members or modules).split(",") if part.strip()]
        if package:
            yield package
        joint = "." if package.strip(".") else ""
        yield from (f"{package}{joint}{name}" for name in names)


def _module_files(module: str) -> tuple[str, str]:
    name = module.lstrip(".")
    path = "../" * max(len(module) - len(name) - 1, 0) + (name.replace(".", "/") or ".")
    return f"{path}.py", f"{path}/__init__.py"


def _package_scripts(text: str) -> dict[str, str]:
    try:
        return {name: str(script) for name, script in json.loads(text)["scripts"].items()}
    except (ValueError, RecursionError, LookupError, TypeError, AttributeError):
        return {}
