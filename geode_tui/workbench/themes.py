"""Loads theme files: ours, then the user's, which may replace them."""

import re
import tomllib
from pathlib import Path

from textual.color import Color, ColorParseError
from textual.css.constants import VALID_STYLE_FLAGS
from textual.theme import Theme

DEFAULT_THEME = "geode-dark"
VARIABLE_DEFAULTS = {"quiet": "#8f8ba3", "rule": "#57536b"}

# Textual's own choices for these are too faint, so each takes another of the theme's colours.
_READABLE_DEFAULTS = {
    "text-muted": "quiet",
    "text-disabled": "quiet",
    "foreground-muted": "quiet",
    "block-cursor-background": "panel",
    "block-cursor-foreground": "foreground",
    "block-cursor-blurred-background": "panel",
    "screen-selection-background": "accent",
    "screen-selection-foreground": "background",
    "input-selection-background": "accent",
    "input-selection-foreground": "background",
}

# A wheel carries the checkout's `themes/` under a name that cannot clash in site-packages.
_ROOT = Path(__file__).parents[2]
BUNDLED = _ROOT / ("themes" if (_ROOT / "pyproject.toml").exists() else "geode_tui_themes")


def load_themes(user_folder: Path) -> tuple[list[Theme], list[str]]:
    """The themes, and a sentence for each file that could not be used."""
    themes, problems = [], []
    for path in [*sorted(BUNDLED.glob("*.toml")), *sorted(user_folder.glob("*.toml"))]:
        try:
            themes.append(_read(path))
        except (OSError, ValueError, TypeError, AttributeError, ColorParseError) as error:
            problems.append(f"The theme {path} was skipped: {error}")
    return themes, problems


def _read(path: Path) -> Theme:
    theme = Theme(path.stem, **tomllib.loads(path.read_text(encoding="utf-8-sig")))
    colours = theme.to_color_system().generate()
    background, text = Color.parse(colours["background"]), Color.parse(colours["foreground"])
    for name, strength in (("quiet", 0.72), ("rule", 0.3)):
        theme.variables.setdefault(name, background.blend(text, strength).hex)
    for name, source in _READABLE_DEFAULTS.items():
        theme.variables.setdefault(name, {**colours, **theme.variables}[source])
    for name, value in theme.variables.items():  # a bad one would stop the stylesheet from loading
        if name.endswith("text-style"):
            if not set(value.split()) <= VALID_STYLE_FLAGS:
                raise ValueError(f"{value!r} is not a text style")
        elif (colour := re.sub(r" \d+%$", "", value)) != "auto":
            Color.parse(colour)
    return theme
