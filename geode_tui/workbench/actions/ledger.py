"""Actions of the ledger page."""

from geode_tui.workbench.actions.action import Action

SCOPES = {"ledger": "In the ledger"}

ACTIONS = (
    Action("ledger", "search", "slash", "Search", "Search requests, answers, observations", True),
    Action("ledger", "add_filter", "F", "Filter", "By status, verdict, judge, folder, date", True),
    Action("ledger", "unfold_thread", "right", "Unfold", "List the thread's runs", True),
    Action("ledger", "fold_thread", "left", "Fold", "Show the thread as one entry", True),
)
