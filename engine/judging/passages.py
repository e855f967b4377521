"""Picks, from more tool output than a judge can take, the passages that bear on an answer."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from heapq import nlargest
from itertools import zip_longest

LONGEST_PASSAGE = 400
PASSAGES_A_CLAIM = 40
MOST_CLAIMS = 1500
COMMON_TERM = 2000
"""A term in more passages than this cannot tell them apart, and would make ranking quadratic."""

_PASSAGE = re.compile(
    rf"[^\n]{{0,{LONGEST_PASSAGE}}}(?:\n|\Z)"  # a whole line,
    rf"|[^\n]{{100,{LONGEST_PASSAGE}}}(?:[.;!?}}] |[。}}],?)"  # else up to a sentence or record,
    rf"|[^\n]{{100,{LONGEST_PASSAGE}}}[ ,]"  # else up to a word
    rf"|[^\n]{{{LONGEST_PASSAGE}}}"
)
_CLAIM_END = re.compile(r"(?<=[.!?;])\s+|[\n。]+")
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_TERM = re.compile(rf"\d+(?:[,.]\d+)*|[{_UNSPACED}]|[^\W\d_{_UNSPACED}]{{2,}}")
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

    Claims take turns, so one sentence deep in a long answer gets its best passages before any
    other gets its tenth. Matching is by shared subject: a passage that gives another figure for
    the same thing ranks as well as one that agrees.
    """
    queries = [*_queries(claims), *_queries(request)][:MOST_CLAIMS]
    wanted = set().union(*queries)
    postings: dict[str, list[int]] = defaultdict(list)
    first_seen: dict[str, int] = {}
    for index, passage in enumerate(passages):
        if first_seen.setdefault(passage, index) == index:
            for term in _terms(passage) & wanted:
                postings[term].append(index)
    troubled = [index for text, index in first_seen.items() if TROUBLE.search(text)]
    alarming = set(troubled)
    rankings = [_rank(query, postings, alarming, len(first_seen)) for query in queries]
    for turn in zip_longest(*rankings, troubled[::-1][:PASSAGES_A_CLAIM]):
        yield from (index for index in turn if index is not None)


def _queries(text: str) -> list[frozenset[str]]:
    sentences = (piece for sentence in _CLAIM_END.split(text) for piece in split(sentence))
    return [terms for terms in dict.fromkeys(map(frozenset, map(_terms, sentences))) if terms]


def _terms(text: str) -> set[str]:
    return {
        term.replace(",", "").rstrip("0").rstrip(".") if "." in term else term.replace(",", "")
        for term in _TERM.findall(_ENDINGS.sub("", text.lower()))
    }


def _rank(
    query: frozenset[str], postings: dict[str, list[int]], alarming: set[int], total: int
) -> list[int]:
    scores: dict[int, float] = defaultdict(float)
    terms = sorted(query & postings.keys(), key=lambda term: (len(postings[term]), term))
    for term in terms:
        found = postings[term]
        if len(found) > COMMON_TERM and scores:
            break
        weight = math.log(1 + total / len(found))
        for index in found[-COMMON_TERM:]:
            scores[index] += weight
    return nlargest(
        PASSAGES_A_CLAIM, scores, key=lambda i: (scores[i] * (1.2 if i in alarming else 1), i)
    )
