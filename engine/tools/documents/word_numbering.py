"""The numbers of Word's lists and headings. A file stores only the rules that produce them."""

import re
from collections import defaultdict

from engine.tools.documents.markup import numeral
from engine.tools.documents.packages import Element, attribute

_STYLES = {"lowerLetter": "a", "upperLetter": "A", "lowerRoman": "i", "upperRoman": "I"}


class Numbering:
    """Counts a document's numbered paragraphs, which it must be given in order."""

    def __init__(self, definitions: Element) -> None:
        self._lists = {entry.get("numId"): entry for entry in definitions.iterfind("num")}
        self._schemes = {
            entry.get("abstractNumId"): entry for entry in definitions.iterfind("abstractNum")
        }
        self._counters: dict[Element, dict[int, int]] = defaultdict(dict)
        """For each scheme, by level. Lists that share a scheme go on from each other."""
        self._begun: set[tuple[str, int]] = set()

    def level_of_style(self, list_id: str, style: str) -> int:
        levels = self._levels(list_id).items()
        return next((depth for depth, level in levels if attribute(level, "pStyle") == style), 0)

    def next_label(self, list_id: str, depth: int) -> str:
        levels = self._levels(list_id)
        if depth not in levels:
            return ""
        counters = self._counters[self._scheme(list_id)]
        restart = attribute(self._lists[list_id], f"lvlOverride[@ilvl='{depth}']/startOverride")
        if restart and (list_id, depth) not in self._begun:
            counters[depth] = int(restart)
        else:
            counters[depth] = counters.get(depth, _start(levels[depth]) - 1) + 1
        self._begun.add((list_id, depth))
        for other, level in levels.items():
            if other < depth:
                counters.setdefault(other, _start(level))
            elif other > depth and attribute(level, "lvlRestart") != "0":
                counters.pop(other, None)
        return _label(levels, depth, counters)

    def _scheme(self, list_id: str) -> Element:
        entry = self._lists.get(list_id)
        scheme = None if entry is None else self._schemes.get(attribute(entry, "abstractNumId"))
        if scheme is not None and (style := attribute(scheme, "numStyleLink")):
            linked = (s for s in self._schemes.values() if attribute(s, "styleLink") == style)
            return next(linked, scheme)
        return scheme

    def _levels(self, list_id: str) -> dict[int, Element]:
        scheme = self._scheme(list_id)
        if scheme is None:
            return {}
        levels = [*scheme.iterfind("lvl"), *self._lists[list_id].iterfind("lvlOverride/lvl")]
        return {int(level.get("ilvl", 0)): level for level in levels}


def _start(level: Element) -> int:
    return int(attribute(level, "start") or 0)


def _label(levels: dict[int, Element], depth: int, counters: dict[int, int]) -> str:
    if attribute(levels[depth], "numFmt") == "bullet":
        return "-"
    is_all_decimal = levels[depth].find("isLgl") is not None

    def number(placeholder: re.Match[str]) -> str:
        other = int(placeholder[1]) - 1
        style = attribute(levels[other], ".//numFmt") if other in levels else "none"
        value = counters.get(other, 0)
        if style == "none":
            return ""
        if style == "decimalZero":
            return f"{value:02}"
        if is_all_decimal or style not in _STYLES:
            return str(value)
        if style.endswith("Letter") and value > 0:  # after z come aa, bb and cc
            rounds, letter = divmod(value - 1, 26)
            return numeral(letter + 1, _STYLES[style]) * (rounds + 1)
        return numeral(value, _STYLES[style])

    return re.sub(r"%(\d)", number, attribute(levels[depth], "lvlText") or "").strip()
