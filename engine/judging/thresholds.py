"""The cascade's frozen thresholds, one for each decision model. There is no default."""

import json
import time
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from hashlib import sha256
from pathlib import Path

from engine.base.errors import UsageError
from engine.base.files import write_private
from engine.base.home import Home
from engine.judging.contracts import Question
from engine.judging.questions import VERDICT_QUESTION
from engine.judging.route import HOW_TO_FIT


def fingerprint(value: object) -> str:
    return sha256(json.dumps(value).encode()).hexdigest()[:16]


def question_hash(question: Question) -> str:
    return fingerprint(question.as_json())


def lab_folder(home: Home) -> Path:
    return home.data_dir / "lab"


@dataclass(frozen=True)
class Threshold:
    """The probability at which one decision model's verdict stands in the cascade."""

    judge: str
    threshold: float
    question_hash: str = question_hash(VERDICT_QUESTION)
    temperature: float = 1.0
    """For reading the judge's probabilities. The threshold applies to the raw ones."""
    reference: str = ""
    answers_hash: str = ""
    """Of the answers that it was fitted on."""
    frozen_at: float = field(default_factory=time.time, compare=False)

    def __post_init__(self) -> None:
        if isinstance(self.threshold, bool) or not 0 < self.threshold <= 1:
            raise ValueError("a threshold is above 0 and at most 1")

    @property
    def is_outdated(self) -> bool:
        """It was fitted for another wording of the question."""
        return self.question_hash != question_hash(VERDICT_QUESTION)

    def stands(self, probabilities: Mapping[str, float]) -> bool:
        return round(max(probabilities.values()), 12) >= self.threshold


def frozen_threshold(home: Home, judge: str) -> Threshold:
    frozen = frozen_thresholds(home)
    if not frozen:
        raise UsageError(f"The cascade has no threshold, and there is no default. {HOW_TO_FIT}")
    if judge not in frozen:
        others = " and ".join(frozen)
        raise UsageError(
            f"The cascade's threshold was fitted for {others}, not {judge}. {HOW_TO_FIT}"
        )
    if frozen[judge].is_outdated:
        raise UsageError(f"The threshold for {judge} was fitted for another question. {HOW_TO_FIT}")
    return frozen[judge]


def frozen_thresholds(home: Home) -> dict[str, Threshold]:
    path = _path(home)
    try:
        return {entry["judge"]: Threshold(**entry) for entry in json.loads(path.read_bytes())}
    except FileNotFoundError:
        return {}
    except (ValueError, TypeError, KeyError):
        raise UsageError(f"{path} is damaged. Delete it, and run `geode-tui lab fit`.") from None


def freeze(home: Home, threshold: Threshold) -> None:
    frozen = frozen_thresholds(home) | {threshold.judge: threshold}
    text = json.dumps([asdict(each) for each in frozen.values()], indent=2)
    write_private(_path(home), text.encode(), durable=True)


def _path(home: Home) -> Path:
    return lab_folder(home) / "thresholds.json"
