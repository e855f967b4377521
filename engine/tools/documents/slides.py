"""PowerPoint's .pptx: each slide's text, tables, charts, speaker's notes and comments."""

import re
from collections.abc import Iterator

from engine.tools.documents.drawings import drawn_text, equation_text, graphic_text
from engine.tools.documents.markup import (
    TableCell,
    joined_runs,
    link,
    marked,
    numeral,
    one_line,
    picture,
    table_text,
)
from engine.tools.documents.packages import Element, Package, attribute, is_true
from engine.tools.documents.parts import Document, ReadRequest, slide_part

_NUMBER_STYLES = {"alphaLc": "a", "alphaUc": "A", "romanLc": "i", "romanUc": "I"}


def read(data: bytes, request: ReadRequest) -> Document:
    package = Package(data)
    main = package.main_member("ppt/presentation.xml")
    links = package.relationships(main)
    entries = package.xml(main).findall("sldIdLst/sldId")
    parts = []
    for number, entry in enumerate(entries, 1):
        slide = _Slide(package, links[entry.get("link-id")].target)
        parts.append(slide_part(slide.text(), number, len(entries), is_hidden=slide.is_hidden))
    return Document(parts, page_count=len(parts))


class _Slide:
    """One slide, with the members that it links to."""

    def __init__(self, package: Package, member: str) -> None:
        package.require(member)
        self._package, self._member = package, member
        self._links = package.relationships(member)
        self._root = package.xml(member)
        self.is_hidden = not is_true(self._root.get("show", "1"))

    def text(self) -> str:
        blocks = list(self._shapes(self._root.find("cSld/spTree")))
        for shape in self._package.related_xml(self._member, "notesSlide").iter("sp"):
            if _role(shape) == "body" and (notes := one_line(self._body(shape))):
                blocks.append(f"[Speaker's notes: {notes}]")
        for comment in self._package.related_xml(self._member, "comments").iter("cm"):
            blocks.append(f"[comment: {comment.findtext('text') or drawn_text(comment)}]")
        return "\n".join(filter(str.strip, blocks))

    def _shapes(self, group: Element) -> Iterator[str]:
        for shape in sorted(group, key=_reading_order):
            is_hidden = is_true(attribute(shape, "*/cNvPr", "hidden"))
            yield marked(self._shape(shape), "hidden" if is_hidden else "")

    def _shape(self, shape: Element) -> str:
        if shape.tag in ("grpSp", "AlternateContent", "Choice"):
            return "\n".join(filter(str.strip, self._shapes(shape)))
        if shape.tag == "pic":
            return picture(attribute(shape, "*/cNvPr", "descr"))
        if shape.tag == "graphicFrame":
            table = shape.find(".//tbl")
            if table is not None:
                return table_text(map(self._cells, table.iterfind("tr")))
            return graphic_text(shape, self._package, self._links) or "[Embedded object, not read]"
        if shape.tag != "sp" or _role(shape) == "sldNum":
            return ""
        text = self._body(shape)
        return f"# {one_line(text)}" if text and _is_title(shape) else text

    def _cells(self, row: Element) -> list[TableCell]:
        return [
            TableCell(self._body(cell), int(cell.get("gridSpan", 1)), int(cell.get("rowSpan", 1)))
            for cell in row.iterfind("tc")
            if not is_true(cell.get("hMerge")) and not is_true(cell.get("vMerge"))
        ]

    def _body(self, shape: Element) -> str:
        lines = []
        counters: dict[int, int] = {}
        for paragraph in shape.iterfind("txBody/p"):
            text = joined_runs(map(self._run, paragraph)).strip()
            if text:
                depth = int(attribute(paragraph, "pPr", "lvl") or 0)
                lines.append("  " * depth + _label(paragraph, depth, counters) + text)
        return "\n".join(lines)

    def _run(self, run: Element) -> tuple[str, str]:
        if run.tag == "br":
            return "\n", ""
        text = equation_text(run)  # which is the plain text of anything else
        if target := self._links.get(attribute(run, "rPr/hlinkClick", "link-id") or ""):
            text = link(text, target.target if target.kind == "hyperlink" else "")
        if attribute(run, "rPr", "strike") in ("sngStrike", "dblStrike"):
            return text, "struck"
        is_raised = re.match("[1-9]", attribute(run, "rPr", "baseline") or "")
        return text, "raised" if is_raised else ""


def _role(shape: Element) -> str | None:
    return attribute(shape, "*/nvPr/ph", "type")


def _is_title(shape: Element) -> bool:
    return _role(shape) in ("title", "ctrTitle")


def _reading_order(shape: Element) -> bool:
    """The title, and then the author's order, which is the one that a screen reader follows."""
    return not _is_title(shape)


def _label(paragraph: Element, depth: int, counters: dict[int, int]) -> str:
    """A paragraph's bullet or number. It keeps `counters`, which are by depth, up to date."""
    rule = paragraph.find("pPr/buAutoNum")
    for ended in [
        other for other in counters if other > depth or (other == depth and rule is None)
    ]:
        del counters[ended]
    if rule is None:
        return "- " if paragraph.find("pPr/buChar") is not None else ""
    counters[depth] = counters.get(depth, int(rule.get("startAt", 1)) - 1) + 1
    return f"{numeral(counters[depth], _NUMBER_STYLES.get(rule.get('type', '')[:7], '1'))}. "
