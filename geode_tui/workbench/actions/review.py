"""Actions on a run, in the review queue and the ledger."""

from geode_tui.workbench.actions.action import Action

SCOPES = {
    "decide": "Deciding the run under the cursor",
    "browse": "In the review queue and the ledger",
}

ACTIONS = (
    Action("decide", "approve", "a", "Approve", "Deliver the answer and apply the draft", True),
    Action("decide", "reject", "r", "Reject", "Close it with a reason; no file changes", True),
    Action("decide", "revise", "s", "Send back", "Return it to the agent with a note", True),
    Action("decide", "edit", "e", "Edit", "Edit the answer, then approve", True),
    Action(
        "decide", "choose_files", "x", "Files", "Leave a file out, or take an ignored one", True
    ),
    Action("decide", "judge_again", "g", "Judge again", "Ask the same judge once more"),
    Action("decide", "ask_other", "o", "Other judge", "Ask the other judge"),
    Action("decide", "redo", "d", "Redo", "Reject it and do the task on the current files"),
    Action("decide", "allow_once", "y", "Allow once", "Grant a permission request", True),
    Action("decide", "allow_always", "Y", "Always", "Grant it here from now on", True),
    Action("decide", "deny", "n", "Deny", "Refuse it, with a reason for the agent", True),
    Action("decide", "deny_always", "N", "Never", "Refuse it here from now on", True),
    Action("decide", "resume", "m", "Resume", "Continue a run that stopped", True),
    Action("decide", "undo", "u", "Undo", "Put back the files that it changed", True),
    Action(
        "decide", "mark_right", "plus", "Right", "Mark it right; if rejected, just unwanted", True
    ),
    Action("decide", "mark_wrong", "minus", "Wrong", "Mark the answer wrong", True),
    Action("decide", "copy", "c", "Copy", "Copy the answer", True),
    Action("decide", "save", "w", "Save", "Save the answer to a file", True),
    Action("decide", "follow", "f", "Follow up", "Open the run's thread in the agent loop"),
    Action("decide", "rerun", "R", "Rerun", "Do the task again as a new run"),
    Action("decide", "delete", "D", "Delete", "Remove the run, its draft and its undo"),
    Action("browse", "next_run", "j,down", "Next", "Go to the next run", True),
    Action("browse", "previous_run", "k,up", "Previous", "Go to the previous run"),
    Action("browse", "next_stop", "tab", "Claims", "Go to the next claim or event", True),
    Action(
        "browse",
        "previous_stop",
        "shift+tab",
        "Previous claim",
        "Go to the previous claim or event",
    ),
    Action("browse", "open_stop", "enter", "Open", "Open the claim's source, or the event"),
    Action("browse", "toggle_timeline", "t", "Timeline", "Overview or whole timeline", True),
    Action("browse", "next_part", "right_square_bracket", "Next part", "Next file or section"),
    Action("browse", "previous_part", "left_square_bracket", "Previous part", "The one before"),
    Action("browse", "view_down", "space,pagedown", "Scroll down", "Scroll the run down"),
    Action("browse", "view_up", "b,pageup", "Scroll up", "Scroll the run up"),
)
