"""What a search query would tell the search service of the user's own data.

A word may go out if the user wrote it to the agent, or if it has been on the open web or in an
earlier query. Any other word stays in if a tool showed it, or if it could be data in another form.
"""

import re
import unicodedata
from collections.abc import Iterable, Sequence

from engine.base.text import UNSPACED
from engine.records.observations import Observation

PRIVATE_MARK = " [private address]"
"""Ends the first line of a page that is not on the open web."""
PHRASE_WORDS = 4
"""So many words in a row are a quotation, however common each of them is."""

# Where there are no spaces, each pair of characters counts as a word.
_WORD = re.compile(rf"(?=([{UNSPACED}]{{2}}))|([^\W_{UNSPACED}]+)")
_TOO_SHORT_FOR_DATA = re.compile(r"\D{1,20}|\d{1,5}|(?!\d+$).{1,7}")
_THOUSANDS = re.compile(r"[,'](?<=\d.)(?=\d{3}\b)")
_SAYS_NOTHING = re.compile(
    "[a-z]|an|and|are|as|at|be|by|can|do|does|for|from|how|in|is|it|not|of|on|or|the|to|vs"
    "|what|when|where|which|who|why|with|[0-9]{1,2}|about|best|compare|list|new|official"
    "|breaking|changelog|changes?|docs|documentation|errors?|examples?|files?|fix|guide|install"
    "|issues?|latest|notes|prices?|releases?|reviews?|support|tutorial|update|upgrade|use|versions?"
)
_SHOW_NOTHING_NEW = (
    *("calculate", "fetch_url", "web_search"),
    *("write_file", "edit_file", "move_file", "delete_file"),
)


def private_words(
    query: str, user_texts: Sequence[str], observations: Sequence[Observation]
) -> list[str]:
    """The words and phrases of a query that should not leave without the user's consent."""
    private = [seen for seen in observations if _is_private(seen)]
    if not private:
        return []
    web = [seen for seen in observations if _is_open_web(seen)]
    sent = (seen.arguments for seen in web if seen.source == "listing")
    public = _plain([*user_texts, *sent, *(seen.output for seen in web)])
    shown = _plain(seen.output for seen in private)
    has_picture = any(seen.images for seen in private)  # which may have held any word
    words = [pair or word for pair, word in _WORD.findall(_plain([query]))]
    found = [
        word
        for word in dict.fromkeys(words)
        if not _SAYS_NOTHING.fullmatch(word)
        and not _occurs([word], public)
        and (has_picture or not _TOO_SHORT_FOR_DATA.fullmatch(word) or _occurs([word], shown))
    ]
    phrases = (words[at : at + PHRASE_WORDS] for at in range(len(words) - PHRASE_WORDS + 1))
    return found or [" ".join(p) for p in phrases if _occurs(p, shown) and not _occurs(p, public)]


def _is_open_web(seen: Observation) -> bool:
    heading = seen.output.partition("\n")[0]
    return seen.source in ("page", "listing") and not heading.endswith(PRIVATE_MARK)


def _is_private(seen: Observation) -> bool:
    if seen.source in ("page", "listing"):
        return not _is_open_web(seen)
    if seen.tool in ("list_files", "search_files"):
        return "\n" in seen.output  # one line is only the tally
    is_refusal = seen.tool == "read_file" and seen.failed
    return seen.source != "recall" and seen.tool not in _SHOW_NOTHING_NEW and not is_refusal


def _plain(texts: Iterable[str]) -> str:
    return _THOUSANDS.sub("", unicodedata.normalize("NFKC", "\n".join(texts)).casefold())


def _occurs(words: Sequence[str], text: str) -> bool:
    phrase = r"[\W_]++".join(map(re.escape, words))
    if phrase.isascii():  # as whole words, with the literal first so that `re` can skip to it
        first = words[0]
        phrase = f"{first}(?<![a-z0-9]{first}){phrase.removeprefix(first)}(?![a-z0-9])"
    return re.search(phrase, text) is not None
