"""Actions of the lessons page."""

from geode_tui.workbench.actions.action import Action

SCOPES = {"cases": "In the lessons"}

ACTIONS = (
    Action("cases", "accept_lesson", "a", "Accept", "Tell every task the proposed lesson", True),
    Action("cases", "edit_lesson", "e", "Edit", "Reword the lesson", True),
    Action("cases", "ignore_lesson", "i", "Ignore", "Decline the proposal; your note stays", True),
    Action("cases", "pin_case", "p", "Pin", "Tell every task the note, or stop", True),
    Action("cases", "forget_case", "d,delete", "Forget", "Remove it; its run stays", True),
    Action("cases", "open_case_run", "enter", "Open run", "Open the run that it came from", True),
    Action("cases", "toggle_learning", "o", "On/off", "Turn learning on or off", True),
    Action("cases", "next_case", "j,down", "Next", "Go to the next one"),
    Action("cases", "previous_case", "k,up", "Previous", "Go to the previous one"),
    Action("cases", "case_down", "space,pagedown", "Scroll down", "Scroll its details down"),
    Action("cases", "case_up", "b,pageup", "Scroll up", "Scroll its details up"),
)
