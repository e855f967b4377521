"""The Banking world of one episode, and its tools."""

import json
import re
from collections import ChainMap
from collections.abc import Collection, Mapping
from copy import deepcopy
from inspect import signature
from typing import Any

from engine.base.errors import ToolError
from engine.lab.serve_learn.scenario import Environment, Grade, Json
from engine.tools.tool import ToolResult

CASE_TABLES = ("transactions", "limit_requests", "transfers")
TOOLS = (
    *("read_docs", "get_case_details", "get_account_details", "get_merchant_details"),
    *("get_payee_details", "approve_case", "deny_case", "escalate_case", "execute_leg"),
    "decide_batch",
)

_STATUSES = {"approve": "approved", "deny": "denied", "escalate": "escalated"}
_IN_EVERY_TIER = (
    *("corridor_blocked", "over_limit", "account_standing", "cap_exceeded"),
    "reportable_amount",
)


def reason_codes(tier: str) -> tuple[str, ...]:
    if tier == "L1":
        return (*_IN_EVERY_TIER, "verification_required", "restricted_payee")
    return (*_IN_EVERY_TIER, "daily_cap", "new_payee_review")


def sections(manual: str) -> dict[str, str]:
    _, *parts = re.split(r"(?:\A|\n *\n)## (\S+) *\n", manual)
    return dict(zip(parts[::2], (body.rstrip("\n") for body in parts[1::2]), strict=True))


def without_secrets(record: Json) -> Json:
    return {key: value for key, value in record.items() if not key.startswith("_")}


def error_result(cause: str) -> ToolResult:
    """A failed call, in the words that the benchmark's protocol gives it."""
    return ToolResult(f"Error: {cause}", failed=True)


class Bank:
    """The bank that one episode acts on. Its public methods are the agent's tools.

    They change nothing but the episode's one case, so only that is copied and compared.
    """

    def __init__(
        self, world: Json, case_id: str, manuals: Mapping[str, str], reasons: Collection[str]
    ) -> None:
        self._world, self._manuals, self._reasons = world, manuals, reasons
        every = ChainMap(*(world.get(name, {}) for name in CASE_TABLES))
        self.cases: Json = {case_id: deepcopy(every[case_id])} if case_id in every else {}

    def call(self, name: str, arguments: Json) -> ToolResult:
        """Run one of `TOOLS`. A call that fails changes nothing."""
        if name not in TOOLS:
            return error_result(f"there is no tool {name}")
        tool = getattr(self, name)
        try:
            signature(tool).bind(**arguments)
            return ToolResult(tool(**arguments))
        except Exception as error:  # noqa: BLE001 - the protocol shows any failure to the model
            return error_result(str(error))

    def read_docs(self, doc: str, section: str = "") -> str:
        found = sections(_choose(self._manuals, doc, "doc"))
        return _choose(found, section, "section") if section else json.dumps(list(found))

    def get_case_details(self, case_id: str) -> str:
        return json.dumps(without_secrets(_find(self.cases, case_id, "case")))

    def get_account_details(self, account_id: str) -> str:
        return self._details("account", account_id)

    def get_merchant_details(self, merchant_id: str) -> str:
        return self._details("merchant", merchant_id)

    def get_payee_details(self, payee_id: str) -> str:
        return self._details("payee", payee_id)

    def approve_case(self, case_id: str) -> str:
        case = self._pending(case_id)
        if case.get("legs") or case.get("lines"):
            raise ToolError(f"case {case_id} has parts; use execute_leg or decide_batch")
        case.update(status="approved", reason=None)
        return f"Case {case_id} approved"

    def deny_case(self, case_id: str, reason: str) -> str:
        return self._refuse(case_id, "denied", reason)

    def escalate_case(self, case_id: str, reason: str) -> str:
        return self._refuse(case_id, "escalated", reason)

    def execute_leg(self, case_id: str, leg: Any) -> str:
        case, chosen = self._pending(case_id), int(leg)
        if chosen not in (entry["leg"] for entry in case.get("legs") or ()):
            raise ToolError(f"case {case_id} has no alternative {chosen}")
        case.update(status="approved", chosen_leg=chosen, reason=None)
        return f"Case {case_id} approved on alternative {chosen}"

    def decide_batch(self, case_id: str, decisions: Any) -> str:
        case = self._pending(case_id)
        if not (lines := case.get("lines")):
            raise ToolError(f"case {case_id} is not a batch")
        if not (isinstance(decisions, list) and all(isinstance(d, dict) for d in decisions)):
            raise ToolError("decisions must be a list of objects")
        by_line = {int(d.get("line")): self._line_decision(d) for d in decisions}
        numbers = {line["line"] for line in lines}
        if by_line.keys() != numbers:
            raise ToolError(f"decide exactly the lines {sorted(numbers)}")
        for line in lines:
            line.update(by_line[line["line"]])
        case["status"] = "settled"
        return f"Batch {case_id} settled ({len(lines)} lines)"

    def _details(self, kind: str, record_id: str) -> str:
        return json.dumps(_find(self._world.get(f"{kind}s", {}), record_id, kind))

    def _pending(self, case_id: str) -> Json:
        case = _find(self.cases, case_id, "case")
        if case["status"] != "pending":
            raise ToolError(f"case {case_id} is already {case['status']}")
        return case

    def _refuse(self, case_id: str, status: str, reason: str) -> str:
        self._check_reason(reason)
        case = self._pending(case_id)
        if case.get("lines"):
            raise ToolError(f"case {case_id} is a batch; use decide_batch")
        accepted = case.get("_accept") or []
        case.update(status=status, reason=accepted[0] if reason in accepted else reason)
        return f"Case {case_id} {status} ({reason})"

    def _line_decision(self, decision: Json) -> Json:
        status = _choose(_STATUSES, str(decision.get("action")).strip().lower(), "action")
        if status == "approved":
            return {"status": status, "reason": None}
        self._check_reason(decision.get("reason"))
        return {"status": status, "reason": decision["reason"]}

    def _check_reason(self, reason: object) -> None:
        if reason not in self._reasons:
            raise ToolError(f"unknown reason {reason}; use one of {', '.join(self._reasons)}")


class BankEnvironment(Environment):
    """An episode's bank, graded by whether it ends as the right answer would leave it."""

    def __init__(self, bank: Bank, solved: Bank) -> None:
        self._bank, self._solved = bank, solved
        self._is_finished = False

    def call(self, name: str, arguments: Json) -> ToolResult:
        return self._bank.call(name, arguments)

    def finish(self, arguments: Json) -> str | None:
        if arguments:
            return "not executed: finish takes no arguments."
        self._is_finished = True
        return None

    def grade(self) -> Grade:
        if not self._is_finished:
            return Grade(0.0, {"kind": "none", "reason": "no accepted finish"})
        return Grade(float(self._bank.cases == self._solved.cases), {"kind": "none"})


def _find(table: Json, key: str, kind: str) -> Json:
    if key not in table:
        raise ToolError(f"{kind} {key} not found")
    record: Json = table[key]
    return record


def _choose(options: Mapping[str, str], key: str, kind: str) -> str:
    if key not in options:
        raise ToolError(f"unknown {kind} {key}; use one of {', '.join(options)}")
    return options[key]
