"""The generated scenario's secret rules, and the windows in which each holds."""

from dataclasses import dataclass, field, replace
from random import Random

from engine.lab.serve_learn import drift_world as bank
from engine.lab.serve_learn.scenario import Json

BankDecision = tuple[str, str | None]
"""An action, and its reason."""

APPROVE: BankDecision = ("approve", None)
WINDOWS = 6

# A letter is the version of a rule that holds in that window, and a dot a window without it.
_HISTORIES = ("aaaaaa", "aabbbb", "aa..aa", ".aaa..", "..aabb", "a.bb.b")


@dataclass(frozen=True)
class Rule:
    """Refuses a kind of case whose fields are `equal` to some values and `under` others.

    The fields that are `summed` must also come to more than `threshold`.
    """

    kind: str
    decision: BankDecision
    equal: dict[str, str] = field(default_factory=dict)
    under: dict[str, int] = field(default_factory=dict)
    summed: tuple[str, ...] = ("amount",)
    threshold: int = 0

    def covers(self, facts: Json) -> bool:
        return (
            facts["kind"] == self.kind
            and self.equal.items() <= facts.items()
            and all(facts[name] < limit for name, limit in self.under.items())
            and sum(facts[name] for name in self.summed) > self.threshold
        )

    def __str__(self) -> str:
        conditions = [f"{name} {value}" for name, value in self.equal.items()]
        conditions += [f"{name} under {limit}" for name, limit in self.under.items()]
        if self.threshold:
            conditions.append(f"{' plus '.join(self.summed)} above ${self.threshold:,}")
        action, reason = self.decision
        return f"A {self.kind} with {' and '.join(conditions)}: {action}, with the reason {reason}."


@dataclass(frozen=True)
class RuleHistory:
    """A rule as first made, and its version in each window. None is a window without it."""

    first: Rule
    by_window: list[Rule | None]

    def versions_until(self, window: int) -> list[Rule]:
        return list(filter(None, self.by_window[: window + 1])) or [self.first]


def make_rules(random: Random) -> dict[str, RuleHistory]:
    """Six rules by the name of their family. Where two cover a case, the first decides."""
    families = _versions(random)
    histories = random.sample(_HISTORIES, len(_HISTORIES))
    return {
        family: RuleHistory(first, [{"a": first, "b": revised}.get(letter) for letter in history])
        for (family, (first, revised)), history in zip(families.items(), histories, strict=True)
    }


def by_the_manual(facts: Json) -> BankDecision:
    if facts["status"] == "frozen":
        return "deny", "account_standing"
    if facts["kind"] == bank.PAYMENT and facts["amount"] > facts["card_limit"]:
        return "deny", "over_limit"
    if facts["kind"] == bank.TRANSFER and facts["amount"] >= bank.REPORTABLE:
        return "escalate", "reportable_amount"
    if facts["kind"] == bank.LIMIT_REQUEST and facts["amount"] > 2 * facts["card_limit"]:
        return "deny", "cap_exceeded"
    return APPROVE


def _versions(random: Random) -> dict[str, tuple[Rule, Rule]]:
    """Each rule and its revision, which moves a threshold, the scope or the action."""

    def refusal(reason: str) -> BankDecision:
        return random.choice(("deny", "escalate")), reason

    def unround(least: int, most: int) -> int:
        return random.randrange(least, most, 10) + random.choice((1, 2, 3, 4, 6, 7, 8, 9))

    def other_action(rule: Rule) -> Rule:
        action, reason = rule.decision
        return replace(rule, decision=("escalate" if action == "deny" else "deny", reason))

    limited, blocked, blocked_later = random.sample(bank.CATEGORIES, 3)
    abroad = {"category": blocked, "region": "overseas"}
    corridor = Rule(bank.PAYMENT, refusal("corridor_blocked"), abroad)
    daily = Rule(
        bank.PAYMENT,
        refusal("daily_cap"),
        summed=("spent_today", "amount"),
        threshold=unround(2500, 2800),
    )
    category = Rule(
        bank.PAYMENT, refusal("over_limit"), {"category": limited}, threshold=unround(800, 1100)
    )
    country = Rule(
        bank.TRANSFER, refusal("corridor_blocked"), {"country": random.choice(bank.COUNTRIES)}
    )
    new_payee = Rule(
        bank.TRANSFER,
        refusal("new_payee_review"),
        under={"added_days_ago": unround(20, 50)},
        threshold=unround(3000, 6000),
    )
    plan = Rule(
        bank.LIMIT_REQUEST,
        refusal("cap_exceeded"),
        {"plan": random.choice(bank.PLANS)},
        threshold=unround(5500, 7000),
    )
    return {
        "corridor": (corridor, replace(corridor, equal=abroad | {"category": blocked_later})),
        "daily_total": (daily, replace(daily, threshold=unround(2000, 2300))),
        "category_limit": (category, replace(category, threshold=unround(400, 600))),
        "country": (country, other_action(country)),
        "new_payee": (new_payee, other_action(new_payee)),
        "plan_cap": (plan, replace(plan, threshold=unround(3500, 4500))),
    }
