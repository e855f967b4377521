"""Word's .docx: its text with clause numbers, tables, notes, comments and tracked changes."""

from collections.abc import Iterator
from dataclasses import replace

from engine.tools.documents.drawings import equation_text, graphic_text
from engine.tools.documents.markup import (
    TableCell,
    joined_runs,
    link,
    one_line,
    picture,
    table_text,
)
from engine.tools.documents.packages import Element, Package, attribute, is_true
from engine.tools.documents.parts import Document, Part, ReadRequest
from engine.tools.documents.word_numbering import Numbering

_CHANGES = {"ins": "inserted", "moveTo": "inserted", "del": "deleted", "moveFrom": "deleted"}
_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_NOT_CONTENT = ("pPr", "rPr", "sdtPr", "Fallback", "rt")
_SYMBOLS = {
    "Wingdings": {0xFC: "✓", 0xFB: "✗", 0xFE: "☑", 0xFD: "☒", 0x78: "☒", 0xA8: "☐", 0x6F: "☐"},
    "Wingdings 2": {0x50: "✓", 0x4F: "✗", 0x52: "☑", 0x54: "☒", 0xA3: "☐"},
    "Symbol": {0x2D: "−", 0x6D: "µ", 0xA3: "≤", 0xB3: "≥", 0xB0: "°", 0xB1: "±", 0xB4: "×"},
}
_BODY_LEVEL = 9
"""The outline level of text that is no heading."""


def read(data: bytes, request: ReadRequest) -> Document:
    return Document([Part(_Reader(Package(data)).text())])


class _Reader:
    """Walks one document from start to end."""

    def __init__(self, package: Package) -> None:
        self._package = package
        self._main = package.main_member("word/document.xml")
        self._links = package.relationships(self._main)
        self._numbering = Numbering(package.related_xml(self._main, "numbering"))
        styles = package.related_xml(self._main, "styles")
        self._styles = {style.get("styleId"): style for style in styles.iterfind("style")}
        self._comments = {c.get("id"): c for c in package.related_xml(self._main, "comments")}
        self._note_labels: dict[tuple[str, str], str] = {}

    def text(self) -> str:
        lines = [self._blocks(self._package.xml(self._main))]
        for kind in ("footnote", "endnote"):
            for root in self._members(f"{kind}s"):
                for note in root:
                    if label := self._note_labels.get((kind, note.get("id"))):
                        lines.append(f"{label}: {one_line(self._blocks(note))}")
        for kind in ("header", "footer"):
            texts = dict.fromkeys(one_line(self._blocks(root)) for root in self._members(kind))
            lines += [f"[Page {kind}: {text}]" for text in texts if text]
        return "\n".join(filter(None, lines))

    def _members(self, kind: str) -> Iterator[Element]:
        """Each has links of its own, which are in force while it is read."""
        for member in self._package.related(self._main, kind):
            self._links = self._package.relationships(member)
            yield self._package.xml(member)

    def _blocks(self, parent: Element) -> str:
        blocks = []
        for element in _outermost(parent, "p", "tbl", "altChunk"):
            if element.tag == "p":
                blocks.append(self._paragraph(element))
            elif element.tag == "tbl":
                blocks.append(f"\n{self._table(element)}\n")
            else:
                blocks.append("[An embedded document, not read. Saving in Word merges it in.]")
        return "\n".join(filter(str.strip, blocks)).strip("\n")

    def _paragraph(self, paragraph: Element) -> str:
        styles = self._style_chain(attribute(paragraph, "pPr/pStyle"))
        label, depth = self._label(paragraph, styles)
        text = joined_runs(self._runs(paragraph, styles)).strip()
        if not text:
            return ""
        line = f"{label} {text}" if label else text
        if level := _heading_level(paragraph, styles):
            return f"{'#' * level} {line}"
        return "  " * depth + line

    def _style_chain(self, name: str | None) -> list[Element]:
        """A style, and then those that it is based on."""
        chain: list[Element] = []
        while name in self._styles and self._styles[name] not in chain:
            chain.append(self._styles[name])
            name = attribute(chain[-1], "basedOn")
        return chain

    def _label(self, paragraph: Element, styles: list[Element]) -> tuple[str, int]:
        list_id = _inherited([paragraph, *styles], "pPr/numPr/numId")
        if not list_id or paragraph.find("pPr/rPr/del") is not None:
            return "", 0
        if stated := _inherited([paragraph, *styles], "pPr/numPr/ilvl"):
            depth = min(int(stated), _BODY_LEVEL)
        else:
            depth = self._numbering.level_of_style(
                list_id, attribute(paragraph, "pPr/pStyle") or ""
            )
        return self._numbering.next_label(list_id, depth), depth

    def _runs(
        self, parent: Element, styles: list[Element], change: str = ""
    ) -> Iterator[tuple[str, str]]:
        """Each piece of text with its mark."""
        for element in parent:
            if element.tag == "r":
                yield self._run_text(element), change or self._mark(element, styles)
            elif element.tag == "oMath":
                yield equation_text(element), change
            elif element.tag == "hyperlink" and element.get("link-id") in self._links:
                words = joined_runs(self._runs(element, styles))
                yield link(words, self._links[element.get("link-id")].target), change
            elif element.tag not in _NOT_CONTENT:
                yield from self._runs(element, styles, _CHANGES.get(element.tag, change))

    def _mark(self, run: Element, paragraph_styles: list[Element]) -> str:
        if run.find("t") is None:
            return ""
        sources = [run, *self._style_chain(attribute(run, "rPr/rStyle")), *paragraph_styles]
        if _is_on(sources, "rPr/vanish"):
            return "hidden"
        if _is_on(sources, "rPr/strike") or _is_on(sources, "rPr/dstrike"):
            return "struck"
        return "raised" if _inherited(sources, "rPr/vertAlign") == "superscript" else ""

    def _run_text(self, run: Element) -> str:
        return "".join(map(self._content, run))

    def _content(self, element: Element) -> str:
        match element.tag:
            case "t" | "delText":
                return str(element.text or "")
            case "sym":
                symbols = _SYMBOLS.get(element.get("font"), {})
                return symbols.get(int(element.get("char", "0"), 16) & 0xFF, "[symbol]")
            case "footnoteReference" | "endnoteReference":
                return self._note_label(element.tag.removesuffix("Reference"), element.get("id"))
            case "commentReference" if element.get("id") in self._comments:
                comment = self._comments.pop(element.get("id"))
                return f" [comment by {comment.get('author')}: {one_line(self._blocks(comment))}]"
            case "checkBox":
                state = "checked" if element.find("checked") is not None else "default"
                return "☒" if _is_on([element], state) else "☐"
            case "ddList":
                entries = [entry.get("val") for entry in element.iterfind("listEntry")]
                return str(entries[int(attribute(element, "result") or 0)]) if entries else ""
            case "drawing" | "pict" | "object":
                return self._drawing(element)
            case tag if tag in _NOT_CONTENT:
                return ""
        return _CHARACTERS.get(element.tag) or self._run_text(element)

    def _note_label(self, kind: str, note_id: str) -> str:
        number = 1 + sum(earlier == kind for earlier, _ in self._note_labels)
        label = f"[^{number}]" if kind == "footnote" else f"[^end {number}]"
        return self._note_labels.setdefault((kind, note_id), label)

    def _drawing(self, drawing: Element) -> str:
        boxes = [self._blocks(box) for box in _outermost(drawing, "txbxContent")]
        if any(boxes):
            return "".join(f"\n[Text box: {text}]\n" for text in boxes if text)
        if graphic := graphic_text(drawing, self._package, self._links):
            return f"\n{graphic}\n"
        description = attribute(drawing, ".//docPr", "descr")
        is_picture = next(drawing.iter("blip", "imagedata"), None) is not None
        return picture(description) if description or is_picture else ""

    def _table(self, table: Element) -> str:
        rows: list[list[TableCell]] = []
        origins: dict[int, tuple[list[TableCell], int]] = {}  # by column: a row and a place in it
        for row in _outermost(table, "tr"):
            column = int(attribute(row, "trPr/gridBefore") or 0)
            cells = [TableCell("", column)] if column else []
            for cell in _outermost(row, "tc"):
                width = int(attribute(cell, "tcPr/gridSpan") or 1)
                merge = cell.find("tcPr/vMerge")
                if merge is not None and merge.get("val") != "restart" and column in origins:
                    above, place = origins[column]
                    above[place] = replace(above[place], rows=above[place].rows + 1)
                else:
                    origins[column] = cells, len(cells)
                    cells.append(TableCell(self._blocks(cell), width))
                column += width
            rows.append(cells)
        return table_text(rows)


def _outermost(parent: Element, *tags: str) -> Iterator[Element]:
    """Looks through wrappers, such as a content control's."""
    for element in parent:
        if element.tag in tags:
            yield element
        elif element.tag not in _NOT_CONTENT:
            yield from _outermost(element, *tags)


def _inherited(sources: list[Element], path: str) -> str | None:
    """The setting of the first source that has one. A switch with no value is on."""
    for source in sources:
        setting = source.find(path)
        if setting is not None:
            return str(setting.get("val", "on"))
    return None


def _is_on(sources: list[Element], path: str) -> bool:
    return is_true(_inherited(sources, path))


def _heading_level(paragraph: Element, styles: list[Element]) -> int:
    """0 for other text. Built-in styles have English names in every language."""
    outline = _inherited([paragraph, *styles], "pPr/outlineLvl")
    if outline:
        return int(outline) + 1 if int(outline) < _BODY_LEVEL else 0
    name = (_inherited(styles, "name") or "").lower()
    if name.startswith("heading ") and name[-1].isdigit():
        return int(name[-1])
    return 1 if name == "title" else 0
