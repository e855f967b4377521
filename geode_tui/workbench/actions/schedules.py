"""Actions of the schedules page."""

from geode_tui.workbench.actions.action import Action

SCOPES = {"schedules": "In the schedules"}

ACTIONS = (
    Action("schedules", "add_schedule", "a", "Add", "Schedule a task in this folder", True),
    Action("schedules", "edit_schedule", "e", "Edit", "Change its task, time, cap or review", True),
    Action("schedules", "pause_schedule", "p", "Pause/resume", "Pause or resume it", True),
    Action("schedules", "run_schedule", "r", "Run now", "Run it once, now", True),
    Action("schedules", "repeat_delivery", "s", "Send again", "Repeat failed deliveries", True),
    Action("schedules", "open_last_run", "enter", "Last run", "Open its last run", True),
    Action("schedules", "remove_schedule", "D", "Remove", "Remove it; its runs stay", True),
    Action("schedules", "next_schedule", "j,down", "Next", "Go to the next schedule"),
    Action("schedules", "previous_schedule", "k,up", "Previous", "Go to the previous schedule"),
)
