"""Actions of the cases page."""

from geode_tui.actions.action import Action

ACTIONS: tuple[Action, ...] = ()
