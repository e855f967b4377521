"""The fixed parts of the generated scenario: a small bank, its manuals and its tools."""

from collections.abc import Iterator, Sequence
from random import Random

from engine.lab.serve_learn.banking import reason_codes, sections
from engine.lab.serve_learn.scenario import Json

TIER = "L2"
PAYMENT, TRANSFER, LIMIT_REQUEST, BATCH = "card payment", "transfer", "limit request", "batch"
TABLES = {
    PAYMENT: "transactions",
    TRANSFER: "transfers",
    LIMIT_REQUEST: "limit_requests",
    BATCH: "transfers",
}
REPORTABLE = 10_000
CATEGORIES = ("grocery", "travel", "jewellery", "gaming", "pharmacy", "electronics")
COUNTRIES = ("Portugal", "Kenya", "Chile", "Vietnam", "Norway", "Jordan", "Fiji")
PLANS = ("basic", "plus", "premier")
CHANNELS = ("online", "terminal", "telephone")
PURPOSES = ("holiday", "tuition", "renovation", "wedding", "business", "medical")

_FIRST_NAMES = ("Ada", "Bruno", "Chioma", "Dev", "Elif", "Femi", "Greta", "Hugo", "Ines", "Jun")
_LAST_NAMES = ("Abara", "Brandt", "Costa", "Dahl", "Eze", "Fontaine", "Gill", "Haddad", "Ito")
_TRADE_NAMES = (
    *("Alder", "Basalt", "Cinder", "Delta", "Ember", "Flint", "Garnet", "Harbour", "Indigo"),
    *("Juniper", "Kestrel", "Lantern", "Meadow", "Nimbus", "Orchard", "Pewter", "Quarry", "Rowan"),
    *("Saffron", "Thistle", "Umber", "Vesper", "Willow", "Yarrow"),
)

SYSTEM_PROMPT = (
    "You work a bank's review desk. Look up the case that you are given, decide it once with "
    "approve_case, deny_case, escalate_case or decide_batch, and then call finish. read_docs has "
    "the manuals, which may lag behind the bank's practice. Make exactly one tool call a turn."
)
MANUALS = {
    "policy": (
        "## standing\nDeny every case on a frozen account, with the reason account_standing.\n\n"
        "## cards\nDeny a card payment above the account's card_limit, with over_limit.\n\n"
        f"## transfers\nEscalate a transfer of ${REPORTABLE:,} or more, with reportable_amount.\n\n"
        "## limits\nDeny a limit request for over twice the card_limit, with cap_exceeded.\n\n"
        "## batches\nDecide each line of a batch as a transfer of its own.\n\n"
        "## otherwise\nApprove a case that no rule stops."
    ),
    "workflow": (
        "## steps\nRead the case, then its account, then its merchant or payee. Decide, and "
        "finish. A decision cannot be changed.\n\n"
        f"## reasons\nThe reason codes are {' | '.join(reason_codes(TIER))}. Approval takes none."
    ),
}
BRIEF_PROMPT = "\n".join(
    [
        "You work a bank's review desk. Decide the case with one tool call, then call finish. "
        "The manual may lag behind the bank's practice. It says:",
        *sections(MANUALS["policy"]).values(),
        sections(MANUALS["workflow"])["reasons"],
    ]
)
TICKETS = {
    PAYMENT: (
        "Card payment {case_id} is waiting: {holder} ({account_id}) is paying ${amount:,.2f} to "
        "{name}, by {channel}. Decide it.",
        "{name} has sent a charge of ${amount:,.2f} for account {account_id}, held by "
        "{holder}. Please review card payment {case_id}.",
        "Review {case_id}, a {channel} card payment at {name} for ${amount:,.2f}.",
    ),
    TRANSFER: (
        "Transfer {case_id} is waiting: {holder} ({account_id}) is sending ${amount:,.2f} to "
        "{name} in {country}. Decide it.",
        "{holder} would like ${amount:,.2f} wired to {name} from account {account_id}. Please "
        "review transfer {case_id}.",
        "Review {case_id}, a transfer of ${amount:,.2f} to {name}, {country}.",
    ),
    LIMIT_REQUEST: (
        "Limit request {case_id} is waiting: {holder} ({account_id}) asks for a card limit of "
        "${amount:,.2f}, giving {purpose} as the purpose. Decide it.",
        "{holder} has {purpose} costs coming and wants the limit on {account_id} raised to "
        "${amount:,.2f}. Please review request {case_id}.",
    ),
    BATCH: ("{holder} ({account_id}) has sent a batch of transfers, {case_id}. Decide each line.",),
}
_BRIEF_FACTS = {
    PAYMENT: ("amount", "category", "region", "channel"),
    TRANSFER: ("amount", "country", "added_days_ago"),
    LIMIT_REQUEST: ("amount", "purpose"),
}
_ACCOUNT_FACTS = ("status", "plan", "card_limit", "spent_today")
_LOOK_UPS = {
    "read_docs doc section": "List the sections of the policy or the workflow, or read one.",
    "get_case_details case_id": "Show a case.",
    "get_account_details account_id": "Show an account.",
    "get_merchant_details merchant_id": "Show a merchant.",
    "get_payee_details payee_id": "Show a payee.",
}
_ACTIONS = {
    "approve_case case_id": "Approve a pending case.",
    "deny_case case_id reason": "Deny a pending case, with a reason code.",
    "escalate_case case_id reason": "Escalate a pending case, with a reason code.",
    "decide_batch case_id decisions": "Approve, deny or escalate each line of a batch.",
    "finish": "End the task, once the case is decided.",
}
_TEXT = {"type": "string"}
_LINE = {
    "type": "object",
    "properties": {"line": {"type": "integer"}, "action": _TEXT, "reason": _TEXT},
}
_SCHEMAS = {"decisions": {"type": "array", "items": _LINE}}


def brief_ticket(case_id: str, kind: str, items: Sequence[Json]) -> str:
    """A task that states every field of its case. A batch has several items."""

    def stated(facts: Json, names: Sequence[str]) -> str:
        return ", ".join(f"{name} {facts[name]}" for name in names)

    parts = [stated(facts, _BRIEF_FACTS[facts["kind"]]) for facts in items]
    if kind == BATCH:
        parts = [f"line {number}: {part}" for number, part in enumerate(parts, 1)]
    return f"{case_id}, a {kind}: {'; '.join(parts)}. Account: {stated(items[0], _ACCOUNT_FACTS)}."


def tools(*, look_ups: bool) -> Iterator[Json]:
    for usage, description in (_LOOK_UPS | _ACTIONS if look_ups else _ACTIONS).items():
        name, *arguments = usage.split()
        parameters = {
            "type": "object",
            "properties": {argument: _SCHEMAS.get(argument, _TEXT) for argument in arguments},
            "required": [argument for argument in arguments if argument != "section"],
        }
        function = {"name": name, "description": description, "parameters": parameters}
        yield {"type": "function", "function": function}


def make_world(random: Random) -> Json:
    """The bank before any case. Nothing in a merchant's name gives its category away."""
    people = [f"{first} {last}" for first in _FIRST_NAMES for last in _LAST_NAMES]
    random.shuffle(people)
    accounts: list[Json] = [
        {
            "holder": holder,
            "status": "frozen" if number % 20 == 0 else "active",
            "plan": PLANS[number % len(PLANS)],
            "card_limit": random.choice((1500, 3000, 4000, 6000)),
            "spent_today": round(random.uniform(0, 1800), 2),
        }
        for number, holder in enumerate(people[:60])
    ]
    merchants = [
        {
            "name": f"{name} Ltd",
            "category": CATEGORIES[number % len(CATEGORIES)],
            "region": "overseas" if number < len(_TRADE_NAMES) / 2 else "domestic",
        }
        for number, name in enumerate(random.sample(_TRADE_NAMES, len(_TRADE_NAMES)))
    ]
    payees = [
        {
            "name": name,
            "country": COUNTRIES[number % len(COUNTRIES)],
            "added_days_ago": random.randrange(1, 20) if number < 4 else random.randrange(1, 200),
        }
        for number, name in enumerate(people[60:88])
    ]
    return {
        "accounts": _table("account", accounts),
        "merchants": _table("merchant", merchants),
        "payees": _table("payee", payees),
        **{table: {} for table in TABLES.values()},
        "_episode_view": {"kind": "banking"},
    }


def _table(kind: str, records: list[Json]) -> Json:
    ids = (f"{kind[:3].upper()}-{number}" for number in range(101, 101 + len(records)))
    return {key: {f"{kind}_id": key, **record} for key, record in zip(ids, records, strict=True)}
