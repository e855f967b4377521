"""Which paths a workspace's ignore files leave out."""

import os
import re
from contextlib import suppress
from pathlib import Path

from pathspec import GitIgnoreSpec

IGNORE_FILES = (".gitignore", ".ignore")

# Ignored unless an ignore file says otherwise, since many folders have none.
USUAL_CLUTTER = (
    ".DS_Store",
    ".mypy_cache/",
    ".pytest_cache/",
    ".ruff_cache/",
    ".venv/",
    "__pycache__/",
    "node_modules/",
)


class IgnoreRules:
    """A workspace's ignore rules. They are read from the real folder, so no draft changes them."""

    def __init__(self, root: Path) -> None:
        self._top = next((p for p in (root, *root.parents) if (p / ".git").exists()), root)
        self._prefix = "".join(f"{part}/" for part in root.relative_to(self._top).parts)
        self._specs: dict[str, list[tuple[str, GitIgnoreSpec]]] = {}
        if self._prefix and self._matches(self._prefix):
            # A workspace that the repository around it ignores is not part of that repository.
            self._top, self._prefix, self._specs = root, "", {}

    def ignores(self, path: str, is_folder: bool) -> bool:
        """Whether a path is left out, given that the folder it is in is not."""
        if path.rpartition("/")[2] == ".git":
            return True
        return self._matches(self._prefix + path + ("/" if is_folder else ""))

    def _matches(self, path: str) -> bool:
        for folder, spec in self._specs_for(_folder_of(path)):
            if (verdict := spec.check_file(path[len(folder) :]).include) is not None:
                return verdict
        return False

    def _specs_for(self, folder: str) -> list[tuple[str, GitIgnoreSpec]]:
        """The rules in force in a folder, nearest first."""
        if folder not in self._specs:
            lines = [] if folder else [*USUAL_CLUTTER, *self._lines(".git/info/exclude")]
            lines += [line for name in IGNORE_FILES for line in self._lines(folder + name)]
            own = [(folder, GitIgnoreSpec.from_lines(filter(_is_valid, lines)))] if lines else []
            self._specs[folder] = own + (self._specs_for(_folder_of(folder)) if folder else [])
        return self._specs[folder]

    def _lines(self, name: str) -> list[str]:
        with suppress(OSError):
            if os.path.isfile(path := f"{self._top}/{name}"):  # pathlib would slow a walk
                return Path(path).read_text("utf-8-sig", "surrogateescape").splitlines()
        return []


def _folder_of(path: str) -> str:
    return path[: path.rstrip("/").rfind("/") + 1]


def _is_valid(line: str) -> bool:
    """Git passes over a pattern that it cannot read."""
    if "[[:" in line:  # pathspec misreads a POSIX class, with a warning printed over the screen
        return False
    try:
        GitIgnoreSpec.from_lines([line])
    except (ValueError, re.error):
        return False
    return True
