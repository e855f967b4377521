"""A decision model writes no text, so a verdict's details are put to it as Choice questions."""

from collections.abc import Mapping
from dataclasses import dataclass
from heapq import nlargest
from typing import Any

from engine.base.text import shorten
from engine.judging import passages
from engine.judging.contracts import Answer, Question, only_choice
from engine.judging.judge import JudgedState
from engine.judging.questions import COMPLETION_QUESTION, mark_question, source_question

MOST_DECIDED_STATEMENTS = 24
"""Each takes two questions, and every server of decision models takes 64 in a call."""
SOURCES_OFFERED = 4
"""More options cost time, and make Jev's rounded table more likely not to sum to 1."""


@dataclass(frozen=True)
class _Citable:
    option: str
    description: str
    citation: int | str
    text: str
    """In lower case. It is searched as it is, since cutting it into terms would delay the call."""


class DetailQuestions:
    """Completion; and for each statement, its mark and which likely source it rests on."""

    def __init__(self, state: JudgedState) -> None:
        self.questions: dict[str, Question] = {"completion": COMPLETION_QUESTION}
        self._offered: dict[str, list[_Citable]] = {}
        statements: Mapping[str, str] = state.get("statements", {})
        citables = _citables(state) if statements else []
        for number, text in statements.items():
            offered = self._offered[number] = _likeliest(text, citables)
            self.questions[f"mark_{number}"] = mark_question(text)
            if len(offered) > 1:
                options = {each.option: each.description for each in offered}
                self.questions[f"source_{number}"] = source_question(number, options)

    def marks(self, answers: Mapping[str, Answer]) -> list[dict[str, Any]]:
        """In the form in which an LLM judge gives them."""
        marks = []
        for number, offered in self._offered.items():
            chosen = only_choice(answers.get(f"source_{number}"))
            cited = [
                each.citation for each in offered if len(offered) == 1 or each.option == chosen
            ]
            mark = only_choice(answers.get(f"mark_{number}"))
            marks.append({"statement": number, "mark": mark, "observations": cited})
        return marks


def _likeliest(statement: str, citables: list[_Citable]) -> list[_Citable]:
    wanted = passages.terms(statement)
    return nlargest(
        SOURCES_OFFERED, citables, key=lambda each: sum(term in each.text for term in wanted)
    )


def _citables(state: JudgedState) -> list[_Citable]:
    """The latest calls come first, and so win a tie."""
    calls = [*state.get("earlier_observations", ()), *state.get("observations", ())]
    changes = [change for change in state.get("file_changes", ()) if "path" in change]
    return [
        *(
            _Citable(
                f"observation_{call['number']}",
                call["tool"],
                call["number"],
                f"{call['arguments']} {call['output']}".lower(),
            )
            for call in reversed(calls)
        ),
        *(
            _Citable(
                f"change_{number}",
                shorten(change["path"], 50),
                change["path"],
                f"{change['path']} {change.get('diff', '')}".lower(),
            )
            for number, change in enumerate(changes, 1)
        ),
    ]
