"""Recomputes published figures with `geode-tui lab report`, and exits 1 on any difference.

Usage: python -m checks.lab_figures DATA, where DATA/answers holds the recorded answers.
"""

import json
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

LATENCY_SEED = "3613411871340909984"

Check = tuple[str, object, object]


def report(path: Path, *options: str) -> Any:
    command = [sys.executable, "-m", "geode_tui", "lab", "report", str(path), "--json", *options]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)


def column(table: list[Any], name: str, thresholds: list[float]) -> list[float]:
    by_threshold = {row["threshold"]: row[name] for row in table}
    return [by_threshold[threshold] for threshold in thresholds]


def boolq(path: Path) -> Iterator[Check]:
    [judge] = report(path)["judges"].values()
    [closed_right] = report(path, "--closed", "right")["judges"].values()
    table, at = judge["thresholds"], [0.7, 0.8, 0.9, 0.95, 0.99]
    yield "BoolQ accuracy", judge["accuracy"], 0.93
    yield "BoolQ Brier", round(judge["brier"], 4), 0.1264
    yield "BoolQ error AUROC", round(judge["error_auroc"], 4), 0.7858
    yield "BoolQ ECE", round(judge["ece"], 3), 0.028
    yield "BoolQ ECE, closed on the right", round(closed_right["ece"], 3), 0.026
    yield "BoolQ coverage", column(table, "coverage", at), [0.904, 0.854, 0.736, 0.64, 0.218]
    yield "BoolQ errors accepted", column(table, "errors", at), [22, 20, 13, 8, 1]


def claims(path: Path) -> Iterator[Check]:
    [pair] = report(path)["pairs"]
    table, at = pair["cascade"], [0.95, 0.9, 0.85, 0.8, 0.7, 0.6]
    yield "Claims escalated", column(table, "escalated", at), [16, 14, 12, 10, 6, 5]
    yield "Claims right", column(table, "correct", at), [37, 37, 37, 36, 35, 35]
    yield "Claims interval, with 3 clusters", pair["interval"], None


def latency(path: Path) -> Iterator[Check]:
    figures = report(path, "--seed", LATENCY_SEED)
    medians = [round(judge["latency_s"]["median"], 3) for judge in figures["judges"].values()]
    interval = [round(end, 6) for end in figures["pairs"][0]["latency_s"]["interval"]]
    yield "U3 medians", medians, [10.446, 0.253]
    yield "U3 interval", interval, [-11.342328, -8.809355]


def main(answers: Path) -> int:
    checks = [
        *boolq(answers / "boolq_jev.jsonl"),
        *claims(answers / "claims_jev_vs_gpt.jsonl"),
        *latency(answers / "u3_latency.jsonl"),
    ]
    for name, found, published in checks:
        outcome = "matches" if found == published else f"DIFFERS from {published}"
        sys.stdout.write(f"{name}: {found} {outcome}\n")
    return int(any(found != published for _, found, published in checks))


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]) / "answers") if len(sys.argv) == 2 else __doc__)
