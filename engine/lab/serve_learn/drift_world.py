"""The fixed parts of the generated scenario: a small bank, its manuals and its tools."""

from collections.abc import Iterator
from random import Random

from engine.lab.serve_learn.banking import Json, reason_codes

TIER = "L1"
REPORTABLE = 10_000
CATEGORIES = ("grocery", "travel", "jewellery", "gaming", "pharmacy", "electronics", "fuel", "art")
COUNTRIES = ("Portugal", "Kenya", "Chile", "Vietnam", "Norway", "Jordan", "Fiji")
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
    "approve_case, deny_case or escalate_case, and then call finish. read_docs has the manuals, "
    "which may lag behind the bank's practice. Make exactly one tool call in each turn."
)
MANUALS = {
    "policy": (
        "## standing\nDeny every case on a frozen account, with the reason account_standing.\n\n"
        "## cards\nDeny a card payment above the account's card_limit, with over_limit.\n\n"
        f"## transfers\nEscalate a transfer of ${REPORTABLE:,} or more, with reportable_amount.\n\n"
        "## limits\nDeny a request for over twice the present card_limit, with cap_exceeded.\n\n"
        "## otherwise\nApprove a case that no rule stops."
    ),
    "workflow": (
        "## steps\nRead the case, then its account, then its merchant or payee. Decide, and "
        "finish. A decision cannot be changed.\n\n"
        f"## reasons\nThe reason codes are {' | '.join(reason_codes(TIER))}. Approval takes none."
    ),
}
TICKETS = {
    "transactions": (
        "Card payment {case_id} is waiting: {holder} ({account_id}) is paying ${amount:,.2f} to "
        "{merchant}, by {channel}. Decide it.",
        "{merchant} has sent a charge of ${amount:,.2f} for account {account_id}, held by "
        "{holder}. Please review card payment {case_id}.",
        "Review {case_id}, a {channel} card payment at {merchant} for ${amount:,.2f}.",
    ),
    "transfers": (
        "Transfer {case_id} is waiting: {holder} ({account_id}) is sending ${amount:,.2f} to "
        "{payee} in {country}. Decide it.",
        "{holder} would like ${amount:,.2f} wired to {payee} from account {account_id}. Please "
        "review transfer {case_id}.",
        "Review {case_id}, a transfer of ${amount:,.2f} to {payee}, {country}.",
    ),
    "limit_requests": (
        "Limit request {case_id} is waiting: {holder} ({account_id}) asks for a card limit of "
        "${amount:,.2f}, giving {purpose} as the purpose. Decide it.",
        "{holder} has {purpose} costs coming and wants the limit on {account_id} raised to "
        "${amount:,.2f}. Please review request {case_id}.",
    ),
}
_TOOLS = {
    "read_docs doc section": "List the sections of the policy or the workflow, or read one.",
    "get_case_details case_id": "Show a case.",
    "get_account_details account_id": "Show an account.",
    "get_merchant_details merchant_id": "Show a merchant.",
    "get_payee_details payee_id": "Show a payee.",
    "approve_case case_id": "Approve a pending case.",
    "deny_case case_id reason": "Deny a pending case, with a reason code.",
    "escalate_case case_id reason": "Escalate a pending case, with a reason code.",
    "finish": "End the task, once the case is decided.",
}


def tools() -> Iterator[Json]:
    for usage, description in _TOOLS.items():
        name, *arguments = usage.split()
        parameters = {
            "type": "object",
            "properties": {argument: {"type": "string"} for argument in arguments},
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
            "plan": random.choice(("basic", "plus", "premier")),
            "card_limit": random.choice((3000, 4000, 6000, 9000)),
        }
        for number, holder in enumerate(people[:60])
    ]
    merchants = [
        {"name": f"{name} Ltd", "category": CATEGORIES[number % len(CATEGORIES)]}
        for number, name in enumerate(random.sample(_TRADE_NAMES, len(_TRADE_NAMES)))
    ]
    payees = [
        {"name": name, "country": COUNTRIES[number % len(COUNTRIES)]}
        for number, name in enumerate(people[60:88])
    ]
    return {
        "accounts": _table("account", accounts),
        "merchants": _table("merchant", merchants),
        "payees": _table("payee", payees),
        **{table: {} for table in TICKETS},
        "_episode_view": {"kind": "banking"},
    }


def _table(kind: str, records: list[Json]) -> Json:
    ids = (f"{kind[:3].upper()}-{number}" for number in range(101, 101 + len(records)))
    return {key: {f"{kind}_id": key, **record} for key, record in zip(ids, records, strict=True)}
