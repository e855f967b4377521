"""Patterns that pick paths by name."""

import re
from contextlib import suppress

from engine.base.errors import ToolError
from engine.tools.near_misses import as_typed

LONGEST_GLOB = 500

_ONLY_AN_ENDING = re.compile(r"(?:\*\*/)?\*(\.[\w.]+)")


class Glob:
    """One of Git's globs, in any case and with `{a,b}`. It may start at the workspace or at `top`.

    Brackets are read both as a set of characters and as themselves, as in `app/[slug]/page.tsx`.
    """

    def __init__(self, glob: str, top: str) -> None:
        import regex

        if len(glob) > LONGEST_GLOB or glob.count("{") > 2:
            raise ToolError("The pattern is too long, or has more than two {a,b} choices.")
        self._text, self._top, self._is_negated = glob, top, glob.startswith("!")
        choices = _without_braces(as_typed(glob))
        endings = [_ONLY_AN_ENDING.fullmatch(choice) for choice in choices]
        self.endings = [ending[1] for ending in endings if ending] if all(endings) else []
        """Such as `.py`, for a glob that asks only how a name ends."""
        sources = [source for choice in choices for source in _as_regexes(choice)]
        if not sources:
            raise ToolError(f"{glob} is not a glob such as *.py or src/**/*.{{js,ts}}.")
        # Compiled by a library that takes a time-out, since many stars can backtrack for ever.
        self._search = regex.compile("|".join(sources), regex.IGNORECASE).search

    def matches(self, path: str) -> bool:
        try:
            found = self._search(as_typed(path), timeout=1)
            if self._top and not found:
                found = self._search(as_typed(path[len(self._top) + 1 :]), timeout=1)
        except TimeoutError:
            raise ToolError(f"{self._text} takes too long to match. Use fewer stars.") from None
        return bool(found) != self._is_negated


def _as_regexes(glob: str) -> list[str]:
    from pathspec import PathSpec

    glob = glob.removeprefix("!")
    if glob.startswith("./"):
        glob = glob[1:]
    folder, slash, name = glob.rpartition("/")
    readings = {glob, _escaped(folder) + slash + name, _escaped(glob)}
    sources = []
    for reading in readings:
        if "[[" not in reading:  # `re` would print a warning over the screen
            with suppress(ValueError, re.error):
                patterns = PathSpec.from_lines("gitignore", [reading]).patterns
                sources += [str(one.regex.pattern) for one in patterns if one.regex is not None]
    return sources


def _escaped(glob: str) -> str:
    return re.sub(r"(?<!\\)([][])", r"\\\1", glob)


def _without_braces(glob: str) -> list[str]:
    if not (braces := re.search(r"\{([^{}]*,[^{}]*)\}", glob)):
        return [glob]
    before, after = glob[: braces.start()], glob[braces.end() :]
    return [one for part in braces[1].split(",") for one in _without_braces(before + part + after)]
