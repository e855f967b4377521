"""Actions of the ledger page."""

from geode_tui.workbench.actions.action import Action

SCOPES = {"ledger": "In the ledger"}

ACTIONS = (
    Action("ledger", "search", "slash", "Search", "Search requests, answers, observations", True),
    Action("ledger", "add_filter", "F", "Filter", "By status, verdict, judge, folder, date", True),
)
