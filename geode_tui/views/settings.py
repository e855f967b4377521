"""The settings as a person reads them: a plain name, the value, and where that comes from."""

import re
from dataclasses import dataclass

from pydantic import BaseModel

from engine.config.live_settings import LiveSettings
from engine.config.settings import VARIABLE_PREFIX, Settings
from geode_tui.views.rows import Row, row

GROUPS = {
    "Models": {
        "model": "Agent's model",
        "judge_model": "LLM judge's model",
        "reasoning_effort": "Agent's thinking",
        "judge_reasoning_effort": "LLM judge's thinking",
        "reasoning_summaries": "Show reasoning",
    },
    "Judging and review": {
        "review": "What waits for you",
        "judgment_engine": "Who judges",
        "reflection": "Checks between steps",
        "learning": "Learn from your reviews",
    },
    "Limits": {
        "max_cost": "Dollars for a run",
        "max_time": "Seconds for a run",
        "max_steps": "Steps in a run",
        "max_repeats": "Repeats of one step",
        "max_parallel": "Runs at once",
        "shell_timeout": "Seconds for a command",
        "model_timeout": "Seconds for a model",
        "judge_timeout": "Seconds for a verdict",
    },
    "What the agent can reach": {
        "sandbox": "Sandbox",
        "readable_folders": "Other folders",
        "shell_variables": "Variables",
        "web_contact": "Contact for web sites",
        "mcp": "MCP servers",
    },
    "Look and keys": {"theme": "Theme", "keys": "Changed keys"},
    "Your own model server": {
        "base_url": "Address",
        "api_key": "Key",
        "context_window": "Tokens that it takes",
        "vision": "Takes images",
        "servers": "Named servers",
    },
    "Jev and other decision models": {
        "jev_provider": "Served by",
        "jev_version": "Jev's version",
        "jev_model": "Local model",
        "jev_base_url": "Local server",
        "jev_api_key": "Local server's key",
        "jev_context_window": "Tokens that it takes",
        "jev_tolerance": "Rounding allowed",
    },
}
"""A setting that is not named here is listed last, under its own name."""

MEANINGS = {
    "review": {
        "changes": "file changes, and answers that do not pass",
        "always": "every answer",
        "failures": "only what does not pass; files change unseen",
    },
    "judgment_engine": {
        "llm": "a chat model",
        "jev": "a decision model: faster and cheaper",
        "cascade": "Jev, then the LLM judge when Jev is unsure",
    },
    "reflection": {
        "auto": "always with Jev, else after failures",
        "background": "beside the agent's next step",
        "wait": "before the agent's next step",
        "off": "never",
    },
    "sandbox": {
        "auto": "the best that this machine has",
        "copy": "on a copy, never an overlay mount",
        "ask": "no sandbox; ask before each command",
    },
}
WHEN_UNSET = {
    "model": "none yet",
    "judge_model": "the agent's",
    "reasoning_effort": "the provider decides",
    "judge_reasoning_effort": "the provider decides",
    "context_window": "looked up",
    "vision": "looked up",
}
NEED_A_RESTART = ("max_parallel", "keys")
NAME_WIDTH = 25


@dataclass(frozen=True)
class ShownSetting:
    """One line of the settings page. It never holds a secret."""

    name: str
    title: str
    value: str
    origin: str
    """Empty for a default."""
    about: str


def setting_groups(live: LiveSettings, usual_review: str) -> dict[str, list[ShownSetting]]:
    """`usual_review` is what applies while `review` is unset."""
    named = {name for titles in GROUPS.values() for name in titles}
    others = {n: n.replace("_", " ").capitalize() for n in Settings.model_fields if n not in named}
    settings = live.current.model_copy(update={"review": live.current.review or usual_review})
    return {
        group: [
            ShownSetting(name, title, value_text(settings, name), _origin(live, name), about(name))
            for name, title in titles.items()
        ]
        for group, titles in (GROUPS | {"More": others}).items()
    }


def is_table(value: object) -> bool:
    return isinstance(value, dict | BaseModel)


def is_secret(name: str) -> bool:
    return not Settings.model_fields[name].repr


def value_text(settings: Settings, name: str) -> str:
    value = getattr(settings, name)
    if is_table(value):  # only the names in it, since its values may be keys
        return ", ".join(part for part, filled in dict(value).items() if filled) or "none"
    if value is None or value == ():
        return WHEN_UNSET.get(name, "none")
    if is_secret(name):
        return "set, and hidden"
    if isinstance(value, bool):
        return "on" if value else "off"
    meaning = MEANINGS.get(name, {}).get(value)
    return f"{value}: {meaning}" if meaning else typed_text(value)


def typed_text(value: object) -> str:
    """A value as a person would type it."""
    if isinstance(value, tuple):
        return ", ".join(value)
    if isinstance(value, float):
        return f"{value:.10g}"
    return "" if value is None else str(value)


def about(name: str) -> str:
    text = re.sub(r"`(.+?)`", r"“\1”", Settings.model_fields[name].description or "")
    return f"{text} It changes at the next start." if name in NEED_A_RESTART else text


def setting_row(shown: ShownSetting, width: int) -> Row:
    origin = shown.origin or "default"
    room = max(min(width - NAME_WIDTH - max(len(origin), 11) - 4, 56), 8)
    value = shown.value if len(shown.value) <= room else f"{shown.value[: room - 1]}…"
    return row(
        f"  {shown.title:<{NAME_WIDTH}}",
        (f"{value:<{room}}  ", "accent" if shown.origin else ""),
        (origin, "dim" if origin in ("default", "config.toml") else "warn"),
        clip=True,
    )


def _origin(live: LiveSettings, name: str) -> str:
    return {
        "chosen": "until you quit",
        "flag": f"--{name.replace('_', '-')}",
        "variable": VARIABLE_PREFIX + name.upper(),
        "file": "config.toml",
        "default": "",
    }[live.origin(name)]
