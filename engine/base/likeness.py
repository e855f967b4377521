"""Finds tasks that are like one another, in a time that does not grow with their number."""

import math
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Set
from heapq import nlargest
from itertools import islice

from engine.base.text import UNSPACED

MOST_WORDS = 48
LATEST_HOLDERS = 100
"""How many of the latest tasks that hold a word are considered. A rare word reaches far back."""
ALIKE = 0.3

_UNSPACED = f"[{UNSPACED}]"
_FILLER = {
    *("a", "an", "and", "are", "as", "at", "be", "by", "can", "do", "for", "from", "has", "have"),
    *("how", "i", "in", "into", "is", "it", "its", "me", "my", "of", "on", "or", "our", "please"),
    *("s", "t", "that", "the", "their", "them", "they", "this", "to", "was", "we", "what", "which"),
    *("with", "you", "your"),
}


def words_of(text: str) -> frozenset[str]:
    """The first words of a text that tell it from others. Without spaces, a character is one."""
    text = text[: MOST_WORDS * 40].casefold()
    if not text.isascii():
        text = re.sub(_UNSPACED, r" \g<0> ", text)
    distinct = dict.fromkeys(re.findall(r"[^\W_]{1,40}", text))
    telling = (word.removesuffix("s") for word in distinct if word not in _FILLER)
    return frozenset(islice(telling, MOST_WORDS))


def likeness(one: Set[str], other: Set[str]) -> float:
    """From 0, with no word in common, to 1."""
    return len(one & other) / (math.sqrt(len(one) * len(other)) or 1)


def closest(holders_by_word: Iterable[Collection[int]], limit: int) -> list[int]:
    """The numbers of the tasks that hold the most, and the rarest, words. The newer wins a tie."""
    scores: dict[int, float] = defaultdict(float)
    for holders in sorted(filter(None, holders_by_word), key=len):
        weight = math.log(1 + LATEST_HOLDERS / len(holders))
        for number in holders:
            scores[number] += weight
    return [number for _, number in nlargest(limit, zip(scores.values(), scores, strict=True))]
