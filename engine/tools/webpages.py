"""HTML as text, with its links and tables."""

import re
from contextlib import suppress
from typing import Any
from urllib.parse import quote, urljoin

from engine.base.errors import ToolError

ARTICLE_SHARE = 0.6
"""An extract with less of the page's words than this is not an article, and would lose the page."""
SHORT_PAGE = 300
"""Words. Leaving out part of so short a page saves nothing."""
MAIN_TEXT_NOTE = "[Main text only. For menus, buttons and side notes too, set whole=true.]"

_UNSEEN = ("script", "style", "svg", "template", "title")
_BLOCKS = re.compile(
    "article|aside|blockquote|br|caption|d[dlt]|details|div|fig.*|footer|form|h[1-6r]|header|li"
    "|main|nav|[ou]l|option|p|pre|section|summary|table|tr"
)
_LINK = re.compile(r"\[[^][]*\]\(\S+\)")
_MARKS = {"del": ("~~", "~~"), "s": ("~~", "~~"), "sup": ("^", ""), "li": ("- ", "")}


def html_text(data: bytes, url: str, *, whole: bool = False) -> str:
    import trafilatura
    from lxml import html  # type: ignore[import-untyped]
    from trafilatura.utils import decode_file

    # Without `huge_tree`, all that follows 255 unclosed tags is silently lost.
    parser = html.HTMLParser(encoding="utf-8", huge_tree=True)
    # Browsers show what follows the closing tags, and the parser would not.
    source = re.sub("(?i)</(body|html)>", "", decode_file(data).removeprefix("\ufeff"))
    tree = html.document_fromstring(f"<html>{source}".encode(), parser)
    title = " ".join((tree.findtext(".//title") or "").split())
    _make_links_whole(tree, url)
    everything = re.sub(r" *\n\s*", "\n", re.sub(" +", " ", _render(tree))).strip()
    everything = everything.replace("\0", " ")
    if not (words := _word_count(everything)):
        raise ToolError("It has no text. It may need JavaScript, which this tool does not run.")
    if not whole and words > SHORT_PAGE:
        article = trafilatura.extract(
            tree, url=url, output_format="markdown", include_links=True, favor_recall=True
        )
        if article and _is_fair(article, everything):
            everything = f"{MAIN_TEXT_NOTE}\n{article}"
    return f"Title: {title}\n{everything}" if title else everything


def _is_fair(article: str, everything: str) -> bool:
    """Whether an extract has most of the page, and has not turned its links into plain words."""
    plain, all_plain = (_word_count(_LINK.sub("", text)) for text in (article, everything))
    return plain <= all_plain and _word_count(article) >= _word_count(everything) * ARTICLE_SHARE


def _make_links_whole(tree: Any, url: str) -> None:
    with suppress(ValueError):
        url = urljoin(url, tree.xpath("string(//base/@href)"))
    for link in tree.iterfind(".//a[@href]"):
        target = link.attrib.pop("href").strip()
        with suppress(ValueError):
            if not target.startswith(("#", "javascript:", "data:")):
                link.set("href", quote(urljoin(url, target), safe="%/:?#[]@!$&'()*+,;="))


def _render(element: Any, verbatim: bool = False) -> str:
    """All that a browser would show. Spaces that must be kept are NULs, which HTML cannot hold."""
    tag = element.tag
    if not isinstance(tag, str) or tag in _UNSEEN:
        return ""
    verbatim = verbatim or tag == "pre"
    pieces = [_spaced(element.text, verbatim)]
    for child in element:
        pieces += [_render(child, verbatim), _spaced(child.tail, verbatim)]
    text = "".join(pieces)
    if tag == "img":
        text = _spaced(element.get("alt"), verbatim)
    elif tag == "a" and element.get("href"):
        text = f"[{' '.join(text.split())}]({element.get('href')})"
    elif tag in ("td", "th") and element.find(".//table") is None:
        text = f" {' '.join(text.split())} |"
    elif tag in ("button", "label"):
        text = f" {text} "
    elif tag in _MARKS and text.strip():
        text = text.strip().join(_MARKS[tag])
    elif tag == "tr" and element.find(".//table") is None:  # one that holds a table is layout
        text = f"|{text}"
    return f"\n{text}\n" if _BLOCKS.fullmatch(tag) else text


def _spaced(text: str | None, verbatim: bool) -> str:
    return re.sub("[ \t]", "\0", text or "") if verbatim else re.sub(r"\s+", " ", text or "")


def _word_count(text: str) -> int:
    """Long runs count as several words, for scripts that are written without spaces."""
    return len(re.findall(r"\w{1,8}", re.sub(r"\]\(\S+\)", "", text)))
