"""An episode's record: the text in which a learner reads what the agent did."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from engine.learning.method import score_line

_CALL = re.compile(
    r"^  action: ([\w.-]+)\((\{.*\})\)$"
    r"(?:\n  observation: ((?s:.*?))(?=\n\n(?:\[step \d+\]$|Score: .*\Z)|\Z))?",
    re.MULTILINE,
)


class RecordedCall(NamedTuple):
    """A tool call as a record shows it, with what it returned."""

    name: str
    arguments: dict[str, Any]
    observation: str

    def __str__(self) -> str:
        return f"{self.name}({', '.join(f'{k}={value}' for k, value in self.arguments.items())})"


@dataclass(eq=False, repr=False)
class EpisodeStep:
    """One turn of an episode. The fields have the names that the benchmark's trace gives them."""

    kind: Literal["tool", "finish", "invalid", "capped", "error"]
    name: str
    args: dict[str, Any] = field(default_factory=dict)
    obs: str = ""
    input: str = ""
    raw: str = ""
    reasoning: str = ""
    details: dict[str, Any] = field(default_factory=dict)
    """What the trace keeps and the record does not show."""

    def as_json(self) -> dict[str, Any]:
        return {name: v for name, v in vars(self).items() if name != "details"} | self.details


def write_record(instruction: str, steps: Sequence[EpisodeStep], reward: float) -> str:
    lines, previous = [f"INSTRUCTION: {instruction}", ""], ""
    for number, step in enumerate(steps, 1):
        is_news = step.input not in (instruction, f"Observation: {previous}")
        parts = {
            "received": step.input if is_news else "",
            "thought": step.reasoning,
            "replied": step.raw,
            "action": _action(step),
            "observation": step.obs,
        }
        lines += [f"[step {number}]", *(f"  {k}: {text}" for k, text in parts.items() if text), ""]
        previous = step.obs
    return "\n".join([*lines, score_line(reward)])


def calls_in(record: str) -> Iterator[RecordedCall]:
    for name, arguments, observation in _CALL.findall(record):
        try:
            yield RecordedCall(name, json.loads(arguments), observation)
        except ValueError:  # the model's own words, in the shape of a call
            continue


def _action(step: EpisodeStep) -> str:
    if step.kind in ("tool", "finish"):
        return f"{step.name}({json.dumps(step.args, ensure_ascii=False)})"
    return f"NONE [{step.kind}: {step.name}]"
