"""Actions of the lab page."""

from geode_tui.actions.action import Action

ACTIONS: tuple[Action, ...] = ()
