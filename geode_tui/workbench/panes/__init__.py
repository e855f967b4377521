"""The panes of the workbench, and the table of its pages."""

from typing import NamedTuple


class PageEntry(NamedTuple):
    """Where to find a page, which is imported only when it is first shown."""

    title: str
    location: str
    """`module:Class`, within this package. The conversation has none: the frame makes it."""
    always_has_tab: bool = True
    """If not, it has one while it is in view, or the top bar has room to spare."""


PAGES = {
    "loop": PageEntry("Agent loop", ""),
    "review": PageEntry("Review queue", "review:ReviewPane"),
    "ledger": PageEntry("Ledger", "ledger:LedgerPane"),
    "schedules": PageEntry("Schedules", "schedules:SchedulesPane"),
    "lab": PageEntry("Lab", "lab:LabPane"),
    "cases": PageEntry("Lessons", "cases:CasesPane"),
    "settings": PageEntry("Settings", "settings:SettingsPane", always_has_tab=False),
}
"""The action `show_NAME` opens the page NAME."""
