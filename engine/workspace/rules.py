"""Finds the files of task rules. They come from the real folders, so no draft can change them."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from engine.base.errors import ToolError, UsageError
from engine.base.text import as_utf8, byte_size, decode, is_binary, is_utf8
from engine.workspace.draft import Draft
from engine.workspace.paths import join, parents

AGENTS_NAMES = ("AGENTS.md", "agents.md", "Agents.md")
NAMES = (*AGENTS_NAMES, "CLAUDE.md")
"""In each folder, the first of these that exists is used."""
LARGEST_RULES = 64_000


@dataclass
class Rules:
    """The rules that were found in some folders, outermost first."""

    texts: dict[str, str] = field(default_factory=dict)
    """By each file's path from the workspace, such as `../AGENTS.md`."""
    problems: list[str] = field(default_factory=list)
    """Why a file that was found is not used."""


class RuleFiles:
    """The rules of a workspace, and of the repository that it is in."""

    def __init__(self, draft: Draft, names: Sequence[str] = NAMES) -> None:
        self._names = names
        self._workspace = draft.root
        top = _repository_root(draft.root)
        self._real = Draft(top, draft.store / "rules", draft.protected)  # a draft with no changes
        self._start = "/".join(draft.root.relative_to(top).parts)

    def at_the_start(self) -> Rules:
        """From the repository's root down to the workspace. Its own AGENTS.md must be usable."""
        folders = ["", *parents(f"{self._start}/*")] if self._start else [""]
        return self._in(folders)

    def below(self, folders: Iterable[str]) -> Rules:
        """In these folders of the workspace."""
        return self._in(join(self._start, folder) for folder in folders)

    def _in(self, folders: Iterable[str]) -> Rules:
        rules = Rules()
        for folder in folders:
            paths = (join(folder, name) for name in self._names)
            path = next((one for one in paths if self._exists(one)), None)
            if path is None:
                continue
            shown = os.path.relpath(self._real.root / path, self._workspace)
            try:
                if text := self._read(path):
                    rules.texts[shown] = text
            except ToolError as error:
                if shown in AGENTS_NAMES:
                    raise UsageError(f"{shown} {error}") from None
                rules.problems.append(f"Rules were left out: {shown} {error}")
        return rules

    def _exists(self, path: str) -> bool:
        place = f"{self._real.root}/{path}"
        return os.path.isfile(place) or os.path.islink(place)

    def _read(self, path: str) -> str:
        try:
            path = self._real.resolve(path)
        except ToolError:
            raise ToolError("leads outside the workspace or to credentials. Copy it in.") from None
        if self._real.kind(path) != "file":
            return ""
        try:
            with self._real.source(path).open("rb") as file:
                data = file.read(LARGEST_RULES + 1)
        except OSError as error:
            raise ToolError(f"cannot be read: {error.strerror}.") from None
        if len(data) > LARGEST_RULES:
            raise ToolError(f"is over {byte_size(LARGEST_RULES)}. Shorten it.")
        data = as_utf8(data)
        if is_binary(data) or not is_utf8(data):
            raise ToolError("is not UTF-8 text. Save it as UTF-8.")
        return decode(data).replace("\r\n", "\n").strip()


def _repository_root(workspace: Path) -> Path:
    """As in git, a repository of another owner does not count: anyone can make `/tmp/.git`."""
    for folder in (workspace, *workspace.parents):
        if os.path.exists(folder / ".git"):
            is_ours = (folder / ".git").stat().st_uid == workspace.stat().st_uid
            return folder if is_ours else workspace
    return workspace
