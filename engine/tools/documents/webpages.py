"""A web page: its charset, and which of its text a visitor sees and came for."""

import re
from contextlib import suppress
from urllib.parse import urljoin

from selectolax.lexbor import LexborHTMLParser, SelectolaxError
from selectolax.lexbor import LexborNode as Node

from engine.base.errors import ToolError
from engine.tools.documents.charsets import decoded
from engine.tools.documents.html_text import HtmlWriter
from engine.tools.documents.parts import Document, Part, ReadRequest

MAIN_SHARE = 0.4
"""If less of a page's words than this is left without its menus, the menus are the page."""
SHORT_PAGE = 300
"""Words. Leaving out part of so short a page saves nothing."""
MUCH_HIDDEN = 50
"""Words. So much may be a closed tab or section, which is worth a mention."""
MAIN_TEXT_NOTE = "[Main text only. For menus, buttons and side notes too, set whole=true.]"
HIDDEN_TEXT_NOTE = "[Text that the page hides, such as closed tabs, is left out. See whole=true.]"

_META_CHARSET = re.compile(
    rb"""<(?:meta[^>]+charset|\?xml[^>]+encoding)\s*=\s*["']?([\w:.-]+)""", re.I
)
_HIDING = re.compile(r"(?<![\w-])(display\s*:\s*none|visibility\s*:\s*(hidden|collapse))", re.I)
_SHOWING = re.compile(r"(?<![\w-])(display\s*:(?!\s*none)|visibility\s*:\s*visible)", re.I)
_MAIN = "main, [role=main]"
_MENUS = "nav, [role=navigation], [role=banner], [role=contentinfo], [role=search]"
_AROUND_MAIN = "header, footer, aside, [role=complementary]"


def read(data: bytes, request: ReadRequest) -> Document:
    tree = LexborHTMLParser(decoded(data, request.charset or _declared_charset(data)))
    title = tree.css_first("title:not(svg *)")
    heading = [f"Title: {' '.join(title.text().split())}"] if title and title.text() else []
    _remove(tree.css(".katex-html"))  # KaTeX writes each formula twice, and this copy out of order
    hidden = _hidden_nodes(tree)
    writer = HtmlWriter(_base_url(tree, request.url), {node.mem_id for node in hidden})
    text = writer.text(tree.root)
    if not request.whole and hidden:
        _remove(hidden)
        with_hidden, text = text, writer.text(tree.root)
        if _word_count(with_hidden) - _word_count(text) > MUCH_HIDDEN + len(hidden):
            heading.append(HIDDEN_TEXT_NOTE)
    if not _word_count(text) and HIDDEN_TEXT_NOTE not in heading:
        raise ToolError("It has no text. It may need JavaScript, which this tool does not run.")
    if request.url and not request.whole and _word_count(text) > SHORT_PAGE:
        main = writer.text(_main_content(tree))
        if main != text and _word_count(main) >= _word_count(text) * MAIN_SHARE:
            heading.append(MAIN_TEXT_NOTE)
            text = main
    return Document([Part("\n".join([*heading, text]))])


def _declared_charset(data: bytes) -> str:
    declaration = _META_CHARSET.search(data[:50_000])
    label = declaration[1].decode() if declaration else ""
    return "" if label.lower().startswith("utf-16") else label  # it was just read as ASCII


def _base_url(tree: LexborHTMLParser, url: str) -> str:
    base = tree.css_first("base[href]")
    with suppress(ValueError):
        return urljoin(url, base.attributes["href"] if base else "")
    return url


def _hidden_nodes(tree: LexborHTMLParser) -> list[Node]:
    """What attributes or the page's own style sheets hide, unless any rule there might show it."""
    hidden = tree.css("[hidden]:not([hidden=until-found]), dialog:not([open])")
    shown: set[int] = set()
    for sheet in tree.css("style"):
        is_for_screens = sheet.attributes.get("media") in (None, "", "all", "screen")
        for selector, declarations, is_conditional in _rules(sheet.text()):
            if _SHOWING.search(declarations):
                shown.update(node.mem_id for node in _matching(tree, selector))
            elif is_for_screens and not is_conditional and _HIDING.search(declarations):
                hidden += _matching(tree, selector)
    styled = [(node, node.attributes["style"] or "") for node in tree.css("[style]")]
    shown.update(node.mem_id for node, style in styled if _SHOWING.search(style))
    hidden = [node for node in hidden if node.mem_id not in shown or "hidden" in node.attributes]
    hidden += [node for node, style in styled if _HIDING.search(style)]
    # A page hides all of itself only until a script has run.
    return list({n.mem_id: n for n in hidden if n.tag not in ("html", "body")}.values())


def _rules(css: str) -> list[tuple[str, str, bool]]:
    """Each rule's selector and declarations, and whether it is inside one such as `@media`."""
    rules = []
    open_blocks: list[str] = []
    for text, brace in re.findall(r"([^{}]*)([{}]|\Z)", re.sub(r"(?s)/\*.*?(\*/|\Z)", "", css)):
        if brace == "{":
            open_blocks.append(text.rpartition(";")[2].strip())
        elif open_blocks:
            rules.append((open_blocks.pop(), text, bool(open_blocks)))
    return rules


def _matching(tree: LexborHTMLParser, selector: str) -> list[Node]:
    try:
        return [] if "::" in selector else tree.css(selector)
    except SelectolaxError:
        return []


def _main_content(tree: LexborHTMLParser) -> Node | None:
    """Goes only by the landmarks that the author set, so nothing inside the content is guessed."""
    _remove(tree.css("li:has(> a[hreflang][lang])"))  # links to the page in other languages
    mains = tree.css(f":is({_MAIN}):not(:is({_MAIN}) *)")
    if len(mains) == 1:
        return mains[0]
    _remove(tree.css(f":is({_MENUS}, {_AROUND_MAIN}):not(:is({_MAIN}, article, section) *)"))
    return tree.root


def _remove(nodes: list[Node]) -> None:
    for node in nodes:
        node.decompose(recursive=False)


def _word_count(text: str) -> int:
    """Long runs count as several words, for scripts that are written without spaces."""
    return len(re.findall(r"\w{1,8}", re.sub(r"\]\(\S+\)", "", text)))
