"""Actions of the lab page."""

from geode_tui.workbench.actions.action import Action

SCOPES = {"lab": "In the lab"}

ACTIONS: tuple[Action, ...] = (
    Action("lab", "lab_reviews", "r", "Reviews", "Measure the judges against your reviews", True),
    Action("lab", "lab_compare", "c", "Compare", "Replay past runs to the other judge", True),
    Action("lab", "lab_label", "l", "Label", "Mark the answers on which judges disagree", True),
    Action("lab", "lab_spot_check", "s", "Spot check", "Mark delivered answers at random", True),
    Action("lab", "lab_panel", "p", "Panel", "Put a panel to the LLM judge and Jev", True),
    Action("lab", "lab_open", "o", "Open", "Report on a file of recorded answers", True),
    Action("lab", "lab_fit", "f", "Fit", "Fit the cascade's threshold to these answers", True),
    Action("lab", "lab_save", "w", "Save", "Save the report as an HTML page", True),
    Action("lab", "lab_down", "space", "Page down", "Scroll the report down"),
    Action("lab", "lab_up", "b", "Page up", "Scroll the report up"),
)
