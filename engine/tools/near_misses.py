"""Help for a name or a text that the agent typed almost right."""

import json
import unicodedata
from bisect import bisect_left, bisect_right
from contextlib import suppress
from itertools import accumulate

from engine.base.errors import ToolError
from engine.workspace.draft import Draft
from engine.workspace.paths import join

MOST_SUGGESTIONS = 3
LEAST_LIKENESS = 80
"""Out of 100. A name with one wrong letter in six still reaches it."""

# Each group starts with the sign on the keyboard.
_LOOKALIKES = (
    "'\u2018\u2019\u02bc\u2032",
    '"\u201c\u201d\u201e\u2033',
    " \u00a0\u2002\u2003\u2007\u2009\u200a\u202f\u3000",
    "-\u2010\u2011\u2012\u2013\u2014\u2212",
)
_GROUP_OF = {sign: group for group in _LOOKALIKES for sign in group}
_TO_KEYBOARD = str.maketrans({sign: group[0] for sign, group in _GROUP_OF.items()})


def lookalikes(character: str) -> str:
    """A character with those that pass for it, such as the straight and curly apostrophes."""
    return _GROUP_OF.get(character, character)


def as_typed(text: str) -> str:
    """The text with plain quotes, spaces and hyphens, and each accent joined to its letter."""
    return text if text.isascii() else unicodedata.normalize("NFC", text).translate(_TO_KEYBOARD)


def spelled_out(text: str) -> str:
    """A JSON string, as in a call's arguments, with escapes for all that is easily mistyped."""
    return "".join(
        json.dumps(character)[1:-1] if _is_easily_mistyped(character) else character
        for character in json.dumps(text, ensure_ascii=False)
    )


def _is_easily_mistyped(character: str) -> bool:
    if character.isascii():
        return False
    is_accent = unicodedata.combining(character) > 0
    return is_accent or character in _GROUP_OF or not character.isprintable()


def nearly_matching_lines(text: str, wanted: str) -> tuple[int, str] | None:
    """The first lines that have `wanted` but for white space and lookalikes, and their number."""
    lines = text.replace("\r\n", "\n").split("\n")
    squeezed = ["".join(as_typed(line).split()) for line in lines]
    needle = "".join(as_typed(wanted).split())
    start = "".join(squeezed).find(needle)
    if not needle or start < 0:
        return None
    ends = list(accumulate(map(len, squeezed)))
    first, last = bisect_right(ends, start), bisect_left(ends, start + len(needle))
    return first + 1, "\n".join(lines[first : last + 1])


def require_existing(draft: Draft, path: str) -> None:
    """Raise if nothing is at a resolved path, and name what the agent may have meant."""
    if draft.kind(path) is not None:
        return
    if "*" in path:
        raise ToolError(f"{path} does not exist. To use a glob, give it as `pattern`.")
    choices = " or ".join(map(_shown, _similar_paths(draft, path)))
    raise ToolError(f"{path} does not exist." + (f" Did you mean {choices}?" if choices else ""))


def _shown(path: str) -> str:
    if path.isprintable():
        return path
    if as_typed(path).isprintable():
        return f"{path} (that is {spelled_out(path)})"
    return spelled_out(path)


def _similar_paths(draft: Draft, path: str) -> list[str]:
    found = [""]
    for name in path.split("/"):
        found = [match for folder in found for match in _similar_children(draft, folder, name)]
        del found[MOST_SUGGESTIONS:]
    return found


def _similar_children(draft: Draft, folder: str, name: str) -> list[str]:
    from rapidfuzz import fuzz, process

    if draft.kind(folder) != "folder":
        return []
    children = {}
    with suppress(OSError):
        children = draft.children(folder)
    if join(folder, name) in children:
        return [join(folder, name)]
    names = {child: as_typed(child.rpartition("/")[2]).casefold() for child in children}
    wanted = as_typed(name).casefold()
    if same := [child for child in names if names[child] == wanted]:
        return same
    closest = process.extract(
        wanted, names, scorer=fuzz.ratio, score_cutoff=LEAST_LIKENESS, limit=MOST_SUGGESTIONS
    )
    return [child for _, _, child in closest]
