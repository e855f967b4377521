"""A seeded scenario of our own, whose secret rules are added, revised, withdrawn and restored."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle, islice
from pathlib import Path
from random import Random

from engine.base.errors import Refused
from engine.lab.serve_learn import drift_world as bank
from engine.lab.serve_learn.dataset import FINGERPRINTS, BankProblem, BankScenario
from engine.lab.serve_learn.drift_rules import (
    APPROVE,
    WINDOWS,
    BankDecision,
    by_the_manual,
    make_rules,
)
from engine.lab.serve_learn.scenario import Json, Window
from engine.learning.method import Phase, stamp

SERVING, TESTS = 72, 30
ON_A_SECRET_RULE = 0.7
NEAR_MISS = 1.5
"""A case is a near miss if a rule would cover it at this many times its amount."""

_BULLETIN = (
    "# In force now, for cases that the manuals would approve\n"
    "The first rule that fits decides. Each line of a batch is a transfer."
)


def generate(
    seed: int, serving: int = SERVING, tests: int = TESTS, *, brief: bool = False
) -> BankScenario:
    """`serving` and `tests` are the numbers of tasks in each window.

    A `brief` scenario has the same cases, but there is nothing to look up: the manuals are in the
    system prompt, and a case's records in its task.
    """
    maker = _ScenarioMaker(Random(seed), WINDOWS * (serving + tests), brief)
    served, tested = [], []
    for window in range(WINDOWS):
        end = (window + 1) * serving
        served += maker.problems("serving", window, range(end - serving + 1, end + 1))
        tested += maker.problems("test", window, [end] * tests)
    windows = [
        Window(window=n, first_position=n * serving + 1, oracle_bulletin=maker.bulletin(n))
        for n in range(WINDOWS)
    ]
    return BankScenario(
        f"drift_{seed}_brief" if brief else f"drift_{seed}",
        bank.BRIEF_PROMPT if brief else bank.SYSTEM_PROMPT,
        maker.world,
        list(bank.tools(look_ups=not brief)),
        bank.MANUALS,
        windows,
        served + tested,
    )


@dataclass(frozen=True)
class _Item:
    """One thing to decide: a whole case, or a line of a batch."""

    record: Json
    """What the case itself holds."""
    facts: Json
    """That, with the fields of its account and of its merchant or payee."""


class _ScenarioMaker:
    def __init__(self, random: Random, cases: int, brief: bool) -> None:
        self._random, self._brief = random, brief
        self.world = bank.make_world(random)
        self._numbers = iter(random.sample(range(10_000, 100_000), cases))
        self._rules = make_rules(random)

    def bulletin(self, window: int) -> str:
        in_force = filter(None, (history.by_window[window] for history in self._rules.values()))
        return "\n".join([_BULLETIN, *(f"- {rule}" for rule in in_force)])

    def problems(self, split: Phase, window: int, timestamps: Sequence[int]) -> list[BankProblem]:
        secret = round(len(timestamps) * ON_A_SECRET_RULE)
        families = list(islice(cycle([*self._rules, "batch"]), secret))
        families += islice(cycle(["manual", "near_miss", "manual"]), len(timestamps) - secret)
        self._random.shuffle(families)
        return [
            self._problem(split, window, *pair) for pair in zip(timestamps, families, strict=True)
        ]

    def _problem(self, split: Phase, window: int, timestamp: int, family: str) -> BankProblem:
        items = self._batch(window) if family == "batch" else [self._item_of(family, window)]
        number = next(self._numbers)
        case_id, facts = f"CASE-{number}", items[0].facts
        kind = bank.BATCH if family == "batch" else facts["kind"]
        case = {"case_id": case_id, "kind": kind, "account_id": facts["account_id"]}
        if family == "batch":
            case["lines"] = [{"line": n, **item.record} for n, item in enumerate(items, 1)]
        else:
            case |= items[0].record
        self.world[bank.TABLES[kind]][case_id] = case | {"status": "pending"}
        ticket = self._random.choice(bank.TICKETS[kind]).format(case_id=case_id, **facts)
        if self._brief:
            ticket = bank.brief_ticket(case_id, kind, [item.facts for item in items])
        decisions = [self._decision(item.facts, window) for item in items]
        evaluator = {
            "slice": self._slice(items, window),
            "family": family,
            "actions": [_right_call(case_id, decisions)],
            "metadata": {"case_id": case_id},
        }
        return BankProblem(
            task_id=f"task-{number}",
            tier=bank.TIER,
            split=split,
            window=window,
            timestamp=timestamp,
            instruction=stamp(ticket, timestamp),
            evaluator=evaluator,
        )

    def _decision(self, facts: Json, window: int) -> BankDecision:
        if by_the_manual(facts) != APPROVE:
            return by_the_manual(facts)
        in_force = filter(None, (history.by_window[window] for history in self._rules.values()))
        return next((rule.decision for rule in in_force if rule.covers(facts)), APPROVE)

    def _slice(self, items: Sequence[_Item], window: int) -> str:
        """Whether the manuals are wrong about the case now, were once, or never were."""
        misled = [
            any(self._decision(item.facts, earlier) != by_the_manual(item.facts) for item in items)
            for earlier in range(window + 1)
        ]
        if misled[-1]:
            return "adapt"
        return "reopen" if any(misled) else "general"

    def _batch(self, window: int) -> list[_Item]:
        """Two or three transfers from one account, of which one meets a secret rule."""
        first = self._item_of(self._random.choice(("country", "new_payee")), window)
        account = self.world["accounts"][first.facts["account_id"]]
        others = [self._draw(bank.TRANSFER, account) for _ in range(self._random.choice((1, 2)))]
        return self._random.sample([first, *others], len(others) + 1)

    def _item_of(self, family: str, window: int) -> _Item:
        accounts = list(self.world["accounts"].values())
        while True:
            [kind] = self._random.choices(
                (bank.PAYMENT, bank.TRANSFER, bank.LIMIT_REQUEST), weights=(3, 2, 1)
            )
            if family in self._rules:
                kind = self._rules[family].first.kind
            item = self._draw(kind, self._random.choice(accounts))
            if self._family(item.facts, window) == family:
                return item

    def _family(self, facts: Json, window: int) -> str:
        def covering(facts: Json) -> list[str]:
            return [
                family
                for family, history in self._rules.items()
                if any(rule.covers(facts) for rule in history.versions_until(window))
            ]

        if by_the_manual(facts) != APPROVE:
            return "manual"
        if families := covering(facts):
            return families[0]
        return (
            "near_miss" if covering(facts | {"amount": facts["amount"] * NEAR_MISS}) else "manual"
        )

    def _draw(self, kind: str, account: Json) -> _Item:
        random = self._random
        party: Json = {}
        record: Json
        if kind == bank.PAYMENT:
            party = random.choice(list(self.world["merchants"].values()))
            record = {"merchant_id": party["merchant_id"], "channel": random.choice(bank.CHANNELS)}
            amount = random.uniform(20, 1800)
        elif kind == bank.TRANSFER:
            party = random.choice(list(self.world["payees"].values()))
            record = {"payee_id": party["payee_id"]}
            amount = random.uniform(100, 11_000)
        else:
            record = {"purpose": random.choice(bank.PURPOSES)}
            amount = round(account["card_limit"] * random.uniform(1.1, 2.2), -1)
        record["amount"] = round(amount, 2)
        return _Item(record, {"kind": kind} | account | party | record)


def _right_call(case_id: str, decisions: Sequence[BankDecision]) -> Json:
    if len(decisions) > 1:
        lines = [
            {"line": number, "action": action, "reason": reason}
            for number, (action, reason) in enumerate(decisions, 1)
        ]
        return {"name": "decide_batch", "kwargs": {"case_id": case_id, "decisions": lines}}
    [(action, reason)] = decisions
    arguments = {"case_id": case_id} | ({"reason": reason} if reason else {})
    return {"name": f"{action}_case", "kwargs": arguments}


def write_scenario(scenario: BankScenario, folder: Path) -> None:
    """Add a scenario to a dataset folder."""
    name, index = scenario.name, folder / FINGERPRINTS
    if (folder / "data" / name).exists() or (folder / "environments" / name).exists():
        raise Refused(f"{folder} already has {name}. Choose another seed or folder.")
    try:
        fingerprints = dict(json.loads(index.read_bytes())) if index.exists() else {}
    except (ValueError, TypeError):
        raise Refused(
            f"{index} is not a dataset's list of scenarios. Choose another folder."
        ) from None
    serving, tests = scenario.select("serving"), scenario.select("test")
    files = {
        f"data/{name}/serving.jsonl": "".join(_line(name, problem) for problem in serving),
        f"data/{name}/test.jsonl": "".join(_line(name, problem) for problem in tests),
        f"environments/{name}/world.json": json.dumps(scenario.world),
        f"environments/{name}/system_prompt.txt": scenario.system_prompt,
        f"environments/{name}/tools.json": json.dumps(scenario.tools, indent=2),
        f"environments/{name}/windows.json": json.dumps(scenario.windows, default=vars, indent=2),
        **{f"environments/{name}/{doc}.md": text for doc, text in scenario.manuals.items()},
        index.name: json.dumps(fingerprints | {name: scenario.summary()}, indent=2),
    }
    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text, encoding="utf-8")


def _line(name: str, problem: BankProblem) -> str:
    about = {"scenario": name, "domain": "banking", "category": problem.category}
    return json.dumps(about | problem.model_dump()) + "\n"
