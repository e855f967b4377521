"""The parameter types and the options that several commands share."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from geode_tui.setting_flags import SETTING_FLAGS

Handler = TypeVar("Handler", bound=Callable[..., Any])

_GIVEN_SETTINGS = "geode_tui.settings"


class TypedPath(click.Path):
    """A path that a person typed, with `~` expanded. An empty optional one counts as not given.

    It is safe to resolve, but is left unresolved: results name it as it was typed, and a pipe
    such as /dev/stdin has no real path.
    """

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        from engine.base.files import typed_path

        if value == "" and param and not param.required:
            return None
        typed_path(value)  # refuses an unknown user's home, a loop of links and the like
        return Path(value).expanduser()


class PathOrEmpty(TypedPath):
    """A path that an empty value removes."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        return value and super().convert(value, param, ctx)


class NumberRange(click.FloatRange):
    """A range that also refuses "nan", which click's own lets through."""

    name = "number"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        number = super().convert(value, param, ctx)
        if math.isnan(number):
            self.fail(f"{value} is not a number.", param, ctx)
        return number


PATH = TypedPath()


def combined(*options: Callable[[Handler], Handler]) -> Callable[[Handler], Handler]:
    """Several options as one decorator. Help lists them in this order."""

    def add_options(handler: Handler) -> Handler:
        for option in reversed(options):
            handler = option(handler)
        return handler

    return add_options


def setting_options(*names: str) -> Callable[[Handler], Handler]:
    """A flag for each named setting, or for all. `given_settings` returns their values."""
    options = [
        click.option(
            f"--{name.replace('_', '-')}",
            metavar=SETTING_FLAGS[name],
            expose_value=False,
            callback=_keep_setting,
        )
        for name in names or SETTING_FLAGS
    ]
    return combined(*options)


def given_settings() -> dict[str, str]:
    """The settings that flags gave, whether before the command's name or after it."""
    return dict(click.get_current_context().meta.get(_GIVEN_SETTINGS, {}))


def _keep_setting(context: click.Context, option: click.Parameter, value: str | None) -> None:
    if value is not None:
        context.meta.setdefault(_GIVEN_SETTINGS, {})[option.name] = value


def _inherit_workspace(
    context: click.Context, option: click.Parameter, value: Path | None
) -> Path | None:
    """`--workspace` may also come before the command's name."""
    return value or context.find_root().params.get("workspace")


run_id_argument = click.argument("run_id", metavar="ID")
json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
workspace_option = click.option(
    "--workspace",
    type=PATH,
    metavar="DIR",
    callback=_inherit_workspace,
    help="Default: this folder.",
)
