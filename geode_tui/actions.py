"""Every action of the workbench. Bindings, the palette, help and docs/keys.md come from here."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from textual.binding import Binding, BindingType

Scope = Literal["app", "task", "browse", "decide", "ledger"]

SCOPE_TITLES: dict[Scope, str] = {
    "app": "Anywhere",
    "task": "In the task box",
    "browse": "In the review queue and the ledger",
    "decide": "Deciding the run under the cursor",
    "ledger": "In the ledger",
}


@dataclass(frozen=True)
class Action:
    scope: Scope
    name: str
    """Also its name under `[keys]` in config.toml."""
    keys: str
    label: str
    help: str
    in_footer: bool = False

    @property
    def call(self) -> str:
        return f"decide('{self.name}')" if self.scope == "decide" else self.name


ACTIONS = (
    Action("app", "show_loop", "ctrl+t,f2", "Agent loop", "Go to the loop and the task box"),
    Action("app", "show_review", "ctrl+r,f3", "Review queue", "Go to what waits for you"),
    Action("app", "show_ledger", "ctrl+l,f4", "Ledger", "Go to all past runs"),
    Action("app", "escape", "escape", "Cancel", "Cancel the run in view; elsewhere, go back", True),
    Action("app", "new_thread", "ctrl+n", "New task", "Start a task that is no follow-up", True),
    Action("app", "toggle_judge", "ctrl+g", "Judge", "Switch between the LLM judge and Jev"),
    Action("app", "choose_model", "ctrl+o", "Model", "Choose the model, or enter a key", True),
    Action("app", "show_rules", "", "Permission rules", "List and revoke standing permissions"),
    Action("app", "change_theme", "", "Theme", "Choose a theme"),
    Action("app", "command_palette", "ctrl+p", "Commands", "Find any action by name"),
    Action("app", "show_help", "f1,question_mark", "Help", "Show every key", True),
    Action("app", "quit", "ctrl+q", "Quit", "Leave; held runs stay held", True),
    Action("task", "submit", "enter", "Send", "Start the task, or add to the thread in view", True),
    Action("task", "new_line", "ctrl+j,shift+enter", "New line", "Break the line", True),
    Action("task", "complete", "tab", "Complete", "Complete the @path at the cursor"),
    Action("task", "older", "up", "Earlier task", "On the first line, recall an earlier task"),
    Action("task", "newer", "down", "Later task", "On the last line, recall a later task"),
    Action("task", "loop_up", "pageup", "Scroll up", "Scroll the loop up"),
    Action("task", "loop_down", "pagedown", "Scroll down", "Scroll the loop down"),
    Action("decide", "approve", "a", "Approve", "Deliver the answer and apply the draft", True),
    Action("decide", "reject", "r", "Reject", "Close it with a reason; no file changes", True),
    Action("decide", "revise", "s", "Send back", "Return it to the agent with a note", True),
    Action("decide", "edit", "e", "Edit", "Edit the answer, then approve", True),
    Action("decide", "choose_files", "x", "Files", "Leave a file out, or take an ignored one"),
    Action("decide", "judge_again", "g", "Judge again", "Ask the same judge once more"),
    Action("decide", "ask_other", "o", "Other judge", "Ask the other judge"),
    Action("decide", "redo", "d", "Redo", "Reject it and do the task on the current files"),
    Action("decide", "allow_once", "y", "Allow once", "Grant a permission request", True),
    Action("decide", "allow_always", "Y", "Always", "Grant it here from now on", True),
    Action("decide", "deny", "n", "Deny", "Refuse it, with a reason for the agent", True),
    Action("decide", "deny_always", "N", "Never", "Refuse it here from now on", True),
    Action("decide", "resume", "m", "Resume", "Continue a run that stopped", True),
    Action("decide", "undo", "u", "Undo", "Put back the files that it changed", True),
    Action("decide", "mark_right", "plus", "Right", "Mark a delivered answer right", True),
    Action("decide", "mark_wrong", "minus", "Wrong", "Mark a delivered answer wrong", True),
    Action("decide", "copy", "c", "Copy", "Copy the answer"),
    Action("decide", "save", "w", "Save", "Save the answer to a file"),
    Action("decide", "follow", "f", "Follow up", "Open the run's thread in the agent loop"),
    Action("decide", "rerun", "R", "Rerun", "Do the task again as a new run"),
    Action("decide", "delete", "D", "Delete", "Remove the run, its draft and its undo"),
    Action("browse", "next_run", "j,down", "Next", "Go to the next run", True),
    Action("browse", "previous_run", "k,up", "Previous", "Go to the previous run"),
    Action("browse", "next_stop", "tab", "Claims", "Go to the next claim or event", True),
    Action("browse", "previous_stop", "shift+tab", "Back", "Go to the previous claim or event"),
    Action("browse", "open_stop", "enter", "Open", "Open the claim's source, or the event"),
    Action("browse", "toggle_timeline", "t", "Timeline", "Switch between overview and timeline"),
    Action("browse", "view_down", "space,pagedown", "Scroll down", "Scroll the run down"),
    Action("browse", "view_up", "b,pageup", "Scroll up", "Scroll the run up"),
    Action("ledger", "search", "slash", "Search", "Search requests, answers, observations", True),
    Action("ledger", "add_filter", "F", "Filter", "By status, verdict, judge, folder, date", True),
)
BY_NAME = {action.name: action for action in ACTIONS}

_KEY_NAMES = {"question_mark": "?", "plus": "+", "minus": "-", "slash": "/", "escape": "esc"}


def bindings(*scopes: Scope) -> list[BindingType]:
    return [
        Binding(
            action.keys or f"unbound_{action.name}",  # a key map can only move a binding
            action.call,
            action.label,
            show=action.in_footer,
            tooltip=action.help,
            id=action.name,
        )
        for action in ACTIONS
        if action.scope in scopes
    ]


def keys_of(name: str, keymap: Mapping[str, str]) -> list[str]:
    """An action's keys as a person writes them."""
    keys = keymap.get(name, BY_NAME[name].keys).split(",")
    return [_KEY_NAMES.get(key.strip(), key.strip()) for key in keys if key]
