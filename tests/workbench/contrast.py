"""Measures the contrast of what is really drawn, as WCAG 2 defines it."""

from textual.geometry import Region

from geode_tui.workbench.themes import BUNDLED

LEAST_CONTRAST = 4.5
THEMES = sorted(path.stem for path in BUNDLED.glob("*.toml"))


def contrast(style):
    darker, lighter = sorted(_luminance(colour) for colour in (style.color, style.bgcolor))
    return (lighter + 0.05) / (darker + 0.05)


def _luminance(colour):
    red, green, blue = (
        part / 12.92 if part <= 0.04045 else ((part + 0.055) / 1.055) ** 2.4
        for part in colour.get_truecolor().normalized
    )
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue


def hard_to_read(app):
    """A line for each piece of text on the screen with too little contrast.

    Rules and bars are not text, and neither is the page that a dialog has dimmed.
    """
    region = Region(0, 0, *app.size)
    if len(app.screen_stack) > 1:
        region = Region.from_union([child.region for child in app.screen.children if child.display])
    lines = app.screen._compositor.render_strips()[region.y : region.bottom]
    return {
        f"{app.theme}: {text.strip()!r} is {style.color.name} on {style.bgcolor.name}, "
        f"{contrast(style):.2f} to 1"
        for line in lines
        for text, style, _ in line.crop(region.x, region.right)
        if any(map(str.isalnum, text)) and contrast(style) < LEAST_CONTRAST
    }


async def assert_readable(pilot):
    """Check the screen as it stands in every bundled theme, and leave it in its own."""
    app, own = pilot.app, pilot.app.theme
    faults = set()
    for theme in sorted(THEMES, key=lambda name: name == own):
        app.theme = theme
        await pilot.pause()
        faults |= hard_to_read(app)
    assert not faults, "\n".join(sorted(faults))
