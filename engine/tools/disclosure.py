"""What a search query would tell the search service of the user's own data.

A word may go out if the user wrote it to the agent, or if it has been on the open web or in an
earlier query. Any other word stays in if a tool showed it, or if it could be data in another form.
"""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence

from engine.base.text import UNSPACED, without_line_numbers
from engine.records.observations import Observation
from engine.tools.traits import CAUTIOUS, Traits

PHRASE_WORDS = 4
"""This many words in a row are a quotation, however common each of them is."""

# Where there are no spaces, each pair of characters counts as a word.
_WORD = re.compile(rf"(?=([{UNSPACED}]{{2}}))|([^\W_{UNSPACED}]+)")
_TOO_SHORT_FOR_DATA = re.compile(r"\D{1,20}|\d{1,5}|(?!\d+$).{1,7}")
_THOUSANDS = re.compile(r"[,'](?<=\d.)(?=\d{3}\b)")
_COMMON_WORD = re.compile(
    "[a-z]|an|and|are|as|at|be|by|can|do|does|for|from|how|in|is|it|not|of|on|or|the|to|vs"
    "|what|when|where|which|who|why|with|[0-9]{1,2}|about|best|compare|list|new|official"
    "|breaking|changelog|changes?|docs|documentation|errors?|examples?|files?|fix|guide|install"
    "|issues?|latest|notes|prices?|releases?|reviews?|support|tutorial|update|upgrade|use|versions?"
)


def private_words(
    query: str,
    user_texts: Sequence[str],
    observations: Sequence[Observation],
    tool_traits: Mapping[str, Traits],
) -> list[str]:
    """The words and phrases of a query that should not leave without the user's consent."""
    private, web = [], []
    for seen in observations:
        if tool_traits.get(seen.tool, CAUTIOUS).shows_private_data(seen):
            private.append(seen)
        elif seen.source in ("page", "listing"):
            web.append(seen)
    if not private:
        return []
    earlier_queries = (seen.arguments for seen in web if seen.source == "listing")
    public = _plain([*user_texts, *earlier_queries, *(seen.output for seen in web)])
    shown = _plain(without_line_numbers(seen.output) for seen in private)
    has_image = any(seen.images for seen in private)  # which may have held any word
    words = [pair or word for pair, word in _WORD.findall(_plain([query]))]
    found = [
        word
        for word in dict.fromkeys(words)
        if not _COMMON_WORD.fullmatch(word)
        and not _occurs([word], public)
        and (has_image or not _TOO_SHORT_FOR_DATA.fullmatch(word) or _occurs([word], shown))
    ]
    phrases = (words[at : at + PHRASE_WORDS] for at in range(len(words) - PHRASE_WORDS + 1))
    return found or [" ".join(p) for p in phrases if _occurs(p, shown) and not _occurs(p, public)]


def _plain(texts: Iterable[str]) -> str:
    return _THOUSANDS.sub("", unicodedata.normalize("NFKC", "\n".join(texts)).casefold())


def _occurs(words: Sequence[str], text: str) -> bool:
    phrase = r"[\W_]++".join(map(re.escape, words))
    if phrase.isascii():  # as whole words, with the literal first so that `re` can skip to it
        first = words[0]
        phrase = f"{first}(?<![a-z0-9]{first}){phrase.removeprefix(first)}(?![a-z0-9])"
    return re.search(phrase, text) is not None
