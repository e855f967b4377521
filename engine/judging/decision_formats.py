"""How each protocol writes a decision model's request and reply.

Admission knows one format, SystemOne's. OpenAI's answers are rearranged into it with their values
untouched, so that both pass the same checks.
"""

import json
from typing import Any

from engine.config.providers import DecisionProtocol
from engine.judging.admission import NotAdmitted
from engine.judging.contracts import Choice, Noul, Question, Questions
from engine.judging.judge import JudgedState

Json = dict[str, Any]


def write_request(
    protocol: DecisionProtocol, model: str, state: JudgedState, questions: Questions
) -> str:
    """The JSON text to send, which is also what the ledger keeps."""
    request: Json = {"model": model}
    if protocol == "systemone":
        request["state"] = state
        request["questions"] = {name: question.as_json() for name, question in questions.items()}
    else:
        request["input"] = json.dumps(state, ensure_ascii=False)
        request["questions"] = [
            {"name": name, **_openai_question(question)} for name, question in questions.items()
        ]
    return json.dumps(request, ensure_ascii=False)


def read_answers(protocol: DecisionProtocol, reply: Json, questions: Questions) -> Any:
    """A reply's answers in SystemOne's format, still to be admitted.

    Raises:
        NotAdmitted: The answers cannot be matched to the questions, or one is a refusal.
    """
    answers = reply.get("answers")
    if protocol == "systemone":
        return answers
    if not isinstance(answers, list) or len(answers) != len(questions):
        raise NotAdmitted("`answers` is not a list with one answer for each question")
    return {
        name: _from_openai_answer(name, answer)
        for name, answer in zip(questions, answers, strict=True)
    }


def state_of_request(sent: str) -> JudgedState:
    """The state in a stored request of either protocol."""
    request = json.loads(sent)
    state: JudgedState = json.loads(request["input"]) if "input" in request else request["state"]
    return state


def choice_as_asked(sent: Json) -> Json:
    """A stored Choice of either protocol, as `Choice.as_json` gives it."""
    if "choices" not in sent:
        return sent
    options = {option["value"]: option["description"] for option in sent["choices"]}
    return Choice(sent["instructions"], options).as_json()


def _openai_question(question: Question) -> Json:
    if isinstance(question, Noul):
        # A predicate has no field for what each answer means.
        meanings = f"True means: {question.true}\nFalse means: {question.false}"
        return {"type": "predicate", "instructions": f"{question.instructions}\n{meanings}"}
    options = question.options.items()
    if isinstance(question, Choice):
        choices = [{"value": name, "description": meaning} for name, meaning in options]
        return {"type": "choice", "instructions": question.instructions, "choices": choices}
    levels = [{"label": number, "description": meaning} for number, meaning in options]
    return {"type": "score", "instructions": question.instructions, "levels": levels}


def _from_openai_answer(name: str, answer: Any) -> Json:
    if not isinstance(answer, dict) or answer.get("name") != name:
        raise NotAdmitted(f"the answer in the place of `{name}` does not have that name")
    match answer.get("type"):
        case "refusal":
            raise NotAdmitted(f"the model refused to answer `{name}`")
        case "predicate":
            return {"type": "noul", "noul": answer.get("probability")}
        case "choice":
            return answer | {"probabilities": _as_table(answer.get("probabilities"), "value")}
        case "score":
            # Our labels are the levels' numbers. Where OpenAI starts its `value` is not documented.
            return answer | {"probabilities": _as_table(answer.get("probabilities"), "label")}
    raise NotAdmitted(f"`{name}` is not a predicate, a choice or a score")


def _as_table(entries: Any, key: str) -> Json:
    if not isinstance(entries, list):
        raise NotAdmitted("`probabilities` is not a list")
    table: Json = {}
    for entry in entries:
        if not isinstance(entry, dict) or not isinstance(entry.get(key), str):
            raise NotAdmitted(f"one of its probabilities has no text as its `{key}`")
        if entry[key] in table:
            raise NotAdmitted("it gives one option twice")
        table[entry[key]] = entry.get("probability")
    return table
