"""The benchmark's metrics."""

import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from statistics import fmean
from typing import Any

from engine.base.errors import UsageError
from engine.base.files import typed_path
from engine.learning.results import ResultRow, read_rows

_WITH_MANUALS = [f"{domain}_l{tier}" for domain in ("retail", "banking") for tier in (1, 2, 3)]
_ALL = [*_WITH_MANUALS, "pitch_l1", "pitch_l2", "pitch_l3"]


def setting_scores(rows: Iterable[ResultRow]) -> dict[str, Any]:
    """Of the test rows, pooled over windows, from 0 to 100."""
    tests = [row for row in rows if row["phase"] == "test"]
    scores = {
        category: _mean([100 * row["reward"] for row in tests if row["category"] == category])
        for category in ("hidden", "fully_specified")
    }
    return scores | {"n_test": len(tests)}


def summarize(paths: Iterable[str | os.PathLike[str]]) -> list[dict[str, Any]]:
    """An entry for each model and method. An average is None unless it has all its scenarios."""
    groups: dict[tuple[str, str], dict[str, ResultRow]] = defaultdict(dict)
    for path in dict.fromkeys(typed_path(os.fspath(path)) for path in paths):
        config, rows = read_rows(path)
        scenarios = groups[config["model"], config["method"]]
        if config["scenario"] in scenarios:
            raise UsageError(f"{path} repeats a model, method and scenario. Leave one file out.")
        scenarios[config["scenario"]] = _with_details(rows)
    return [
        {
            "model": model,
            "method": method,
            "scenarios": scenarios,
            "avg_h": _mean([scenarios.get(name, {}).get("hidden") for name in _ALL]),
            "avg_f": _mean([scenarios.get(n, {}).get("fully_specified") for n in _WITH_MANUALS]),
        }
        for (model, method), scenarios in groups.items()
    ]


def _with_details(rows: Sequence[ResultRow]) -> ResultRow:
    def total(field: str, count: str) -> int:
        return sum((row.get(field) or {}).get(count, 0) for row in rows)

    windows = sorted({row["window"] for row in rows if row["phase"] == "test"})
    return setting_scores(rows) | {
        "windows": {w: setting_scores(row for row in rows if row["window"] == w) for w in windows},
        "input_tokens": total("tokens", "input") + total("method_tokens", "input"),
        "method_calls": total("method_tokens", "calls"),
    }


def _mean(values: Sequence[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return fmean(known) if known and len(known) == len(values) else None
