"""Picks, from more tool output than a judge can take, the passages that bear on an answer."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from heapq import nlargest
from itertools import zip_longest

from engine.base.text import without_line_numbers

LONGEST_PASSAGE = 400
PASSAGES_A_CLAIM = 40
MOST_CLAIMS = 1500
MOST_FIGURES_A_CLAIM = 12
MOST_HOLDERS = 20
MOST_QUOTATIONS = 60
COMMON_TERM = 2000
"""A term in more passages than this cannot tell them apart, and would make ranking quadratic."""

_PASSAGE = re.compile(
    rf"[^\n]{{0,{LONGEST_PASSAGE}}}(?:\n|\Z)"  # a whole line,
    rf"|[^\n]{{100,{LONGEST_PASSAGE}}}(?:[.;!?}}] |[。}}],?)"  # else up to a sentence or record,
    rf"|[^\n]{{100,{LONGEST_PASSAGE}}}[ ,]"  # else up to a word
    rf"|[^\n]{{{LONGEST_PASSAGE}}}"
)
_QUOTATION = re.compile(r'["“«「]([^"“”«»「」\n]{4,300})["”»」]|`([^`\n]{4,300})`')
_CLAIM_END = re.compile(r"(?<=[.!?;])\s+|[\n。]+")
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_TERM = re.compile(rf"\d+(?:[,.]\d+)*|[{_UNSPACED}]|[^\W\d_{_UNSPACED}]{{2,}}")
_THOUSANDS = re.compile(r"\d{1,3}(?:,\d{3})+(?:\.\d+)?")
_ENDINGS = re.compile(r"(?<=\w{3})(?:ing|ed|es|e|s)\b")
TROUBLE = re.compile(
    r"\b(?:error|fail|fatal|exception|traceback|denied|refused|timed out|not found|cannot|abort)",
    re.IGNORECASE,
)


def split(text: str) -> list[str]:
    """Pieces that join up to the text again."""
    return [piece for piece in _PASSAGE.findall(text) if piece]


def by_relevance(passages: Sequence[str], claims: str, request: str) -> Iterator[int]:
    """Indexes of passages, most telling first.

    First come those that hold the claims' own figures and quotations. Then claims take turns,
    so that one sentence deep in a long answer gets its best passages before any other gets its
    tenth. Those are matched by subject: a passage that gives another figure for the same thing
    ranks as well as one that agrees.
    """
    claimed = _queries(claims)[:MOST_CLAIMS]
    queries = [*claimed, *_queries(request)[:MOST_CLAIMS]]
    wanted = set().union(*queries)
    postings: dict[str, list[int]] = defaultdict(list)
    first_seen: dict[str, int] = {}
    for index, passage in enumerate(passages):
        if first_seen.setdefault(passage, index) == index:
            for term in terms(passage) & wanted:
                postings[term].append(index)
    troubled = [index for text, index in first_seen.items() if TROUBLE.search(text)]
    alarming = set(troubled)
    rankings = [_rank(query, postings, alarming, len(first_seen)) for query in queries]
    holders = [_holding_figures(query, postings, passages) for query in claimed]
    yield from _in_turns([_holding_quotations(claims, first_seen), *holders])
    yield from _in_turns([*rankings, troubled[::-1][:PASSAGES_A_CLAIM]])


def _holding_figures(
    query: frozenset[str], postings: dict[str, list[int]], passages: Sequence[str]
) -> list[int]:
    """For each figure in a claim, the passage with that figure which is most like the claim."""
    figures = sorted(term for term in query & postings.keys() if is_figure(term))
    return [
        max(
            reversed(postings[figure][-MOST_HOLDERS:]),
            key=lambda i: len(query & terms(passages[i])),
        )
        for figure in figures[:MOST_FIGURES_A_CLAIM]
    ]


def _holding_quotations(claims: str, indexes: dict[str, int]) -> list[int]:
    quotations = dict.fromkeys(match[1] or match[2] for match in _QUOTATION.finditer(claims))
    found = (
        next((index for text, index in reversed(indexes.items()) if quotation in text), None)
        for quotation in list(quotations)[:MOST_QUOTATIONS]
    )
    return [index for index in found if index is not None]


def _in_turns(rankings: Sequence[Sequence[int]]) -> Iterator[int]:
    for turn in zip_longest(*rankings):
        yield from (index for index in turn if index is not None)


def _queries(text: str) -> list[frozenset[str]]:
    sentences = (piece for sentence in _CLAIM_END.split(text) for piece in split(sentence))
    return [query for query in dict.fromkeys(map(frozenset, map(terms, sentences))) if query]


def is_figure(term: str) -> bool:
    return term[:1].isdigit()


def terms(text: str) -> set[str]:
    """Its words without their endings, and its figures without their separators."""
    found = set(_TERM.findall(_ENDINGS.sub("", without_line_numbers(text).lower())))
    for run in [term for term in found if "," in term]:
        # In a table's row, commas part figures. Only groups of three may also be one figure.
        found.remove(run)
        found.update(run.split(","))
        if _THOUSANDS.fullmatch(run):
            found.add(run.replace(",", ""))
    return {term.rstrip("0").rstrip(".") if "." in term else term for term in found}


def _rank(
    query: frozenset[str], postings: dict[str, list[int]], alarming: set[int], total: int
) -> list[int]:
    scores: dict[int, float] = defaultdict(float)
    known = sorted(query & postings.keys(), key=lambda term: (len(postings[term]), term))
    for term in known:
        found = postings[term]
        if len(found) > COMMON_TERM and scores:
            break
        weight = math.log(1 + total / len(found))
        for index in found[-COMMON_TERM:]:
            scores[index] += weight
    return nlargest(
        PASSAGES_A_CLAIM, scores, key=lambda i: (scores[i] * (1.2 if i in alarming else 1), i)
    )
