"""Actions of the workbench as a whole, and of the conversation."""

from geode_tui.workbench.actions.action import Action

SCOPES = {"app": "Anywhere", "task": "In the task box"}

ACTIONS = (
    Action("app", "show_loop", "ctrl+t,f2", "Agent loop", "Go to the loop and the task box"),
    Action("app", "show_review", "ctrl+r,f3", "Review queue", "Go to what waits for you"),
    Action("app", "show_ledger", "ctrl+l,f4", "Ledger", "Go to all past runs"),
    Action("app", "show_schedules", "f5", "Schedules", "Go to the tasks that run on their own"),
    Action("app", "show_lab", "f6", "Lab", "Go to the judges' measurements"),
    Action("app", "show_cases", "f7", "Lessons", "Go to what the agent has learned from you"),
    Action("app", "cancel", "escape", "Cancel", "Stop the run in view; its draft stays", True),
    Action("app", "back", "escape", "Back", "Leave a page for the loop"),
    Action("app", "new_thread", "ctrl+n", "New task", "Start a task that is no follow-up", True),
    Action("app", "switch_run", "ctrl+s", "Switch", "Watch the next run in progress", True),
    Action("app", "toggle_judge", "ctrl+g", "Judge", "Switch between the LLM judge and Jev"),
    Action("app", "choose_model", "ctrl+o", "Model", "Choose the model, or enter a key", True),
    Action("app", "show_rules", "", "Permission rules", "List and revoke standing permissions"),
    Action("app", "change_theme", "", "Theme", "Choose a theme"),
    Action("app", "command_palette", "ctrl+p", "Commands", "Find any action by name"),
    Action("app", "quit", "ctrl+q", "Quit", "Leave; held runs stay held", True),
    Action("app", "show_help", "f1,question_mark", "Help", "Show every key", True),
    Action("task", "submit", "enter", "Send", "Start the task, or add to the thread in view", True),
    Action("task", "new_line", "ctrl+j,shift+enter", "New line", "Break the line", True),
    Action("task", "complete", "tab", "Complete", "Complete the @path at the cursor"),
    Action("task", "older", "up", "Earlier task", "On the first line, recall an earlier task"),
    Action("task", "newer", "down", "Later task", "On the last line, recall a later task"),
    Action("task", "loop_up", "pageup", "Scroll up", "Scroll the loop up"),
    Action("task", "loop_down", "pagedown", "Scroll down", "Scroll the loop down"),
)
