"""Counts, for each panel and label, the answers that carry a claim which no observation shows."""

import sys
from collections import defaultdict
from pathlib import Path

from checks.replay_runs import read_panel
from engine.judging.claims import check_claims
from engine.records.observations import Observation


def marks(item):
    observations = [
        Observation(number, seen["tool"], seen["input"], seen["output"])
        for number, seen in enumerate(item["observations"], 1)
    ]
    return {c.mark for c in check_claims(item["candidate"], [], [item["request"]], observations)}


def main(data):
    print(
        "| Panel | Label | Answers | With any claim | With an unseen claim |\n|---|---|--:|--:|--:|"
    )
    for panel in ("workbench", "tau", "infotabs", "scitab"):
        by_label = defaultdict(list)
        for item in read_panel(data, panel):
            by_label[item["label"]].append(marks(item))
        for label, found in sorted(by_label.items(), reverse=True):
            unseen = sum("unseen" in each for each in found)
            figures = (
                f"{len(found)} | {sum(map(bool, found))} | {unseen} ({unseen / len(found):.0%})"
            )
            print(f"| {panel} | {label} | {figures} |")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
