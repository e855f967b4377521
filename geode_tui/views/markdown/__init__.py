"""Shows Markdown as rows, and hides nothing but its signs.

A browser drops HTML, comments and the targets of links, but a reviewer must see all that will be
delivered. So the parser only says where things are. Each line of the source becomes one row, with
roles laid over it, and a highlight that is given by its offsets in the source stays in place.
"""

from geode_tui.views.markdown.renderer import MarkdownRenderer, MarkdownStream

__all__ = ["MarkdownRenderer", "MarkdownStream"]
