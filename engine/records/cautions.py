"""Facts about a run that code has found, and that the judge and the reviewer should know."""

from dataclasses import dataclass
from typing import Literal

CautionKind = Literal[
    "failing_check", "stale_check", "weakened_tests", "discarded_work", "changed_input"
]


@dataclass(frozen=True)
class Caution:
    """One such fact, in a sentence or two that stand alone. A clean run has none."""

    kind: CautionKind
    text: str
