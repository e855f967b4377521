"""Actions of the schedules page."""

from geode_tui.actions.action import Action

ACTIONS: tuple[Action, ...] = ()
