"""Takes a shell command line apart into the programs that it runs. Nothing is run or expanded."""

import posixpath
import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tree_sitter import Language, Node

SHELLS = {"bash", "dash", "sh", "zsh"}

_OPERATORS = {"&&": "&&", "||": "||", "|": "|", "|&": "|", ";": ";", "&": "&"}
_LOOPS = {"for_statement", "c_style_for_statement", "while_statement", "function_definition"}
_BRANCHES = {"if_statement", "case_statement", "negated_command"}
_SETUP = {"cd", "pushd", "popd", "source", ".", "export", "unset"}
_DEEPEST_SHELL = 3

# Programs that run the rest of their arguments, each with its options that take a value.
_LAUNCHERS = {
    "env": "-u --unset",
    "time": "-f -o",
    "timeout": "-k -s --kill-after --signal",
    "nice": "-n",
    "nohup": "",
    "exec": "",
    "stdbuf": "",
    "xvfb-run": "-s -n",
    "cross-env": "",
    "uv run": "-p --python --with --with-requirements --with-editable --extra --group --package "
    "--project --directory --env-file",
    "uv tool run": "-p --python --with --from",
    "uvx": "-p --python --with --from",
    "poetry run": "",
    "pipenv run": "",
    "pipx run": "--spec",
    "pdm run": "",
    "hatch run": "",
    "pixi run": "-e",
    "conda run": "-n -p --name --prefix",
    "coverage run": "--source --rcfile --include --omit",
    "npx": "-p --package",
    "bunx": "",
    "npm exec": "-w --package",
    "pnpm exec": "",
    "pnpm dlx": "",
    "yarn exec": "",
    "yarn dlx": "",
    "c8": "-r",
    "nyc": "-r",
}
_ASSIGNMENT = re.compile(r"\w+=")
_PYTHON = re.compile(r"(?:python|pypy)[\d.]*|py")


@dataclass(frozen=True)
class Step:
    """One program that a command line runs, with what it needs to be run by itself."""

    words: tuple[str, ...]
    """The program and its arguments, unquoted, without launchers such as `uv run`."""
    spelling: tuple[str, ...]
    """The same as it was written, with its variables and launchers in front."""
    setup: tuple[str, ...] = ()
    """The earlier `cd`, `export` and `source` commands that still apply."""
    shells: tuple[str, ...] = ()
    """Each `bash -c` that it is inside, outermost first."""
    folder: str = "."
    then: str = ";"
    """The operator between it and the next step."""
    in_loop: bool = False
    exit_hidden: bool = False
    """Its exit code is tested, negated or dropped by what it is inside."""
    input_file: str = ""
    output_file: str = ""
    appends: bool = False
    here_document: str | None = None

    @property
    def program(self) -> str:
        return program_name(self.words[0])

    @property
    def is_setup(self) -> bool:
        return self.words[0] in _SETUP

    def path(self, name: str) -> str:
        """A name in its arguments, as seen from where the command line began."""
        return posixpath.normpath(posixpath.join(self.folder, name))

    def alone(self, without: Sequence[str] = ()) -> str:
        """A command line that runs only this step, leaving out the arguments in `without`."""
        start = len(self.spelling) - len(self.words) + 1
        kept = [*self.spelling[:start], *(w for w in self.spelling[start:] if w not in without)]
        text = " && ".join([*self.setup, " ".join(kept)])
        for shell in reversed(self.shells):
            text = f"{shell} {shlex.quote(text)}"
        return text


def steps_of(command_line: str) -> list[Step]:
    """The steps in the order written. Text in quotes, comments and here-documents is none."""
    return _read(command_line, _Scope())


def program_name(word: str) -> str:
    name = posixpath.basename(word)
    return "python" if _PYTHON.fullmatch(name) else name


@dataclass
class _Scope:
    """What a step inherits from the text before and around it."""

    setup: tuple[str, ...] = ()
    shells: tuple[str, ...] = ()
    folder: str = "."
    earlier_folders: tuple[str, ...] = ()
    in_loop: bool = False


@dataclass
class _Reader:
    """Walks a syntax tree in the order of its text, collecting steps."""

    steps: list[Step] = field(default_factory=list)

    def visit(self, node: "Node", scope: _Scope) -> None:
        first = len(self.steps)
        if node.type in _OPERATORS:
            self._amend_last(then=_OPERATORS[node.type])
        elif node.type == "redirected_statement":
            self._redirected(node, scope)
        elif node.type == "command":
            self._command(node, [], scope)
        elif node.type in ("variable_assignment", "declaration_command"):
            self._substitutions(node, scope)
            if all(step.program in ("pwd", "dirname", "which") for step in self.steps[first:]):
                scope.setup += (_text(node),)
        elif node.type in ("subshell", "command_substitution", *_LOOPS):
            inner = replace(scope, in_loop=scope.in_loop or node.type in _LOOPS)
            for child in node.children:
                self.visit(child, inner)
        else:
            for child in node.children:
                self.visit(child, scope)
        if node.type in ("command_substitution", *_LOOPS, *_BRANCHES):
            self.steps[first:] = [replace(step, exit_hidden=True) for step in self.steps[first:]]

    def _amend_last(self, **values: object) -> None:
        if self.steps:
            self.steps[-1] = replace(self.steps[-1], **values)  # type: ignore[arg-type]

    def _substitutions(self, node: "Node", scope: _Scope) -> None:
        for child in node.named_children:
            if child.type == "command_substitution":
                self.visit(child, scope)
            else:
                self._substitutions(child, scope)

    def _redirected(self, node: "Node", scope: _Scope) -> None:
        redirects = list(_redirects(node))
        body = node.child_by_field_name("body")
        if body and body.type == "command":
            # The grammar takes the `-q` of `pytest > log -q` for a second destination.
            strays = [n for r in redirects for n in r.children_by_field_name("destination")[1:]]
            self._command(body, strays, scope)
        elif body:
            self.visit(body, scope)
        for redirect in redirects:
            self._note_redirect(redirect)
        # The grammar also puts the rest of a here-document's first line inside its redirect.
        for redirect in redirects:
            if redirect.type == "heredoc_redirect":
                for child in redirect.children:
                    if not child.type.startswith(("heredoc", "file_redirect")):
                        self.visit(child, scope)

    def _note_redirect(self, redirect: "Node") -> None:
        parts = {child.type: child for child in redirect.children}
        target = redirect.child_by_field_name("destination")
        descriptor = redirect.child_by_field_name("descriptor")
        if "heredoc_body" in parts:
            self._amend_last(here_document=_text(parts["heredoc_body"]))
        elif target and "<" in parts:
            self._amend_last(input_file=_unquoted(target))
        elif target and ">&" not in parts and not (descriptor and _text(descriptor) != "1"):
            self._amend_last(output_file=_unquoted(target), appends=">>" in parts)

    def _command(self, node: "Node", strays: list["Node"], scope: _Scope) -> None:
        self._substitutions(node, scope)
        parts = [n for n in (*node.named_children, *strays) if not n.type.endswith("_redirect")]
        spelling = tuple(map(_text, parts))
        words = _without_launchers(tuple(map(_unquoted, parts)))
        if not words:
            return
        step = Step(words, spelling, scope.setup, scope.shells, scope.folder, in_loop=scope.in_loop)
        script = _inline_script(step)
        if script and len(scope.shells) < _DEEPEST_SHELL:
            shell = " && ".join([*scope.setup, " ".join(spelling[: script - len(words)])])
            inner = replace(scope, setup=(), shells=(*scope.shells, shell))
            self.steps += _read(words[script], inner)
            return
        self.steps.append(step)
        if step.is_setup:
            scope.setup += (" ".join(spelling),)
        if words[0] in ("cd", "pushd", "popd"):
            _change_folder(scope, step)


def _read(text: str, scope: _Scope) -> list[Step]:
    from tree_sitter import Parser

    reader = _Reader()
    try:
        reader.visit(Parser(_grammar()).parse(text.encode(errors="replace")).root_node, scope)
    except RecursionError:  # hundreds of commands in one chain
        return []
    return reader.steps


@cache
def _grammar() -> "Language":
    import tree_sitter_bash
    from tree_sitter import Language

    return Language(tree_sitter_bash.language())


def _redirects(node: "Node") -> Iterator["Node"]:
    for redirect in node.children_by_field_name("redirect"):
        yield redirect
        yield from _redirects(redirect)


def _text(node: "Node") -> str:
    return (node.text or b"").decode(errors="replace")


def _unquoted(node: "Node") -> str:
    try:
        return " ".join(shlex.split(_text(node)))
    except ValueError:
        return _text(node)


def _change_folder(scope: _Scope, step: Step) -> None:
    target = step.words[-1] if len(step.words) > 1 else "~"
    if scope.earlier_folders and (step.words[0] == "popd" or target == "-"):
        scope.folder, scope.earlier_folders = scope.earlier_folders[-1], scope.earlier_folders[:-1]
    else:
        scope.earlier_folders += (scope.folder,)
        scope.folder = step.path(target)


def _inline_script(step: Step) -> int | None:
    """Which word is the script, in `bash -c SCRIPT`."""
    if step.program in SHELLS:
        for index, word in enumerate(step.words[:-1]):
            if re.fullmatch(r"-[a-z]*c", word):
                return index + 1
    return None


def _without_launchers(words: tuple[str, ...]) -> tuple[str, ...]:
    while words:
        length = 1 if _ASSIGNMENT.match(words[0]) else _launcher_length(words)
        if not length:
            break
        words = words[length:]
    return words


def _launcher_length(words: tuple[str, ...]) -> int:
    """How many of the first words only start the program that follows them."""
    program = program_name(words[0])
    if program == "python":
        module = re.match(r"(?:-[WX] \S+ |-[^m\s]\S* )*?-m ", " ".join(words[1:8]))
        return 1 + len(module[0].split()) if module else 0
    for length in (3, 2, 1):
        takes_value = _LAUNCHERS.get(" ".join([program, *words[1:length]]))
        if takes_value is not None:
            while length < len(words) and words[length].startswith("-"):
                length += 2 if words[length] in takes_value.split() else 1
            return length + (program == "timeout")
    return 0
