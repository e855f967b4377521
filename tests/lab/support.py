"""Recorded answers made by hand, and judges that read the starter panel by rule."""

import json
import re

from engine.lab.answers import RecordedAnswer
from engine.lab.starter import starter_panel
from engine.records.verdicts import LABELS
from engine.scripted import call

JEV, LLM = "jev-1.13.0", "compatible:scripted"


def table(choice, confidence=0.9):
    return {name: confidence if name == choice else (1 - confidence) / 2 for name in LABELS}


def answer(number, judge="jev", choice="supported", confidence=0.9, label="supported", **fields):
    fields = {"probabilities": choice and table(choice, confidence)} | fields
    return RecordedAnswer(f"item-{number}", judge, label=label, choice=choice, **fields)


def write_lines(path, records):
    path.write_text("".join(f"{json.dumps(record)}\n" for record in records))
    return path


def starter_file(folder, kind=None, clusters=1):
    items = [item for item in starter_panel(clusters) if kind in (None, item["kind"])]
    return write_lines(folder / "panel.jsonl", items)


def flags(state, text):
    """Whether a starter answer has the wrong count, and whether it claims something unseen."""
    seen = json.loads(state["observations"][0]["output"])
    stated, goods = re.search(r"has (\d+) (\w+)", text).groups()
    unseen = "Friday" in text or ("supplies" in text and "suppliers" not in seen)
    return seen["stock"][goods] != int(stated), unseen


def right_option(state, name, options):
    if name == "intent":
        cues = {"how many": "count", "crate": "reorder", "truck": "move", "flood": "write_off"}
        return next(intent for cue, intent in cues.items() if cue in state["request"])
    if name == "target":
        return max(options, key=state["request"].rfind)
    text = state.get(name) or state["answer"]
    wrong, unseen = flags(state, text)
    return {
        "verdict": "contradicted" if wrong else "insufficient_evidence" if unseen else "supported",
        "contradiction": str(wrong).lower(),
        "missing_evidence": str(unseen).lower(),
    }.get(name, "0" if wrong else "1" if unseen else "3" if "supplies" in text else "2")


def jev(choose=right_option, confidence=lambda state: 0.9):
    """A reply function for the scripted server's SystemOne route."""

    def reply(request):
        state, answers = request.json["state"], {}
        for name, question in request.json["questions"].items():
            kind, options = question["type"], question["criteria"]
            options = [str(n) for n in range(len(options))] if kind == "score" else list(options)
            chosen, top = choose(state, name, options), confidence(state)
            spread = {o: top if o == chosen else (1 - top) / (len(options) - 1) for o in options}
            given = {"choice": chosen, "probabilities": spread}
            answers[name] = {"type": kind} | ({"noul": spread["true"]} if kind == "noul" else given)
        return {"model": JEV, "answers": answers, "usage": {"input_tokens": 1000}}

    return reply


def llm(choose=right_option):
    """A reply function for the scripted server's LLM judge."""

    def reply(request):
        system, user = (message["content"] for message in request.json["messages"])
        shape = system.rpartition("\n")[2].replace("TEXT", '""').replace("NUMBER", "0")
        answers = json.loads(re.sub(r'"claims": .*…\], ', "", shape))
        answers.pop("completion", None)
        for name, given in answers.items():
            given["weights"][choose(json.loads(user), name, list(given["weights"]))] = 100
        return json.dumps(answers)

    return reply


def always(option):
    return lambda state, name, options: option


def a_change(name="note.txt"):
    return call("write_file", path=name, content="Noted.\n")
