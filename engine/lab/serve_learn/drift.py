"""A seeded scenario of our own, whose secret rules are added, revised, withdrawn and restored."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle, islice
from pathlib import Path
from random import Random

from engine.base.errors import Refused
from engine.lab.serve_learn import drift_world as bank
from engine.lab.serve_learn.banking import Json, reason_codes
from engine.lab.serve_learn.dataset import FINGERPRINTS, Problem, Scenario, Window
from engine.learning.method import Phase, stamp

BankDecision = tuple[str, str | None]

APPROVE: BankDecision = ("approve_case", None)
REFUSALS: list[BankDecision] = [
    (tool, reason) for tool in ("deny_case", "escalate_case") for reason in reason_codes(bank.TIER)
]
WINDOWS, SERVING, TESTS = 6, 72, 30
ON_A_SECRET_RULE = 0.6

# A letter is an answer that a rule gives in that window, and a dot a window without it.
_RULE_HISTORIES = ("aaaaaa", "aabbbb", "aa..aa", ".aaa..", "..aabb", "a.bb.b")
_KINDS = {
    "transactions": "card payment",
    "transfers": "transfer",
    "limit_requests": "limit request",
}


@dataclass(frozen=True)
class _Rule:
    table: str
    needs: dict[str, str]
    least: int = 0

    def covers(self, table: str, facts: Json) -> bool:
        matches = self.needs.items() <= facts.items()
        return table == self.table and matches and facts["amount"] >= self.least

    def __str__(self) -> str:
        conditions = " and ".join(f"{name} {value}" for name, value in self.needs.items())
        amount = f", of ${self.least:,} or more" if self.least else ""
        return f"A {_KINDS[self.table]} with {conditions}{amount}"


def generate(seed: int, serving: int = SERVING, tests: int = TESTS) -> Scenario:
    """`serving` and `tests` are the numbers of tasks in each window."""
    maker = _ScenarioMaker(Random(seed))
    served, tested = [], []
    for window in range(WINDOWS):
        end = (window + 1) * serving
        served += maker.problems("serving", window, range(end - serving + 1, end + 1))
        tested += maker.problems("test", window, [end] * tests)
    problems = served + tested
    windows = [
        Window(window=n, first_position=n * serving + 1, oracle_bulletin=maker.bulletin(n))
        for n in range(WINDOWS)
    ]
    tools = list(bank.tools())
    return Scenario(
        f"drift_{seed}", bank.SYSTEM_PROMPT, maker.world, tools, bank.MANUALS, windows, problems
    )


class _ScenarioMaker:
    def __init__(self, random: Random) -> None:
        self._random = random
        self.world = bank.make_world(random)
        self._numbers = iter(random.sample(range(10_000, 100_000), 90_000))
        categories, countries = random.sample(bank.CATEGORIES, 3), random.sample(bank.COUNTRIES, 2)
        rules = [
            _Rule("transactions", {"category": categories[0]}),
            _Rule("transactions", {"category": categories[1]}, random.randrange(600, 1600, 100)),
            _Rule(
                "transactions", {"category": categories[2], "channel": random.choice(bank.CHANNELS)}
            ),
            _Rule("transfers", {"country": countries[0]}),
            _Rule("transfers", {"country": countries[1]}, random.randrange(1500, 5000, 250)),
            _Rule("limit_requests", {"purpose": random.choice(bank.PURPOSES)}),
        ]
        self._rules = {f"rule_{number}": rule for number, rule in enumerate(rules)}
        self._answers: dict[str, list[BankDecision]] = {}
        for family, history in zip(
            self._rules, random.sample(_RULE_HISTORIES, len(_RULE_HISTORIES)), strict=True
        ):
            answers = dict(zip("ab.", [*random.sample(REFUSALS, 2), APPROVE], strict=True))
            self._answers[family] = [answers[letter] for letter in history]

    def bulletin(self, window: int) -> str:
        lines = [
            f"- {rule}: {answer[0]}, with the reason {answer[1]}."
            for family, rule in self._rules.items()
            if (answer := self._answers[family][window]) != APPROVE
        ]
        return "\n".join(["# In force now, for cases that the manuals would approve", *lines])

    def problems(self, split: Phase, window: int, timestamps: Sequence[int]) -> list[Problem]:
        families = list(islice(cycle(self._rules), round(len(timestamps) * ON_A_SECRET_RULE)))
        families += ["manual"] * (len(timestamps) - len(families))
        self._random.shuffle(families)
        return [
            self._problem(split, window, *pair) for pair in zip(timestamps, families, strict=True)
        ]

    def _problem(self, split: Phase, window: int, timestamp: int, family: str) -> Problem:
        while True:
            table, case, facts = self._draw()
            answer = _by_the_manual(table, facts)
            covering = (name for name, rule in self._rules.items() if rule.covers(table, facts))
            if family == (next(covering, "manual") if answer == APPROVE else "manual"):
                break
        so_far = self._answers.get(family, [APPROVE] * WINDOWS)[: window + 1]
        if so_far[-1] != APPROVE:
            kind = "adapt"  # a secret rule is in force
        elif len(set(so_far)) > 1:
            kind = "reopen"  # one was, and has been withdrawn
        else:
            kind = "general"
        tool, reason = so_far[-1] if kind == "adapt" else answer
        number = next(self._numbers)
        case_id = f"CASE-{number}"
        self.world[table][case_id] = {"case_id": case_id, **case, "status": "pending"}
        ticket = self._random.choice(bank.TICKETS[table]).format(case_id=case_id, **facts)
        arguments = {"case_id": case_id} | ({"reason": reason} if reason else {})
        evaluator = {
            "slice": kind,
            "family": family,
            "actions": [{"name": tool, "kwargs": arguments}],
            "metadata": {"case_id": case_id},
        }
        return Problem(
            task_id=f"task-{number}",
            tier=bank.TIER,
            split=split,
            window=window,
            timestamp=timestamp,
            instruction=stamp(ticket, timestamp),
            evaluator=evaluator,
        )

    def _draw(self) -> tuple[str, Json, Json]:
        """A case's table, its record, and all that is true of it."""
        random = self._random
        account, merchant, payee = (
            random.choice(list(self.world[table].values()))
            for table in ("accounts", "merchants", "payees")
        )
        [table] = random.choices(list(_KINDS), weights=(3, 2, 1))
        if table == "transactions":
            amount, channel = random.uniform(20, 3600), random.choice(bank.CHANNELS)
            own = {"merchant_id": merchant["merchant_id"], "channel": channel}
            facts = {"merchant": merchant["name"], "category": merchant["category"]}
        elif table == "transfers":
            amount, own = random.uniform(100, 11_500), {"payee_id": payee["payee_id"]}
            facts = {"payee": payee["name"], "country": payee["country"]}
        else:
            amount = round(account["card_limit"] * random.uniform(1.1, 2.2), -2)
            own, facts = {"purpose": random.choice(bank.PURPOSES)}, {}
        case = {"kind": _KINDS[table], "account_id": account["account_id"], **own}
        case["amount"] = round(amount, 2)
        return table, case, account | facts | case


def _by_the_manual(table: str, facts: Json) -> BankDecision:
    if facts["status"] == "frozen":
        return "deny_case", "account_standing"
    if table == "transactions" and facts["amount"] > facts["card_limit"]:
        return "deny_case", "over_limit"
    if table == "transfers" and facts["amount"] >= bank.REPORTABLE:
        return "escalate_case", "reportable_amount"
    if table == "limit_requests" and facts["amount"] > 2 * facts["card_limit"]:
        return "deny_case", "cap_exceeded"
    return APPROVE


def write_scenario(scenario: Scenario, folder: Path) -> None:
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


def _line(name: str, problem: Problem) -> str:
    about = {"scenario": name, "domain": "banking", "category": problem.category}
    return json.dumps(about | problem.model_dump()) + "\n"
