"""A fixed state with its questions, and how a judge's replies to it become recorded answers."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from engine.base.redaction import Redactor
from engine.base.text import estimate_tokens
from engine.judging.asking import ask_for_verdict
from engine.judging.contracts import Answer, ChoiceAnswer, NoulAnswer, Questions
from engine.judging.detail_questions import DetailQuestions
from engine.judging.estimates import question_tokens
from engine.judging.evidence import Evidence
from engine.judging.judge import Judge, JudgedState, Judgment
from engine.judging.questions import COMPLETION_QUESTION, MARKING, field_guide
from engine.judging.ranking import rank
from engine.judging.thresholds import question_hash
from engine.judging.verify import read_verdict
from engine.lab.answers import RecordedAnswer
from engine.records.verdicts import Verdict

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
    evidence: Evidence | None = None
    """For a verdict, which is asked and read just as in the loop."""
    false_text: str | None = None

    @cached_property
    def tokens(self) -> int:
        return estimate_tokens(json.dumps(self.states[0], ensure_ascii=False))

    def tokens_sent(self, judge: Judge) -> list[int]:
        """For each call that the judge would get."""
        sent = [self.tokens + question_tokens(self.questions)] * len(self.states)
        if self.evidence is None:
            return sent
        guide = estimate_tokens(json.dumps(field_guide(self.evidence.state)))
        if judge.route == "llm":
            marking = estimate_tokens(MARKING) if self._has_statements else 0
            return [
                sent[0] + guide + marking + question_tokens({"completion": COMPLETION_QUESTION})
            ]
        if self._has_statements:
            sent.append(
                self.tokens + question_tokens(DetailQuestions(self.evidence.state).questions)
            )
        return [tokens + guide for tokens in sent]

    @property
    def _has_statements(self) -> bool:
        return bool(self.evidence and self.evidence.statements.items)

    async def ask(self, judge: Judge, state: JudgedState) -> Judgment:
        if self.evidence is None:
            return await judge.ask(state, self.questions)
        return await ask_for_verdict(judge, state, (), with_details=self._has_statements)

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

    def record(
        self, judge: Judge, judgments: Sequence[Judgment], redact: Redactor
    ) -> list[RecordedAnswer]:
        """Questions that share a call share its time, and split its cost."""
        usage = sum((j.usage for j in judgments[1:]), judgments[0].usage)
        failed = next((judgment for judgment in judgments if judgment.error), None)
        rows = []
        for row in self._blank(judge.name):
            row.latency_s = round(sum(judgment.seconds for judgment in judgments), 6)
            if usage.calls and usage.cost is not None:
                row.cost = usage.cost / len(self.labels)
            row.served_model = judgments[0].served_model[:200] or None
            if failed:
                row.status, row.error = "invalid" if failed.invalid else "outage", failed.error
            elif self.evidence:
                row = self._judged(row, read_verdict(judge, judgments[0], self.evidence, redact))
            else:
                row = self._answered(row, [j.answers for j in judgments])
            rows.append(row)
        return rows

    def _judged(self, row: RecordedAnswer, verdict: Verdict) -> RecordedAnswer:
        row = replace(
            row,
            choice=verdict.outcome,
            probabilities=verdict.probabilities,
            completion=verdict.completion,
        )
        if not (self.evidence and self._has_statements):
            return row
        flagged = [claim.statement.text for claim in verdict.claims if claim.is_doubtful]
        row.statements, row.flagged = len(self.evidence.statements.items), len(flagged)
        if false := self.false_text:
            row.located = any(false in text or text in false for text in flagged)
        return row

    def _answered(
        self, row: RecordedAnswer, replies: Sequence[Mapping[str, Answer]]
    ) -> RecordedAnswer:
        match replies[0].get(row.question):
            case ChoiceAnswer() as answer:
                return replace(row, choice=answer.choice, probabilities=answer.probabilities)
            case NoulAnswer(probability):
                table = {"true": probability, "false": round(1 - probability, 12)}
                return replace(row, choice=str(probability >= 0.5).lower(), probabilities=table)
        ranking = rank(replies, self.id)
        best = str(ranking.order[0])
        return replace(row, choice=best, same_in_both_orders=ranking.same_in_both_orders)
