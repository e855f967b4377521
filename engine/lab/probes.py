"""A fixed state with its questions, and how a judge's replies to it become recorded answers."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from engine.base.text import estimate_tokens
from engine.judging.contracts import Answer, ChoiceAnswer, NoulAnswer, Questions, ScoreAnswer
from engine.judging.judge import JudgedState, Judgment
from engine.judging.thresholds import fingerprint, question_hash
from engine.lab.answers import RecordedAnswer

BEST = "best"


@dataclass(frozen=True)
class Probe:
    """A panel item made ready to ask: its redacted states, its questions and their labels."""

    id: str
    cluster: str | None
    states: Sequence[JudgedState]
    """A call is made for each."""
    questions: Questions
    labels: Mapping[str, str | None]
    """For each question that is recorded, the right answer if it is known."""
    state_hash: str
    """Shows whether an answer on file was given for this version of the item."""

    @cached_property
    def tokens(self) -> int:
        return estimate_tokens(json.dumps(self.states[0], ensure_ascii=False))

    @cached_property
    def tokens_sent(self) -> int:
        asked = json.dumps([question.as_json() for question in self.questions.values()])
        return (self.tokens + estimate_tokens(asked)) * len(self.states)

    @cached_property
    def question_hashes(self) -> dict[str, str]:
        """A hash for each recorded question. A `best` item uses that of its first Score."""
        first = next(iter(self.questions.values()))
        return {name: question_hash(self.questions.get(name, first)) for name in self.labels}

    def _blank(self, judge: str) -> list[RecordedAnswer]:
        return [
            RecordedAnswer(
                self.id,
                judge,
                self.cluster,
                label,
                question=name,
                question_hash=self.question_hashes[name],
                state_hash=self.state_hash,
            )
            for name, label in self.labels.items()
        ]

    def record(self, judge: str, judgments: Sequence[Judgment]) -> list[RecordedAnswer]:
        """Questions that share a call share its time, and split its cost."""
        usage = sum((j.usage for j in judgments[1:]), judgments[0].usage)
        failed = next((judgment for judgment in judgments if judgment.error), None)
        rows = []
        for row in self._blank(judge):
            row.latency_s = round(sum(judgment.seconds for judgment in judgments), 6)
            if usage.calls and usage.cost is not None:
                row.cost = usage.cost / len(self.labels)
            row.served_model = judgments[0].served_model[:200] or None
            if failed:
                row.status, row.error = "invalid" if failed.invalid else "outage", failed.error
            rows.append(row if failed else self._answered(row, [j.answers for j in judgments]))
        return rows

    def _answered(
        self, row: RecordedAnswer, replies: Sequence[Mapping[str, Answer]]
    ) -> RecordedAnswer:
        match replies[0].get(row.question):
            case ChoiceAnswer() as answer:
                # As in the loop, a tie never passes.
                others = [option for option in answer.top_options if option != "supported"]
                choice = others[0] if answer.choice == "supported" and others else answer.choice
                return replace(row, choice=choice, probabilities=answer.probabilities)
            case NoulAnswer(probability):
                table = {"true": probability, "false": round(1 - probability, 12)}
                return replace(row, choice=str(probability >= 0.5).lower(), probabilities=table)
        forwards, backwards = (
            [a.expected for name in self.questions if isinstance(a := reply[name], ScoreAnswer)]
            for reply in replies
        )
        backwards.reverse()
        both = [one + other for one, other in zip(forwards, backwards, strict=True)]
        same = self._winner(forwards) == self._winner(backwards)
        return replace(row, choice=self._winner(both), same_in_both_orders=same)

    def _winner(self, scores: Sequence[float]) -> str:
        """The candidate's number. A hash breaks ties, so that no position is favoured."""
        ranked = (
            (round(value, 9), fingerprint([self.id, number]), number)
            for number, value in enumerate(scores, 1)
        )
        return str(max(ranked)[2])
