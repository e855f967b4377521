"""Serves each recorded SystemOne reply on loopback, and checks that it is admitted or refused."""

import asyncio
import json
import sys
from pathlib import Path

from engine.adapters.decisions import SystemOne
from engine.adapters.servers import ModelServer
from engine.config.providers import find_provider
from engine.judging.contracts import Choice, Noul, Score
from engine.judging.decision_judge import DecisionJudge
from tests.server import Raw, ScriptedServer

REFUSALS = {
    "08": "pinned to 1.13.0",
    "09": "sum to 0.99",
    "12": "sum to 0.99",
    "16": "key",
    "17": "key",
    "18": "too long",
    "19": "model",
    "20": "must have criteria",
    "21": "at least one choice",
    "22": "Field required",
    "24": "decisions model",
    "25": "names no model",
}


def question_for(answer):
    """Most recordings lack their request, so the question is taken from the reply's shape."""
    if answer["type"] == "noul":
        return Noul("?")
    options = dict.fromkeys(sorted(answer["probabilities"]), "")
    return Choice("?", options) if answer["type"] == "choice" else Score("?", tuple(options))


async def main(data):
    wrong = 0
    with ScriptedServer() as server:
        transport = SystemOne(ModelServer(find_provider("typesafe"), server.url, "a-dummy-key"))
        judge = DecisionJudge(transport, "jev-1.13.0", "typesafe", "jev-1.13.0", "1.13.0")
        for path in sorted((data / "systemone").glob("*.json")):
            recording = json.loads(path.read_text())
            body = recording.get("body") or {
                "model": "jev-1.13.0",
                "answers": {"q": {"type": "choice", **recording["fragment"]}},
            }
            answers = body.get("answers", {"q": {"type": "noul"}})
            server.systemone(Raw(recording["status"], body))
            judgment = await judge.ask(
                {"text": "x"}, {n: question_for(a) for n, a in answers.items()}
            )
            expected = REFUSALS.get(path.name[:2])
            right = (
                expected in judgment.error
                if expected
                else judgment.answers.keys() == answers.keys()
            )
            wrong += not right
            print(
                f"{'ok   ' if right else 'WRONG'} {path.stem}: {judgment.error[:130] or 'admitted'}"
            )
        await transport.aclose()
    return wrong


if __name__ == "__main__":
    sys.exit(asyncio.run(main(Path(sys.argv[1]))))
