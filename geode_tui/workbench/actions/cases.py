"""Actions of the cases page."""

from geode_tui.workbench.actions.action import Action

SCOPES = {"cases": "In the lessons"}

ACTIONS = (
    Action("cases", "next_case", "j,down", "Next", "Go to the next case", True),
    Action("cases", "previous_case", "k,up", "Previous", "Go to the previous case"),
    Action("cases", "forget_case", "d,delete", "Forget", "Remove the case; its run stays", True),
    Action("cases", "pin_case", "p", "Pin", "Give a correction to every task, or stop", True),
    Action("cases", "open_case_run", "enter", "Open run", "Open the run that it came from", True),
    Action("cases", "toggle_learning", "o", "On/off", "Turn learning on or off", True),
    Action("cases", "case_down", "space,pagedown", "Scroll down", "Scroll the case down"),
    Action("cases", "case_up", "b,pageup", "Scroll up", "Scroll the case up"),
)
