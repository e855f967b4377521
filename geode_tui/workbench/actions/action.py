"""What an action is."""

from dataclasses import dataclass

from geode_tui.workbench.panes import PAGES

_DECIDING = ("decide", "card")


@dataclass(frozen=True)
class Action:
    """Something that a key, the palette or a `/` command does."""

    scope: str
    """Where its keys work: a key of `SCOPE_TITLES`."""
    name: str
    """Also its name under `[keys]` in config.toml."""
    keys: str
    label: str
    help: str
    in_footer: bool = False

    @property
    def call(self) -> str:
        if self.name.removeprefix("show_") in PAGES:
            return f"show('{self.name.removeprefix('show_')}')"
        if self.name in ("leave_out", "comment", "edit_file", "open_file", "reveal"):
            return f"ask('{self.name}')"
        return f"decide('{self.name}')" if self.scope in _DECIDING else self.name

    @property
    def command(self) -> str:
        """What runs it from the task box."""
        return "/" + "-".join(self.label.lower().split())
