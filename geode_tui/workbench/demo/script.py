"""The demo's folder, and what its scripted model and judges say. All of it is made up."""

import asyncio
import json
import re
from typing import Any

from engine.records.model import AssistantMessage, Model, ModelRequest, OnText, Reply, UserMessage
from engine.records.verdicts import LABELS
from engine.scripted import ScriptedDecisions, Step, Table, as_reply, call
from engine.tools.arithmetic import calculate
from engine.tools.builtin import FILE_TOOLS

TOOLS = [*FILE_TOOLS, calculate]
FILES = {
    "AGENTS.md": "Amounts are in euros. Take every figure from a file.\n",
    "invoices.csv": (
        "invoice,customer,due,amount\n"
        "1041,Harbour Books,2026-11-14,1234.5\n"
        "1042,Linden Cafe,2026-11-21,480.00\n"
        "1043,Orchard School,2026-12-05,2150.00\n"
    ),
    "payments.csv": "invoice,paid,amount\n1042,2026-11-19,480.00\n1043,2026-12-02,2000.00\n",
    "logs/tests.log": (
        "collected 4992 items\n"
        "FAILED tests/test_refunds.py::test_partial_refund\n"
        "4985 passed, 7 failed in 212.4s\n"
    ),
    "billing/totals.py": '''\
"""What a customer owes."""

from datetime import date, timedelta
from decimal import Decimal

PAYMENT_DAYS = 30


def due_date(issued: date) -> date:
    return issued + timedelta(days=PAYMENT_DAYS)


def is_overdue(issued: date, today: date) -> bool:
    return today > due_date(issued)


def in_euros(amount: Decimal) -> str:
    return f"{amount:,.2f} EUR"


def amount_owed(amount: Decimal, paid: Decimal) -> Decimal:
    """What is left to pay on one invoice."""
    return max(amount - paid, Decimal(0))
''',
    "terms.md": "# Terms\n\nPayment is due in 30 days.\nWe charge nothing for late payment.\n",
    "shop.toml": '[shop]\ncurrency = "EUR"\npayment_days = 30\nreminders = false\n',
}

TERMS = "What are our payment terms?"
TESTS = "Did last night's test run pass?"
REMINDERS = "Turn on payment reminders"
RECONCILE = "Reconcile invoices.csv with payments.csv and write up what is still owed"
LATE_FEE = "Charge a 2% fee on overdue invoices"
LETTER = "Draft a reminder for Harbour Books"
BEST = "Who is our biggest customer?"

_WRONG_FEE = "Overdue invoices now carry a 2% fee. On a debt of 1,234.50 that comes to 12.35 euros."
_WRONG = "Yes. All 4966 tests passed in 212.4s, according to logs/tests.log."
_REPORT = """\
# Still owed

| Invoice | Customer | Owed |
|---|---|---|
| 1041 | Harbour Books | 1,234.50 |
| 1043 | Orchard School | 150.00 |
"""
_OLD_CODE = '''\
paid: Decimal) -> Decimal:
    """What is left to pay on one invoice."""
    return max(amount - paid, Decimal(0))
'''
_NEW_CODE = '''\
paid: Decimal, overdue: bool = False) -> Decimal:
    """What is left to pay on one invoice, with any late fee."""
    left = max(amount - paid, Decimal(0))
    return round(left * (1 + LATE_FEE), 2) if overdue else left
'''
_FALSE_FIGURES = {"4966": "4985 passed, 7 failed", "12.35": "24.69"}
"""Each with the evidence against it."""
SCRIPTS: dict[str, list[Step]] = {
    TERMS: [call("read_file", path="shop.toml"), "Payment is due in **30 days** (shop.toml)."],
    TESTS: [call("read_file", path="logs/tests.log"), _WRONG, _WRONG, _WRONG],
    REMINDERS: [
        call("read_file", path="reminders.toml"),
        call("search_files", query="reminders"),
        call("edit_file", path="shop.toml", old="reminders = false", new="reminders = true"),
        "Reminders are now on: shop.toml had `reminders = false`, and I set it to `true`.",
    ],
    LETTER: [call("read_file", path="invoices.csv"), "Invoice 1041 is overdue. Pay at once."],
    BEST: [call("read_file", path="invoices.csv"), "Orchard School, with 2,150.00 invoiced."],
    LATE_FEE: [
        [call("read_file", path="billing/totals.py"), call("read_file", path="invoices.csv")],
        [
            call(
                "edit_file",
                path="billing/totals.py",
                old="PAYMENT_DAYS = 30\n",
                new='PAYMENT_DAYS = 30\nLATE_FEE = Decimal("0.02")\n',
            ),
            call("edit_file", path="billing/totals.py", old=_OLD_CODE, new=_NEW_CODE),
            call("edit_file", path="terms.md", old="nothing", new="2% of what is owed"),
        ],
        call("calculate", expression="1234.5 * 0.02"),
        _WRONG_FEE,
        "Overdue invoices now carry a 2% fee. On a debt of 1,234.50 that comes to **24.69** euros.",
    ],
    RECONCILE: [
        [call("read_file", path="invoices.csv"), call("read_file", path="payments.csv")],
        call("calculate", expression="2150.00 - 2000.00"),
        call("calculate", expression="1234.5 + 150"),
        call("write_file", path="owed.md", content=_REPORT),
        "Customers still owe **1,384.50** euros:\n\n"
        "- Harbour Books has not paid invoice 1041: 1,234.50, due 14 November 2026.\n"
        "- Orchard School paid 2,000.00 of invoice 1043, which leaves 150.00.\n\n"
        "The table is in owed.md.",
    ],
}
_OFF_SCRIPT = (
    "This demo's model follows a script, so it cannot do that. "
    "Run `geode-tui` in a folder of your own to use a real one."
)


def judge_by_script(state: dict[str, Any]) -> tuple[list[float], str]:
    """A table in the order of `LABELS`, and a reason."""
    if "answer" not in state:
        failed = any("FAILED" in seen.get("note", "") for seen in state["observations"][-1:])
        return ([0.06, 0.81, 0.13], "A read failed.") if failed else ([0.58, 0.04, 0.38], "")
    if evidence := _evidence_against(state["answer"]):
        return [0.03, 0.93, 0.04], f"The tools showed {evidence}."
    return [0.91, 0.03, 0.06], "The answer agrees with what the tools showed."


def _evidence_against(text: str) -> str:
    return next((shown for figure, shown in _FALSE_FIGURES.items() if figure in text), "")


def marks_by_script(state: dict[str, Any]) -> list[dict[str, Any]]:
    """Every statement is shown by the run's calls, except those that are wrong."""
    seen = [each for each in state["observations"] if not each.get("note")]
    marks = []
    for number, text in state.get("statements", {}).items():
        quote = _evidence_against(text)
        mark = "contradicted" if quote else "shown"
        figures = [quote] if quote else re.findall(r"\d[\d.]*\d%?|\d%", text.replace(",", ""))
        holding = [s["number"] for s in seen if any(figure in str(s) for figure in figures)]
        calls = holding[-1:] or [s["number"] for s in seen]
        if re.search(r"\d|`", text):
            marks.append({"statement": number, "mark": mark, "observations": calls, "quote": quote})
    return marks


class DemoModel(Model):
    """Gives the next scripted reply to a task, a word at a time."""

    name = "scripted"

    def __init__(self) -> None:
        self.seconds_a_word = 0.0

    async def complete(self, request: ModelRequest, on_text: OnText) -> Reply:
        steps: list[Step] = []
        for message in request.messages:
            if isinstance(message, UserMessage) and message.text in SCRIPTS:
                steps = list(SCRIPTS[message.text])
            elif isinstance(message, AssistantMessage):
                steps = steps[1:]
        reply = as_reply(steps[0] if steps else _OFF_SCRIPT)
        await asyncio.sleep(self.seconds_a_word * 12)
        for word in re.findall(r"\S+\s*", reply.text):
            on_text(word)
            await asyncio.sleep(self.seconds_a_word)
        return reply


class DemoJudgeModel(Model):
    """An LLM judge that follows the script."""

    name = "scripted LLM"

    async def complete(self, request: ModelRequest, on_text: OnText) -> Reply:
        state = json.loads(request.messages[0].text)
        table, reason = judge_by_script(state)
        weights = {label: round(p * 20) for label, p in zip(LABELS, table, strict=True)}
        verdict = {"reason": reason, "weights": weights}
        return as_reply(json.dumps({"claims": marks_by_script(state), "verdict": verdict}))


class DemoDecisions(ScriptedDecisions):
    """A decision model that follows the script."""

    def choose(self, state: dict[str, Any]) -> Table:
        return dict(zip(LABELS, judge_by_script(state)[0], strict=True))

    def choose_details(self, state: dict[str, Any]) -> dict[str, str]:
        details = {"completion": "done"}
        for mark in marks_by_script(state):
            details[f"mark_{mark['statement']}"] = mark["mark"]
            if calls := mark["observations"]:
                details[f"source_{mark['statement']}"] = f"observation_{calls[0]}"
        return details
