"""Actions of the settings page."""

from geode_tui.workbench.actions.action import Action

SCOPES = {"settings": "In the settings"}

ACTIONS = (
    Action("settings", "change_setting", "enter,space", "Change", "Change the setting", True),
    Action("settings", "reset_setting", "d", "Default", "Return it to its default", True),
    Action("settings", "edit_config", "e", "Edit file", "Open config.toml in $EDITOR", True),
    Action("settings", "next_setting", "j,down", "Next", "Go to the next setting"),
    Action("settings", "previous_setting", "k,up", "Previous", "Go to the previous setting"),
    Action("settings", "settings_down", "pagedown", "Page down", "Go a page down"),
    Action("settings", "settings_up", "pageup", "Page up", "Go a page up"),
)
