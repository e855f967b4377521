TICKETS = 'id,text\n1,I was charged twice\n2,"It crashes, often"\n3,Hello\n'
TEAMS = ["billing", "tech", "other"]
WHICH_TEAM = ["--choice", "Which team?", *(f"--option={name}" for name in TEAMS), "--yes"]


def team(state, name, options):
    """The first option for a charge or a verdict, the second for a crash, and else the last."""
    if name == "verdict" or "charged" in str(state):
        return options[0]
    return options[1] if "crash" in str(state) else options[-1]


def states(server):
    return [r.json["state"] for r in server.requests if "answer" in r.json.get("questions", ())]
