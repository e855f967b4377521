"""What a tool is, and how a plain function becomes one."""

import asyncio
import inspect
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, get_args, overload

from pydantic import ConfigDict, Field, ValidationError, create_model

from engine.base.errors import ToolError
from engine.base.redaction import Redactor
from engine.config.settings import Settings
from engine.records.model import Image, ToolSpec
from engine.records.observations import Observation, Replacements, Source
from engine.records.permissions import Permission, PermissionNeeded
from engine.records.usage import Usage
from engine.tools.images import check_image
from engine.tools.traits import CAUTIOUS, Traits
from engine.workspace.draft import Draft

PAGE_CHARACTERS = 24_000


@dataclass(frozen=True)
class ToolResult:
    """What a call gave back. A value that could not be recorded raises `ToolError`."""

    text: str
    failed: bool = False
    source: Source = "tool"
    images: Sequence[Image] = ()
    replacements: Replacements | None = None

    def __post_init__(self) -> None:
        _check_type("text", self.text, str)
        _check_type("failed", self.failed, bool)
        if self.source not in get_args(Source):
            sources = ", ".join(get_args(Source))
            raise ToolError(f"ToolResult's source is {self.source!r:.60}. Use one of: {sources}.")
        if self.replacements is not None:
            _check_type("replacements", self.replacements, Replacements)
        _check_type("images", self.images, tuple, list)
        for number, image in enumerate(self.images):
            _check_type(f"images[{number}]", image, Image)
            _check_type(f"images[{number}].data", image.data, bytes)
            try:
                check_image(image)
            except ToolError as error:
                raise ToolError(f"ToolResult's images[{number}] cannot be used. {error}") from None


def _check_type(name: str, value: object, *allowed: type) -> None:
    if not isinstance(value, allowed):
        wanted = " or ".join(one.__name__ for one in allowed)
        raise ToolError(f"ToolResult's {name} must be {wanted}, not {type(value).__name__}.")


def _always_ask(permission: Permission) -> None:
    raise PermissionNeeded(permission)


async def _charge_nobody(usage: Usage) -> None:
    pass


@dataclass
class ToolContext:
    """What a tool may know of the run that calls it."""

    draft: Draft
    settings: Settings = field(default_factory=Settings)
    redact: Redactor = field(default_factory=Redactor)
    """Results are redacted for you. Call it before cutting text, which could split a secret."""
    require: Callable[[Permission], None] = _always_ask
    """Raises unless permitted. Call it before any effect: once allowed, the call starts again."""
    user_texts: Sequence[str] = ()
    """All that the person has written in this thread, task rules included."""
    observations: Sequence[Observation] = ()
    vision: bool = False
    page_characters: int = PAGE_CHARACTERS
    """The most that the model sees of one result. A tool that pages stays under it."""
    tool_traits: Mapping[str, Traits] = field(default_factory=dict)
    """The traits of each tool that the run has, by its name."""
    show_output: Callable[[tuple[str, ...]], None] = lambda lines: None
    """Shows whoever is watching the last lines of a long call. Redact them first."""
    user_messages: Sequence[str] = ()
    """`user_texts` without the task rules, which whoever made the workspace may have written."""
    partial_output: str = ""
    """What to keep on record if the call is cancelled."""
    charge: Callable[[Usage], Awaitable[None]] = _charge_nobody
    """Adds the tool's own calls to a judge to the run's cost."""
    used: Callable[[], Usage] = Usage
    """What has been spent of the run's `max_cost`."""
    check_caps: Callable[[], None] = lambda: None
    """Raises `LimitReached` once the run is out of money or time."""


@dataclass(frozen=True)
class Tool:
    """Something that the agent can call: its description for the model, its code and its traits."""

    spec: ToolSpec
    run: Callable[[ToolContext, dict[str, Any]], Awaitable[ToolResult]]
    traits: Traits = CAUTIOUS


@overload
def tool(function: Callable[..., Any], *, traits: Traits = ...) -> Tool: ...
@overload
def tool(*, traits: Traits = ...) -> Callable[[Callable[..., Any]], Tool]: ...
def tool(
    function: Callable[..., Any] | None = None, *, traits: Traits = CAUTIOUS
) -> Tool | Callable[[Callable[..., Any]], Tool]:
    """Make a tool from a function: its name, docstring and annotations tell the model how.

    A parameter annotated as `ToolContext` is filled in. A plain function runs in a thread.
    Whatever it returns is shown as text, and whatever it raises as a failure.
    Use it as `@tool`, or as `@tool(traits=Traits(...))`.
    """
    if function is None:
        return partial(tool, traits=traits)
    parameters = inspect.signature(function, eval_str=True).parameters
    wants_context = [name for name, p in parameters.items() if p.annotation is ToolContext]
    # The prefix lets a parameter have a name that a pydantic model uses, such as `schema`.
    fields: dict[str, Any] = {
        f"arg_{name}": (
            Any if p.annotation is p.empty else p.annotation,
            Field(... if p.default is p.empty else p.default, alias=name),
        )
        for name, p in parameters.items()
        if name not in wants_context
    }
    config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)
    arguments_model = create_model(function.__name__, __config__=config, **fields)

    async def run(context: ToolContext, arguments: dict[str, Any]) -> ToolResult:
        try:
            values = {
                name.removeprefix("arg_"): v
                for name, v in arguments_model.model_validate(arguments)
            }
        except ValidationError as error:
            problems = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())
            raise ToolError(f"Bad arguments. {'; '.join(problems)}.") from None
        values |= dict.fromkeys(wants_context, context)
        if inspect.iscoroutinefunction(function):
            result = await function(**values)
        else:
            result = await asyncio.to_thread(function, **values)
        return result if isinstance(result, ToolResult) else ToolResult(str(result))

    schema = arguments_model.model_json_schema()
    for titled in (schema, *schema["properties"].values()):
        titled.pop("title", None)  # they repeat the names, at a cost in every request
    description = " ".join((function.__doc__ or "").split())
    return Tool(ToolSpec(function.__name__, description, schema), run, traits)
