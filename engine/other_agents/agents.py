"""The programs whose Stop hook we can be."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from engine.other_agents import claude, codex
from engine.other_agents.entries import Entry, Row

HOOK_SECONDS = 600
"""How long the other agent is told to wait for our hook."""

RowReader = Callable[[Row], Iterable[Entry]]


@dataclass(frozen=True)
class Agent:
    """One such program: how its transcript is read, and where it keeps its hooks and rules."""

    name: str
    """As on the command line. Its settings are in a hidden folder of that name."""
    title: str
    read_row: RowReader
    folder_variable: str
    hooks_file_name: str
    rule_files: tuple[str, ...]
    after_installing: str

    @property
    def hooks_file(self) -> Path:
        folder = os.environ.get(self.folder_variable) or Path.home() / f".{self.name}"
        return Path(folder, self.hooks_file_name)


CLAUDE = Agent(
    "claude",
    "Claude Code",
    claude.read_row,
    "CLAUDE_CONFIG_DIR",
    "settings.json",
    ("CLAUDE.md",),
    "It applies from Claude Code's next session.",
)
CODEX = Agent(
    "codex",
    "Codex",
    codex.read_row,
    "CODEX_HOME",
    "hooks.json",
    ("AGENTS.override.md", "AGENTS.md"),
    "Codex skips a hook until you trust it: start Codex, and accept the hook when it asks.",
)
AGENTS = {agent.name: agent for agent in (CLAUDE, CODEX)}
