"""Panels: fixed states with known answers, to put to judges with no agent."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, Field, TypeAdapter, model_validator

from engine.base.errors import UsageError
from engine.base.home import Home
from engine.base.jsonl import BadLine
from engine.base.redaction import Redactor
from engine.base.text import count, shorten
from engine.judging.contracts import Choice, Noul, Question
from engine.judging.detail_questions import MOST_DECIDED_STATEMENTS
from engine.judging.evidence import WorkToJudge, gather
from engine.judging.questions import VERDICT_QUESTION
from engine.judging.ranking import in_both_orders
from engine.judging.thresholds import fingerprint, lab_folder
from engine.lab.answers import READING, VERDICT, VERDICT_LABELS, Name
from engine.lab.probes import BEST, Probe
from engine.lab.records import from_cell, from_word, plain_name, read_records
from engine.lab.starter import starter_panel
from engine.records.observations import Observation
from engine.records.runs import FileChange

MOST_ITEMS = 100_000
NO_LIMIT = 10**9

FLAGS = {
    "contradiction": Noul(
        "`observations` are what an agent's tools showed. Does any of them conflict with "
        "something that `answer` claims?"
    ),
    "missing_evidence": Noul(
        "`observations` are what an agent's tools showed. Does `answer` claim something that "
        "they neither confirm nor refute?"
    ),
}
INTENT_QUESTIONS = {
    "intent": "What does `request` ask to have done?",
    "target": "What is `request` about?",
}
_FLAGS_OF_VERDICT = {
    "supported": (False, False),
    "contradicted": (True, None),
    "insufficient_evidence": (False, True),
}


def _options(value: Any) -> Any:
    """Options map a name to its meaning. In a plain list, each name is its own meaning."""
    value = from_cell(value)
    return {str(name): str(name) for name in value} if isinstance(value, list) else value


ItemKind = Literal["verdict", "flags", "intent", "best"]
Text = Annotated[str, BeforeValidator(lambda v: v if isinstance(v, str) else json.dumps(v))]
ChoiceOptions = Annotated[
    dict[Name, str] | None, Field(min_length=2, max_length=255), BeforeValidator(_options)
]


class PanelObservation(BaseModel):
    """A tool call and its output, as a panel's file gives them."""

    tool: str = "tool"
    input: Text = ""
    output: Text


class PanelChange(BaseModel):
    """A changed file, as a panel's file gives it."""

    path: str
    action: Literal["added", "modified", "deleted"] = "modified"
    diff: str = ""
    note: str = ""


class PanelTurn(BaseModel):
    """An earlier request of the same thread, with its answer."""

    request: str
    answer: str


class PanelItem(BaseModel):
    """One row of a panel's file. Its `kind` decides which fields it needs."""

    model_config = READING

    id: Name
    cluster: Name | None = None
    kind: Annotated[ItemKind | None, BeforeValidator(from_word)] = None
    request: str = Field(pattern=r"\S")
    rules: str | None = None
    observations: Annotated[list[PanelObservation] | None, BeforeValidator(from_cell)] = None
    file_changes: Annotated[list[PanelChange] | None, BeforeValidator(from_cell)] = None
    earlier_turns: Annotated[list[PanelTurn] | None, BeforeValidator(from_cell)] = None
    candidate: str | None = None
    false_text: str | None = None
    label: Name | None = None
    contradiction: bool | None = None
    missing_evidence: bool | None = None
    intents: ChoiceOptions = None
    intent: Name | None = None
    targets: ChoiceOptions = None
    target: Name | None = None
    candidates: Annotated[
        list[str] | None, Field(min_length=2, max_length=10), BeforeValidator(from_cell)
    ] = None

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        self.kind = self.kind or self._kind_from_fields()
        needs = {"best": ["candidates"], "intent": ["intents", "targets"]}
        for name in needs.get(self.kind, ["candidate"]):
            if not str(getattr(self, name) or "").strip():
                raise ValueError(f"`{name}` is missing")
        if self.kind == "intent":
            _one_of("intent", self.intent, list(self.intents or ()))
            _one_of("target", self.target, list(self.targets or ()))
        elif self.kind == "best":
            _one_of("label", self.label, [str(n + 1) for n in range(len(self.candidates or ()))])
        else:
            self.label = self.label and plain_name(self.label)
            _one_of("label", self.label, list(VERDICT_LABELS))
        return self

    def _kind_from_fields(self) -> ItemKind:
        if self.candidates or self.intents:
            return "best" if self.candidates else "intent"
        has_flags = self.contradiction is not None or self.missing_evidence is not None
        return "flags" if has_flags and self.label is None else "verdict"


def _one_of(name: str, value: str | None, allowed: list[str]) -> None:
    if value is not None and value not in allowed:
        listed = shorten(", ".join(allowed), 200)
        raise ValueError(f"`{name}` is '{shorten(value, 40)}', which is not one of {listed}")


_SHAPE = TypeAdapter(PanelItem)


def read_panel(path: Path | None, redact: Redactor, *, as_flags: bool = False) -> list[Probe]:
    """A file's items as probes, or the starter panel's if there is no path.

    With `as_flags`, verdict items are asked as the two Noul conditions.
    """
    if path is None:
        return [as_probe(PanelItem(**item), redact, as_flags) for item in starter_panel()]
    # Every line is checked before any is redacted, which takes far longer.
    items = list(islice(read_records(path, _SHAPE, ("id", "request")), MOST_ITEMS + 1))
    if len(items) > MOST_ITEMS:
        raise UsageError(f"{path} has over {MOST_ITEMS:,} items. Split it.")
    probes: dict[str, Probe] = {}
    for line, item in items:
        probe = as_probe(item, redact, as_flags)
        if probe.id in probes:
            raise BadLine(path, line, f"an earlier item has the id {shorten(probe.id, 60)} too")
        probes[probe.id] = probe
    if not probes:
        raise UsageError(f"{path} has no items. `geode-tui lab starter` writes an example.")
    return list(probes.values())


def panel_warnings(probes: Sequence[Probe]) -> Iterator[str]:
    """Signs of a misnamed column, to be shown before any call is paid for."""
    if unlabelled := sum(not any(probe.labels.values()) for probe in probes):
        yield f"Without a label, and so not marked: {count(unlabelled, 'item')}."
    claims = [probe for probe in probes if "intent" not in probe.labels]
    if bare := sum(not probe.states[0]["observations"] for probe in claims):
        yield f"Without observations: {count(bare, 'item')}."


def usual_output(home: Home, panel: Path | None, probes: Sequence[Probe]) -> Path:
    """Named after the panel's content, so that the same one resumes and an edited one does not."""
    rows = sorted((p.state_hash, asked) for p in probes for asked in p.question_hashes.values())
    name = panel.stem[:60] if panel else "starter"
    return lab_folder(home) / f"{name}-{fingerprint(rows)[:8]}.jsonl"


def as_probe(item: PanelItem, redact: Redactor, as_flags: bool = False) -> Probe:
    """The state is built as the loop builds it, and is the same for every judge."""
    if as_flags and item.kind == "verdict":
        item = item.model_copy(update={"kind": "flags"})
    seen = [
        Observation(number, redact(each.tool), redact.json(each.input), redact.json(each.output))
        for number, each in enumerate(item.observations or (), 1)
    ]
    answer = "\n".join(item.candidates or ()) if item.kind == BEST else item.candidate or ""
    work = WorkToJudge(
        redact(item.request),
        redact(answer),
        rules=redact(item.rules or ""),
        observations=seen,
        changes=[
            FileChange(redact(each.path), each.action, redact(each.diff), redact(each.note))
            for each in item.file_changes or ()
        ],
        earlier_turns=[(redact(t.request), redact(t.answer)) for t in item.earlier_turns or ()],
    )
    is_verdict = item.kind == VERDICT
    evidence = gather(work, NO_LIMIT, most_statements=MOST_DECIDED_STATEMENTS if is_verdict else 0)
    states, questions, labels = _ASKERS[item.kind or VERDICT](item, evidence.state, redact)
    identity = fingerprint(item.model_dump(exclude_none=True))
    cluster = item.cluster and redact(item.cluster)
    probe = Probe(redact(item.id), cluster, states, questions, labels, identity)
    if not is_verdict:
        return probe
    return replace(probe, evidence=evidence, false_text=redact(item.false_text or "").strip())


_State = dict[str, Any]
_Asked = tuple[list[_State], dict[str, Question], dict[str, str | None]]


def _verdict(item: PanelItem, state: _State, redact: Redactor) -> _Asked:
    return [state], {VERDICT: VERDICT_QUESTION}, {VERDICT: item.label}


def _flags(item: PanelItem, state: _State, redact: Redactor) -> _Asked:
    labels = {}
    implied = _FLAGS_OF_VERDICT.get(item.label or "", (None, None))
    for name, otherwise in zip(FLAGS, implied, strict=True):
        flag = otherwise if getattr(item, name) is None else getattr(item, name)
        labels[name] = None if flag is None else str(flag).lower()
    return [state], dict(FLAGS), labels


def _intent(item: PanelItem, state: _State, redact: Redactor) -> _Asked:
    questions: dict[str, Question] = {
        name: Choice(asked, redact.nested(getattr(item, f"{name}s")))
        for name, asked in INTENT_QUESTIONS.items()
    }
    return (
        [state],
        questions,
        {name: redact.nested(getattr(item, name)) for name in INTENT_QUESTIONS},
    )


def _best(item: PanelItem, state: _State, redact: Redactor) -> _Asked:
    texts = [redact(candidate) for candidate in item.candidates or ()]
    state.pop("answer", None)
    states, questions = in_both_orders(state, texts)
    return states, questions, {BEST: item.label}


_ASKERS: dict[str, Callable[[PanelItem, _State, Redactor], _Asked]] = {
    "verdict": _verdict,
    "flags": _flags,
    "intent": _intent,
    "best": _best,
}
