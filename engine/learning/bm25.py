"""Okapi BM25 over a growing list of texts."""

import math
import re
from array import array
from collections import Counter, defaultdict

K1 = 1.5
B = 0.75

_TOKEN = re.compile("[a-z0-9]+")


def tokenize(text: str) -> list[str]:
    return _TOKEN.findall(text.lower())


class Bm25:
    """A search index of texts. Any number of threads may search, as long as none adds."""

    def __init__(self) -> None:
        self._lengths = array("d")
        self._postings: dict[str, tuple[array[int], array[float]]] = defaultdict(
            lambda: (array("q"), array("d"))
        )

    def add(self, text: str) -> None:
        tokens = tokenize(text)
        for term, frequency in Counter(tokens).items():
            holders, frequencies = self._postings[term]
            holders.append(len(self._lengths))
            frequencies.append(frequency)
        self._lengths.append(len(tokens))

    def search(self, query: str, limit: int) -> list[tuple[int, float]]:
        """The indices and scores of the best matches. The older text wins a tie."""
        terms = Counter(term for term in tokenize(query) if term in self._postings)
        if not terms or limit < 1:
            return []
        import numpy as np

        lengths, total = np.asarray(self._lengths), len(self._lengths)
        damping = K1 * (1 - B + B * lengths / lengths.mean())
        scores = np.zeros(total)
        for term, repeats in terms.items():
            holders, frequencies = map(np.asarray, self._postings[term])
            idf = math.log(1 + (total - len(holders) + 0.5) / (len(holders) + 0.5))
            gain = repeats * idf * (K1 + 1) * frequencies / (frequencies + damping[holders])
            np.add.at(scores, holders, gain)
        least = np.partition(scores, -limit)[-limit] if total > limit else 0
        found = np.flatnonzero((scores >= least) & (scores > 0))
        best = found[np.argsort(-scores[found], kind="stable")[:limit]]
        return [(int(index), float(scores[index])) for index in best]
