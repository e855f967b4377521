"""Adds our Stop hook to another program's settings, or takes it out, and keeps all the rest."""

import json
import re
import shutil
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from engine.base.errors import Refused, UsageError
from engine.base.files import make_private_folder, replacing
from engine.other_agents.agents import HOOK_SECONDS, Agent

_OUR_COMMAND = re.compile(r"geode[-_]tui'? hook stop ")


@dataclass(frozen=True)
class SettingsChange:
    """A change to a file of hooks, to be shown before it is made."""

    file: Path
    before: str
    after: str

    def make(self) -> None:
        if _text_of(self.file) != self.before:
            raise Refused(f"{self.file} has changed meanwhile, so it was left alone. Try again.")
        target = self.file.resolve()  # it may be a link into a repository of dotfiles
        make_private_folder(target.parent)
        with replacing(target, durable=True) as partial:
            partial.write_bytes(self.after.encode("utf-8", "backslashreplace"))
            if target.exists():
                shutil.copymode(target, partial)


def plan_change(agent: Agent, command: str | None) -> SettingsChange | None:
    """Make `command` our hook, or remove ours if it is None. None if that is so already."""
    file = agent.hooks_file
    before = _text_of(file)
    try:
        settings = json.loads(before.removeprefix("\ufeff").strip() or "{}")
        changed = deepcopy(settings)
        _set_hook(changed, command)
    except json.JSONDecodeError as error:
        raise UsageError(f"{file} is not valid JSON: {error}. It was left alone.") from None
    except (AttributeError, TypeError, LookupError, RecursionError):
        raise UsageError(f"{file} does not list its hooks as usual. It was left alone.") from None
    if changed == settings:
        return None
    indent = re.search(r"^[ \t]+", before, re.MULTILINE)
    after = json.dumps(changed, indent=indent[0] if indent else 2, ensure_ascii=False) + "\n"
    return SettingsChange(file, before, after.replace("\n", "\r\n") if "\r\n" in before else after)


def _set_hook(settings: dict[str, Any], command: str | None) -> None:
    groups = settings.get("hooks", {}).get("Stop", [])
    ours = [
        (group, hook)
        for group in groups
        for hook in group.get("hooks", ())
        if _OUR_COMMAND.search(hook.get("command", ""))
    ]
    if command:
        wanted = {"type": "command", "command": command, "timeout": HOOK_SECONDS}
        if ours:  # in place, since Codex trusts each hook by its position
            _, hook = ours.pop(0)
            hook.update(wanted)
        else:
            settings.setdefault("hooks", {}).setdefault("Stop", []).append({"hooks": [wanted]})
    for group, hook in ours:
        group["hooks"].remove(hook)
        if not group["hooks"]:
            groups.remove(group)
    if ours and not groups:
        del settings["hooks"]["Stop"]
        if not settings["hooks"]:
            del settings["hooks"]


def _text_of(file: Path) -> str:
    try:
        return file.read_bytes().decode()
    except FileNotFoundError:
        return ""
    except UnicodeDecodeError:
        raise UsageError(f"{file} is not UTF-8 text. It was left alone.") from None
