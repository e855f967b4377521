"""Writes out parsed HTML as Markdown-like text: headings, lists, tables, links and alt text."""

import re
from collections.abc import Set
from urllib.parse import quote, urljoin

from selectolax.lexbor import LexborHTMLParser
from selectolax.lexbor import LexborNode as Node

from engine.tools.documents.markup import (
    TableCell,
    grouped,
    link,
    marked,
    numeral,
    picture,
    table_text,
)

# White space that must outlast the final tidying stands in as characters that HTML cannot hold.
_KEPT_SPACE = "\0"
_KEPT_BLANK_LINE = "\ufdd0"

_UNSEEN = {"head", "script", "style", "template", "title", "datalist", "rp", "annotation"}
_BLOCK = re.compile(
    "address|article|aside|blockquote|br|caption|center|d[lt]|details|dialog|div|fieldset|fig.*"
    "|footer|form|header|hgroup|hr|legend|li|main|nav|p|section|summary|t[dhr]"
)
_MARKS = {"del": "struck", "s": "struck", "strike": "struck", "sup": "raised"}
_LIST_STYLES = {
    **dict.fromkeys(("lower-alpha", "lower-latin", "loweralpha"), "a"),
    **dict.fromkeys(("upper-alpha", "upper-latin", "upperalpha"), "A"),
    **dict.fromkeys(("lower-roman", "lowerroman"), "i"),
    **dict.fromkeys(("upper-roman", "upperroman"), "I"),
}
_MATHEMATICS = {
    "mfrac": " {}/{} ",
    "msup": "{}^{} ",
    "msub": "{}_{} ",
    "msubsup": "{}_{}^{} ",
    "munderover": "{}_{}^{} ",
    "munder": "{}_{} ",
    "mroot": "{}^(1/{}) ",
}
_PERMALINK_SIGNS = ("¶", "#", "§", "\uf0c1", "\u200b")


def fragment_text(html: str) -> str:
    return HtmlWriter("").text(LexborHTMLParser(html).root)


class HtmlWriter:
    """Turns nodes into text. Links are made whole against `base_url`.

    `hidden` holds the ids of nodes to mark as hidden.
    """

    def __init__(self, base_url: str, hidden: Set[int] = frozenset()) -> None:
        self._base_url = base_url
        self._hidden = hidden

    def text(self, node: Node | None) -> str:
        text = _tidy(self._node(node)) if node else ""
        return text.replace(_KEPT_SPACE, " ").replace(_KEPT_BLANK_LINE, "")

    def _children(self, node: Node) -> str:
        pieces = []
        for child in node.iter(include_text=True):
            pieces.append(self._node(child))
        return "".join(pieces)

    def _node(self, node: Node) -> str:
        if node.is_text_node:
            return re.sub(r"\s+", " ", node.text_content or "").replace("\xad", "")
        tag = node.tag or ""
        if not node.is_element_node or tag in _UNSEEN:
            return ""
        text = self._structure(node, tag)
        if text is None:
            text = self._wrapped(node, tag, self._children(node))
        return self._marked_if_hidden(node, text)

    def _marked_if_hidden(self, node: Node, text: str) -> str:
        return marked(text, "hidden") if node.mem_id in self._hidden else text

    def _structure(self, node: Node, tag: str) -> str | None:
        """The text of an element that is not just its children in a row."""
        match tag:
            case "table" if _holds_data(node):
                return self._table(node)
            case "ol" | "ul" | "menu":
                return self._list(node)
            case "pre":
                return _preformatted(node)
            case "img":
                return picture(_attribute(node, "alt")) if _attribute(node, "alt").strip() else ""
            case "svg":
                words = " ".join(part.text() for part in node.css("title, text"))
                label = _attribute(node, "aria-label") or words
                return picture(label) if label.strip() else ""
            case "iframe":
                return f"\n{link('Embedded page, not read', self._target(node, 'src'))}\n"
            case "input":
                return _input(node)
            case "select":
                return f" [{' / '.join(map(_option, node.css('option')))}] "
            case _ if tag in _MATHEMATICS:
                operands = [grouped(self._node(child)) for child in node.iter()]
                return _MATHEMATICS[tag].format(*operands, "", "", "")
        return None

    def _wrapped(self, node: Node, tag: str, text: str) -> str:
        if not text.strip() and tag in ("a", "i", "span", "td", "button"):  # an icon
            text = _attribute(node, "aria-label") or _attribute(node, "title") or text
        match tag:
            case "a":
                target = self._target(node, "href")
                if text.strip() in _PERMALINK_SIGNS and _attribute(node, "href").startswith("#"):
                    return ""
                if "\n" in text and target:  # a card, whose headings and tables should stay
                    return f"\n{_tidy(text)} ({target})\n"
                return link(text, target)
            case "h1" | "h2" | "h3" | "h4" | "h5" | "h6" if text.strip():
                return f"\n{'#' * int(tag[1])} {' '.join(text.split())}\n"
            case "dd":
                return f"\n{_indented(text, _KEPT_SPACE * 2)}\n"
            case "blockquote":
                return "".join(f"\n> {line}\n" for line in _tidy(text).splitlines())
            case "button" | "label" | "mtd":
                return f" {text} "
            case "rt" | "mtr":
                return f"({text})"
            case "msqrt":
                return f"√({text})"
            case "sub":
                return f"_{text}" if text.strip() else text
        return f"\n{text}\n" if _BLOCK.fullmatch(tag) else marked(text, _MARKS.get(tag, ""))

    def _target(self, node: Node, name: str) -> str:
        target = _attribute(node, name).strip()
        if not target or target.lower().startswith(("#", "javascript:", "data:")):
            return ""
        try:
            return quote(urljoin(self._base_url, target), safe="%/:?#[]@!$&'()*+,;=")
        except ValueError:
            return ""

    def _list(self, node: Node) -> str:
        children = list(node.iter(include_text=True))
        step = -1 if "reversed" in node.attributes else 1
        first = sum(child.tag == "li" for child in children) if step < 0 else 1
        number = _integer(node, "start", first)
        style = _list_style(node)
        lines = []
        for child in children:
            text = self._node(child)
            if child.tag != "li":  # often a list put straight inside a list
                lines.append(_indented(text, _KEPT_SPACE * 2))
                continue
            number = _integer(child, "value", number)
            label = f"{numeral(number, style)}." if node.tag == "ol" else "-"
            if text.strip():
                item = _indented(text, _KEPT_SPACE * (len(label) + 1))
                lines.append(label + item[len(label) :])
            number += 0 if child.mem_id in self._hidden else step
        return "\n".join(["", *lines, ""])

    def _table(self, table: Node) -> str:
        captions = [self._children(child) for child in table.iter() if child.tag == "caption"]
        sections = [child for child in table.iter() if child.tag in ("thead", "tbody", "tfoot")]
        rows = []
        for section in sorted(sections, key=lambda section: section.tag == "tfoot"):
            section_rows = [row for row in section.iter() if row.tag == "tr"]
            for index, row in enumerate(section_rows):
                rows.append(self._cells(row, len(section_rows) - index))
        grid = table_text(rows).replace(" ", _KEPT_SPACE)
        return "\n".join(["", *captions, grid, _KEPT_BLANK_LINE if grid else "", ""])

    def _cells(self, row: Node, rows_left: int) -> list[TableCell]:
        """A span ends with its section of the table, and `rowspan=0` means as far as that."""
        cells = []
        for cell in row.iter():
            if cell.tag in ("td", "th"):
                text = self._marked_if_hidden(row, self._node(cell))
                text = text.replace(_KEPT_SPACE, " ").replace(_KEPT_BLANK_LINE, "")
                rows = min(_integer(cell, "rowspan", 1) or rows_left, rows_left)
                cells.append(TableCell(text, max(_integer(cell, "colspan", 1), 1), rows))
        return cells


def _holds_data(table: Node) -> bool:
    """Old pages and emails use tables to arrange the whole page."""
    if _attribute(table, "role") in ("presentation", "none"):
        return False
    own_cells = [cell for section in table.iter() for row in section.iter() for cell in row.iter()]
    if len(own_cells) < 2:
        return False
    has_headers = any(cell.tag == "th" for cell in own_cells)
    return has_headers or not any(cell.css_first("table, h1, h2, h3, pre") for cell in own_cells)


def _preformatted(node: Node) -> str:
    pieces: list[str] = []
    for part in node.traverse(include_text=True):
        starts_a_line = part.tag == "div" and pieces and not pieces[-1].endswith("\n")
        if part.is_text_node:
            pieces.append(part.text_content or "")
        elif part.tag == "br" or starts_a_line:
            pieces.append("\n")
    lines = "".join(pieces).expandtabs().strip("\n").split("\n")
    kept = [line.rstrip().replace(" ", _KEPT_SPACE) or _KEPT_BLANK_LINE for line in lines]
    return "\n".join(["", "```", *kept, "```", ""])


def _input(node: Node) -> str:
    kind = _attribute(node, "type").lower()
    if kind in ("checkbox", "radio"):
        return " [x] " if "checked" in node.attributes else " [ ] "
    value = _attribute(node, "value")
    return f" [{value}] " if value and kind not in ("hidden", "password") else ""


def _option(node: Node) -> str:
    return " ".join(node.text().split()) + (" (selected)" if "selected" in node.attributes else "")


def _list_style(node: Node) -> str:
    words = re.findall(r"[a-z-]+", f"{_attribute(node, 'style')} {_attribute(node, 'class')}")
    return next((_LIST_STYLES[w] for w in words if w in _LIST_STYLES), _attribute(node, "type"))


def _attribute(node: Node, name: str) -> str:
    return node.attributes.get(name) or ""


def _integer(node: Node, name: str, default: int) -> int:
    digits = re.match(r"\s*(-?\d{1,9})", _attribute(node, name))
    return int(digits[1]) if digits else default


def _tidy(text: str) -> str:
    lines = (re.sub(" +", " ", line).strip() for line in text.split("\n"))
    return "\n".join(filter(None, lines)).strip(f"\n{_KEPT_BLANK_LINE}")


def _indented(text: str, margin: str) -> str:
    return "\n".join(margin + line for line in _tidy(text).splitlines())
