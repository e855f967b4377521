"""The panes of the workbench, a module each."""

PAGES = {
    "loop": ("Agent loop", "LoopPane"),
    "review": ("Review queue", "ReviewPane"),
    "ledger": ("Ledger", "LedgerPane"),
    "schedules": ("Schedules", "SchedulesPane"),
    "lab": ("Lab", "LabPane"),
    "cases": ("Cases", "CasesPane"),
}
"""Each page's module here, with its title and its class."""
