"""Actions on a run, in the review queue and the ledger."""

from geode_tui.workbench.actions.action import Action

SCOPES = {
    "decide": "Deciding the run under the cursor",
    "browse": "In the review queue and the ledger",
    "diff": "In a diff",
    "queue": "In the review queue",
}

ACTIONS = (
    Action("decide", "approve", "a", "Approve", "Deliver the answer and apply the draft", True),
    Action("decide", "reject", "r", "Reject", "Close it with a reason; no file changes", True),
    Action("decide", "revise", "s", "Send back", "Return it to the agent with a note", True),
    Action(
        "diff", "leave_out", "space", "Leave out", "Leave the hunk or file out, or take it", True
    ),
    Action("diff", "comment", "c", "Comment", "Comment on the line, for the send-back", True),
    Action(
        "browse", "next_attempt", "greater_than_sign", "Attempts", "Show the next attempt", True
    ),
    Action("diff", "next_hunk", "right_square_bracket", "Hunk", "Go to the next hunk", True),
    Action("diff", "previous_hunk", "left_square_bracket", "Previous hunk", "The one before"),
    Action("browse", "previous_attempt", "less_than_sign", "Previous attempt", "The one before"),
    Action("browse", "open_diff", "2", "Diff", "Go into the diff", True),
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
    Action("browse", "next_stop", "tab", "Claims", "Go to the next claim, call or event", True),
    Action(
        "browse",
        "previous_stop",
        "shift+tab",
        "Previous claim",
        "Go to the one before",
    ),
    Action("browse", "open_stop", "enter", "Open", "Open the claim's source, or the event"),
    Action("browse", "toggle_timeline", "t,4", "Timeline", "Go to the timeline, or back"),
    Action("browse", "next_part", "right_square_bracket", "Next part", "Next hunk or section"),
    Action("browse", "previous_part", "left_square_bracket", "Previous part", "The one before"),
    Action("browse", "view_down", "space,pagedown", "Scroll down", "Scroll the run down"),
    Action("browse", "view_up", "b,pageup", "Scroll up", "Scroll the run up"),
    Action("browse", "choose_files", "x", "Files", "Go to the list of files, or back", True),
    Action("browse", "open_summary", "1", "Summary", "Go to the summary"),
    Action("browse", "open_evidence", "3", "Evidence", "Go to what the tools showed"),
    Action("queue", "next_tab", "right", "Next tab", "Go to the tab on the right"),
    Action("queue", "previous_tab", "left", "Previous tab", "Go to the tab on the left"),
    Action("diff", "line_down", "j,down", "Down", "Go to the next line or file"),
    Action("diff", "line_up", "k,up", "Up", "Go to the line or file before"),
    Action("diff", "next_file", "J,right_curly_bracket", "Next file", "Go to the next file", True),
    Action("diff", "previous_file", "K,left_curly_bracket", "Previous file", "The one before"),
    Action("diff", "first_line", "home", "First line", "Go to the start of the diff"),
    Action("diff", "last_line", "end,G", "Last line", "Go to its end"),
    Action(
        "diff", "since_last_look", "L", "What is new", "Only what changed since the send-back", True
    ),
    Action("diff", "edit_file", "E", "Edit file", "Edit the drafted file in $EDITOR", True),
    Action("diff", "open_file", "O", "Open file", "Open a copy in your own program", True),
    Action("diff", "more_context", "z", "More lines", "Show more lines around the hunk", True),
    Action("diff", "toggle_split", "vertical_line", "Split", "Side by side, or one column", True),
    Action("diff", "reveal", "S", "Show secrets", "Show hidden text, on this screen only"),
    Action("diff", "leave_diff", "escape", "Leave the diff", "Go back to the summary"),
    Action("queue", "filter_queue", "slash", "Filter", "Filter by words, verdict or folder", True),
    Action("queue", "tick_run", "v", "Tick", "Tick the run, to reject several at once", True),
    Action("queue", "tick_all", "V", "Tick all", "Tick every run that is listed"),
    Action(
        "decide",
        "approve_and_commit",
        "A",
        "Approve and commit",
        "Approve, and commit with git",
        True,
    ),
    Action("decide", "edit", "e", "Edit", "Edit the answer, then approve", True),
    Action("queue", "clear_filter", "escape", "Clear", "Clear the filter and the ticks", True),
)
