import os
import re

import click
import pytest

from docs.generate import every_command
from geode_tui.cli.commands import dispatch, root
from geode_tui.cli.options import TypedPath, given_settings

COMMANDS = {(): root, **dict(every_command())}
# These name one of a run's changes, as `review show` lists it, and nothing on the disk.
NAMES_OF_CHANGES = ("leave_out", "byproduct", "path")


def is_path(parameter):
    looks_like_one = re.match(r"\[?(FILE|DIR|PATH)", parameter.metavar or parameter.name.upper())
    is_typed = isinstance(parameter.type, TypedPath)
    return is_typed or (looks_like_one and parameter.name not in (*NAMES_OF_CHANGES, "file_format"))


PATHS = [
    pytest.param(names, parameter, id=" ".join([*names, parameter.opts[0]]))
    for names, command in COMMANDS.items()
    for parameter in command.params
    if is_path(parameter)
]


@pytest.fixture
def parsed(monkeypatch):
    """Gives the values that a command line's handler would get, with the settings."""
    calls = []
    for names, command in COMMANDS.items():
        if names:
            monkeypatch.setattr(
                command, "callback", lambda **values: calls.append(values | given_settings())
            )

    def parse(*words):
        assert dispatch(words) == 0
        return calls.pop()

    return parse


def command_line(names, path_parameter, path):
    """A line with `path` for one parameter, and a placeholder for every other that is required."""
    words = [*names, *(["--noul", "Is it?"] if names == ("decide",) else [])]
    for parameter in COMMANDS[names].params:
        if parameter is path_parameter or parameter.required:
            flag = [parameter.opts[0]] if isinstance(parameter, click.Option) else []
            words += [*flag, path if parameter is path_parameter else "x"]
    return words


@pytest.mark.parametrize(("names", "parameter"), PATHS)
@pytest.mark.parametrize("path", ["~nobody-at-all/x", "a\0b"])
def test_a_path_that_cannot_be_used_is_refused_by_every_command(names, parameter, path, capsys):
    assert dispatch(command_line(names, parameter, path)) == 2
    assert "Cannot use the path" in capsys.readouterr().err


def test_a_path_has_its_home_expanded_and_is_otherwise_as_typed(parsed):
    assert str(parsed("lab", "report", "~/a")["file"]) == os.path.expanduser("~/a")
    assert str(parsed("lab", "report", "/dev/stdin")["file"]) == "/dev/stdin"
    assert str(parsed("lab", "panel", "-oa.jsonl")["output"]) == "a.jsonl"
    assert parsed("ledger", "export", "-o", "")["output"] is None


def test_flags_may_come_before_the_command_and_later_ones_win(parsed):
    before = ["--workspace", "w", "--model", "a:b", "--review", "always"]
    values = parsed(*before, "run", "--model=c:d", "Go")
    assert (str(values["workspace"]), values["model"], values["review"]) == ("w", "c:d", "always")
    assert "model" not in parsed("run", "Go")


@pytest.mark.parametrize(
    ("words", "name", "value"),
    [
        (["run", "- fix this\n- and that", "--json"], "task", "- fix this\n- and that"),
        (["run", "--help is broken"], "task", "--help is broken"),
        (["run", "-5"], "task", "-5"),
        (["run", "--", "--json"], "task", "--json"),
        (["review", "revise", "1", "--note", "- too long"], "note", "- too long"),
        (["review", "revise", "1", "--note=--force is wrong"], "note", "--force is wrong"),
        (["review", "reject", "1"], "mark", None),
        (["review", "reject", "1", "--unwanted"], "mark", "right"),
        (["ledger", "list", "--limit", "-1"], "limit", -1),
        (["ledger", "search", "rm", "-rf", "--json", "-hard"], "query", ("rm", "-rf", "-hard")),
    ],
)
def test_text_and_numbers_may_start_with_a_dash(parsed, words, name, value):
    assert parsed(*words)[name] == value


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["review", "approve", "1", "--text", "--json"], "'--text' requires an argument"),
        (["review", "approve", "1", "--text"], "'--text' requires an argument"),
        (["ledger", "search", "--jsno"], "--jsno"),
        (["ledger", "delete"], "Missing argument"),
        (["lab", "panel", "--rate", "nan"], "not a number"),
        (["schedule", "add", "Go"], "exactly one of"),
        (["schedule", "add", "Go", "--every", "1d", "--at", "08:00"], "exactly one of"),
        (["cancel", "1", "\x1b]0;title"], "␛]0;title"),
        (["review"], "approve"),
    ],
)
def test_a_malformed_line_exits_with_2_and_names_its_cause(words, cause, capsys):
    assert dispatch(words) == 2
    out, err = capsys.readouterr()
    assert out == "" and cause in err


def test_every_command_has_help(capsys):
    for names in COMMANDS:
        assert dispatch([*names, "-h"]) == 0
        assert capsys.readouterr().out.startswith(" ".join(["Usage: geode-tui", *names]))


@pytest.mark.parametrize(("ending", "code"), [(KeyboardInterrupt, 130), (BrokenPipeError, 141)])
def test_ctrl_c_and_a_broken_pipe_have_the_shells_exit_codes(ending, code, monkeypatch):
    def end(**_):
        raise ending

    monkeypatch.setattr(COMMANDS["ledger", "list"], "callback", end)
    assert dispatch(["ledger", "list"]) == code
