"""Times `geode-tui lab report --json`, from launch to exit, on 100,000 pairs with 2,000 draws.

Usage: python -m benchmarks.lab_report
"""

import json
import random
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from engine.records.verdicts import LABELS

PAIRS = 100_000
RUNS = 5


def write_answers(path: Path, clusters: int) -> None:
    chance = random.Random(0)
    with path.open("w") as file:
        for number in range(PAIRS):
            label = chance.choice(LABELS)
            for judge, seconds in (("llm", 10), ("jev", 0.3)):
                weights = {name: chance.random() + 0.6 * (name == label) for name in LABELS}
                table = {name: round(w / sum(weights.values()), 4) for name, w in weights.items()}
                answer = {
                    "id": f"item-{number}",
                    "cluster": f"cluster-{number % clusters}",
                    "label": label,
                    "judge": judge,
                    "probabilities": table,
                    "choice": max(table, key=table.__getitem__),
                    "latency_s": round(chance.expovariate(1 / seconds), 6),
                }
                file.write(f"{json.dumps(answer)}\n")


def time_report(path: Path) -> tuple[float, float]:
    """Seconds on the clock, and of processor time."""
    command = [sys.executable, "-m", "geode_tui", "lab", "report", str(path), "--json"]
    started, used = time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    [pair] = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)["pairs"]
    assert pair["n"] == PAIRS and pair["interval"] and pair["latency_s"]["interval"]
    processor = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - used
    return time.perf_counter() - started, processor


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "answers.jsonl"
        for clusters in (100, 2000, PAIRS):
            write_answers(path, clusters)
            clock, processor = zip(*(time_report(path) for _ in range(RUNS)), strict=True)
            print(
                f"{clusters:>7,} clusters: median {statistics.median(clock):.2f} s, slowest "
                f"{max(clock):.2f} s, processor {statistics.median(processor):.2f} s"
            )


if __name__ == "__main__":
    main()
