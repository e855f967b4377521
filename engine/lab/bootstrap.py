"""Percentile intervals from resampling whole clusters."""

import random
from collections.abc import Sequence
from hashlib import sha256
from math import isqrt

import numpy as np

from engine.lab.metrics import figure
from engine.lab.scoring import Booleans, Floats, Integers

MOST_UNITS = 2000
"""More clusters than this are dealt at random into this many groups, which are then resampled.

A group of independent clusters is as independent as they are, and the interval moves by about as
much as it does from one seed to the next.
"""
MOST_LEVELS = 250
"""More distinct confidences than this are ranked in this many bands. Jev has 101 at most."""


class Bootstrap:
    """Resamples of whole clusters, from which a figure's 95% interval is read.

    It draws as `random.Random(seed).randrange` would, over the clusters sorted by name.
    """

    def __init__(self, clusters: Sequence[str], seed: int, draws: int) -> None:
        names = sorted(set(clusters))
        if len(names) > MOST_UNITS:
            random.Random(seed).shuffle(names)
        unit_of = {name: number % MOST_UNITS for number, name in enumerate(names)}
        self._size = size = min(len(names), MOST_UNITS)
        self._units = np.array([unit_of[name] for name in clusters])
        drawn = randrange(seed, size, draws * size).reshape(draws, size)
        self._weights = np.array([np.bincount(row, minlength=size) for row in drawn], dtype=float)

    def mean(self, values: Floats) -> list[float]:
        sums, sizes = (np.bincount(self._units, w, self._size) for w in (values, None))
        return _interval((self._weights @ sums) / (self._weights @ sizes))

    def median(self, values: Floats) -> list[float]:
        """Finds each draw's middle by block, so that no draw is ever written out and sorted."""
        order = np.argsort(values)
        ordered, units, width = values[order], self._units[order], isqrt(len(values))
        blocks = [units[start : start + width] for start in range(0, len(units), width)]
        sizes = np.array([np.bincount(block, minlength=self._size) for block in blocks])
        through = (self._weights @ sizes.T).cumsum(axis=1)

        def at_rank(draw: int, rank: float) -> float:
            block = int(through[draw].searchsorted(rank, "right"))
            before = through[draw, block - 1] if block else 0
            inside = self._weights[draw, blocks[block]].cumsum()
            return float(ordered[block * width + inside.searchsorted(rank - before, "right")])

        medians = [
            (at_rank(draw, (total - 1) // 2) + at_rank(draw, total // 2)) / 2
            for draw, total in enumerate(through[:, -1])
        ]
        return _interval(np.array(medians))

    def error_auroc(self, confidence: Floats, wrong: Booleans) -> list[float] | None:
        """Over the draws that have both an error and a right answer."""
        levels, level_of = np.unique(-confidence, return_inverse=True)
        width = min(len(levels), MOST_LEVELS)
        cells = self._units * width + level_of * width // len(levels)
        errors, rights = (
            self._weights @ np.bincount(cells, flags, self._size * width).reshape(-1, width)
            for flags in (wrong, ~wrong)
        )
        wins = (errors * (rights.cumsum(axis=1) - rights / 2)).sum(axis=1)
        pairs = errors.sum(axis=1) * rights.sum(axis=1)
        return _interval(wins[pairs > 0] / pairs[pairs > 0]) if pairs.any() else None


def derived_seed(digest: str, figure_name: str) -> int:
    return int(sha256(f"{digest}{figure_name}".encode()).hexdigest()[:16], 16)


def randrange(seed: int, stop: int, count: int) -> Integers:
    """Python's own sequence, from numpy's copy of the same generator, which is far faster."""
    *key, position = random.Random(seed).getstate()[1]
    generator = np.random.MT19937()
    generator.state = {"bit_generator": "MT19937", "state": {"key": np.array(key), "pos": position}}
    kept, missing = [], count
    while missing > 0:
        bits = generator.random_raw(1 << 18).astype(np.int64) >> (32 - stop.bit_length())
        kept.append(bits[bits < stop])
        missing -= len(kept[-1])
    return np.concatenate(kept)[:count]


def _interval(estimates: Floats) -> list[float]:
    return [figure(end) for end in np.quantile(estimates, [0.025, 0.975])]
