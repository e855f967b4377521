"""The click classes that every command and group is built on."""

import re
from collections.abc import Callable
from importlib import import_module
from typing import Any

import click

from geode_tui.lean_imports import preload

_NEGATIVE_NUMBER = re.compile(r"-\d*\.?\d+")


class Command(click.Command):
    """A command that can tell text which starts with a dash, such as "- fix this", from a flag."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        options = {
            name: option
            for option in self.get_params(ctx)
            if isinstance(option, click.Option)
            for name in option.opts
        }

        def is_flag(word: str) -> bool:
            return word.partition("=")[0] in options or self.looks_like_a_flag(word)

        flags: list[str] = []
        positionals: list[str] = []
        words = iter(args)
        for word in words:
            if word == "--":
                positionals.extend(words)
            elif word in options and not options[word].is_flag:
                # Left to click, `--text --json` would deliver the text "--json".
                value = next(words, None)
                if value is None or is_flag(value):
                    ctx.fail(f"Option '{word}' requires an argument.")
                flags += [word, value]
            elif is_flag(word):
                flags.append(word)
            else:
                positionals.append(word)
        return super().parse_args(ctx, [*flags, "--", *positionals])

    def looks_like_a_flag(self, word: str) -> bool:
        is_text = word == "-" or " " in word or _NEGATIVE_NUMBER.fullmatch(word)
        return word.startswith("-") and not is_text

    def get_short_help_str(self, limit: int = 45) -> str:
        """The whole summary, where click would cut it to fit one line."""
        return self.help or ""


class SearchCommand(Command):
    """A command whose search words may start with one dash, as in `-rf`."""

    def looks_like_a_flag(self, word: str) -> bool:
        return word.startswith("--") and super().looks_like_a_flag(word)


class LazyCommand(Command):
    """Stands for a command or group in a listing, and imports it only when it is called.

    `location` is its module in this package and its name there, such as "tasks.run".
    """

    def __init__(self, name: str, location: str, summary: str) -> None:
        super().__init__(name, help=summary)
        self._location = location

    def load(self) -> click.Command:
        preload()
        module, _, name = self._location.partition(".")
        loaded: click.Command = getattr(import_module(f"geode_tui.cli.{module}"), name)
        handler_notes = loaded.callback and loaded.callback.__doc__
        loaded.help = f"{self.help}\n\n{handler_notes or ''}".strip()
        return loaded

    def make_context(
        self,
        info_name: str | None,
        args: list[str],
        parent: click.Context | None = None,
        **extra: Any,
    ) -> click.Context:
        return self.load().make_context(info_name, args, parent, **extra)


class Group(click.Group):
    """The commands under one name, listed in the order in which they were added."""

    command_class = Command

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def add_lazy(self, name: str, location: str, summary: str) -> None:
        self.add_command(LazyCommand(name, location, summary))


def command(handler: Callable[..., int | None]) -> Command:
    """Declare a command that a group adds with `add_lazy`, which gives its name and summary.

    The handler's docstring, if it has one, follows that summary in the command's help.
    """
    return click.command(cls=Command)(handler)
