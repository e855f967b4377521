"""Actions of the workbench as a whole, and of the conversation."""

from geode_tui.workbench.actions.action import Action

SCOPES = {"app": "Anywhere", "task": "In the task box", "card": "Deciding in the conversation"}

ACTIONS = (
    Action("app", "show_loop", "ctrl+t,f2", "Agent loop", "Go to the conversation"),
    Action("app", "show_review", "ctrl+r,f3", "Review queue", "Go to what waits for you"),
    Action("app", "show_ledger", "ctrl+l,f4", "Ledger", "Go to all past runs"),
    Action("app", "show_schedules", "f5", "Schedules", "Go to the tasks that run on their own"),
    Action("app", "show_lab", "f6", "Lab", "Go to the judges' measurements"),
    Action("app", "show_cases", "f7", "Lessons", "Go to what the agent has learned from you"),
    Action("app", "show_settings", "f8", "Settings", "See and change the settings"),
    Action("app", "cancel", "escape", "Stop", "Stop the run in view; its draft stays", True),
    Action("app", "back", "escape", "Back", "Leave a page for the conversation"),
    Action("app", "new_thread", "ctrl+n", "New task", "Start a task that is no follow-up", True),
    Action(
        "app",
        "switch_run",
        "ctrl+s",
        "Next thread",
        "Go to the next thread that is running, waiting or unread",
    ),
    Action("app", "choose_thread", "", "Threads", "Choose from this folder's threads"),
    Action("app", "thread_above", "alt+up,ctrl+up", "Newer thread", "Go up the list of threads"),
    Action(
        "app", "thread_below", "alt+down,ctrl+down", "Older thread", "Go down the list of threads"
    ),
    Action("app", "toggle_judge", "ctrl+g", "Judge", "Switch between the LLM judge and Jev"),
    Action("app", "choose_model", "ctrl+o", "Model", "Choose the model, or enter a key"),
    Action("app", "show_rules", "", "Permission rules", "List and revoke standing permissions"),
    Action("app", "change_theme", "", "Theme", "Choose a theme"),
    Action("app", "command_palette", "ctrl+p", "Commands", "Find any action by name", True),
    Action(
        "app",
        "interrupt",
        "ctrl+c",
        "Interrupt",
        "Clear the box, else stop the run in view, else quit on a second press",
    ),
    Action("app", "suspend_process", "ctrl+z", "Suspend", "Go to the shell; `fg` comes back"),
    Action("app", "quit", "ctrl+q", "Quit", "Leave; held runs stay held"),
    Action("app", "show_help", "f1,question_mark", "Help", "Find any key or term", True),
    Action("task", "submit", "enter", "Send", "Start the task, or add to the thread in view", True),
    Action("task", "new_line", "ctrl+j,shift+enter", "New line", "Break the line", True),
    Action("task", "complete", "tab", "Complete", "Take the suggested file, command or task"),
    Action("task", "close_list", "escape", "Close", "Close the list of suggestions"),
    Action("task", "search_history", "ctrl+f", "History", "Search your earlier tasks"),
    Action("task", "write_in_editor", "ctrl+x", "Editor", "Write the message in $EDITOR"),
    Action("task", "paste_image", "ctrl+v", "Image", "Attach the image on the clipboard"),
    Action("task", "toggle_details", "ctrl+b", "Details", "Unfold or fold the agent's steps", True),
    Action("task", "older", "up", "Earlier task", "On the first line, recall an earlier task"),
    Action("task", "newer", "down", "Later task", "On the last line, recall a later task"),
    Action("task", "loop_up", "pageup", "Scroll up", "Scroll the conversation up"),
    Action("task", "loop_down", "pagedown", "Scroll down", "Scroll the conversation down"),
    Action("card", "accept", "ctrl+y", "Approve", "Approve the answer, or allow the request once"),
    Action("card", "decline", "ctrl+d", "Reject", "Reject the answer, or deny the request"),
    Action("card", "accept_always", "", "Always", "Allow the request here from now on"),
    Action("card", "ask_judge_again", "", "Judge again", "Ask the same judge once more"),
    Action("card", "undo_changes", "", "Undo", "Put back the files that it changed"),
    Action("card", "copy_answer", "", "Copy", "Copy the answer"),
    Action("card", "save_answer", "", "Save", "Save the answer to a file"),
)
