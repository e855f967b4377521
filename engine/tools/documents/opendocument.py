"""OpenDocument text and presentations, written out as Word's and PowerPoint's are."""

import re
from collections.abc import Iterator

from engine.tools.documents.markup import (
    WIDEST_SPAN,
    TableCell,
    link,
    marked,
    numeral,
    one_line,
    picture,
    table_text,
)
from engine.tools.documents.packages import Element, Package, attribute
from engine.tools.documents.parts import Document, Part, ReadRequest, slide_part

_CHARACTERS = {"tab": "\t", "line-break": "\n"}
_NOT_CONTENT = re.compile("tracked-changes|forms|number|ruby-text|.*-decls|.*-source|binary-data")


def read(data: bytes, request: ReadRequest) -> Document:
    package = Package(data)
    package.require("content.xml")
    content = package.xml("content.xml")
    reader = TextReader(package, content)
    if pages := content.findall("body/presentation/page"):
        slides = [
            slide_part(reader.blocks(page), number, len(pages), is_hidden=reader.is_hidden(page))
            for number, page in enumerate(pages, 1)
        ]
        return Document(slides, page_count=len(slides))
    body = reader.blocks(content.find("body"))
    return Document([Part("\n".join([body, *reader.notes, *reader.headers_and_footers()]))])


def span_of(element: Element, name: str) -> int:
    return max(int(element.get(name, 1)), 1)


class TextReader:
    """Walks one document from start to end. `notes` gathers its footnotes and endnotes."""

    def __init__(self, package: Package, content: Element = None) -> None:
        self._package = package
        self._shared = package.xml("styles.xml")
        roots = [self._shared] if content is None else [self._shared, content]
        self._styles = {s.get("name"): s for root in roots for s in root.iter("style")}
        self._list_styles = {s.get("name"): s for root in roots for s in root.iter("list-style")}
        self._changes = {c.get("id"): c for root in roots for c in root.iter("changed-region")}
        self._counters: dict[str, list[int]] = {}
        """By the name of a list's style, the number at each depth."""
        self.notes: list[str] = []

    def headers_and_footers(self) -> list[str]:
        found = (
            (area.tag.partition("-")[0], one_line(self.blocks(area)))
            for area in self._shared.iterfind("master-styles/master-page/*")
            if area.tag.startswith(("header", "footer")) and area.get("display") != "false"
        )
        return [f"[Page {kind}: {text}]" for kind, text in dict.fromkeys(found) if text]

    def is_hidden(self, slide: Element) -> bool:
        return self._setting(slide, "drawing-page-properties", "visibility") == "hidden"

    def blocks(self, parent: Element) -> str:
        return "\n".join(filter(str.strip, map(self._block, parent))).strip("\n")

    def text(self, element: Element) -> str:
        """A paragraph, or a span inside one."""
        pieces = [_collapsed(element.text)]
        for child in element:
            pieces += [self._inline(child), _collapsed(child.tail)]
        return marked("".join(pieces), self._mark(element))

    def _block(self, element: Element) -> str:
        match element.tag:
            case "p":
                return self.text(element).strip()
            case "h":
                return self._heading(element, self._outline_label(element))
            case "list":
                return self._list(element, "", 0)
            case "table":
                return f"\n{table_text(self._rows(element))}\n"
            case "frame":
                return self._frame(element)
            case "notes" if notes := one_line(self.blocks(element)):
                return f"[Speaker's notes: {notes}]"
            case "section" if element.get("display") == "none":
                return marked(self.blocks(element), "hidden")
            case "annotation":
                return self._inline(element).strip()
        return "" if _NOT_CONTENT.fullmatch(element.tag) else self.blocks(element)

    def _inline(self, element: Element) -> str:
        match element.tag:
            case "s":
                return " " * min(span_of(element, "c"), WIDEST_SPAN)
            case "a":
                target = element.get("href", "")
                return link(self.text(element), "" if target.startswith("#") else target)
            case "note":
                label = f"[^{element.findtext('note-citation')}]"
                self.notes.append(f"{label}: {one_line(self.blocks(element.find('note-body')))}")
                return label
            case "annotation":
                author = element.findtext("creator")
                words = " ".join(map(self.text, element.iter("p")))
                return f" [comment by {author}: {words}]" if author else f" [comment: {words}]"
            case "change" | "change-start" | "change-end":
                return self._change(element)
            case "hidden-text" if element.get("is-hidden") == "true":
                return marked(element.get("string-value", ""), "hidden")
            case "frame" | "custom-shape" | "g":
                return self._block(element)
        if _NOT_CONTENT.fullmatch(element.tag):
            return ""
        return _CHARACTERS.get(element.tag) or self.text(element)

    def _change(self, element: Element) -> str:
        region = self._changes.get(element.get("change-id"))
        if region is None or region.find("format-change") is not None:
            return ""
        if element.tag == "change":
            removed = " ".join(map(self.text, region.xpath("deletion//*[self::p or self::h]")))
            return marked(removed, "deleted")
        if element.tag == "change-end":
            return "]"
        return "[inserted: " if region.find("insertion") is not None else "[deleted: "

    def _setting(self, element: Element, group: str, name: str) -> str:
        style_name, seen = element.get("style-name"), set()
        while style_name in self._styles and style_name not in seen:
            seen.add(style_name)
            if value := attribute(self._styles[style_name], group, name):
                return value
            style_name = self._styles[style_name].get("parent-style-name")
        return ""

    def _mark(self, element: Element) -> str:
        if self._setting(element, "text-properties", "display") == "none":
            return "hidden"
        if self._setting(element, "text-properties", "text-line-through-style") not in ("", "none"):
            return "struck"
        position = self._setting(element, "text-properties", "text-position")
        return "raised" if re.match("super|[1-9]", position) else ""

    def _frame(self, frame: Element) -> str:
        source = attribute(frame, "object", "href")
        if source:
            embedded = self._package.xml(f"{source.removeprefix('./').rstrip('/')}/content.xml")
            if formula := embedded.findtext(".//annotation"):
                return str(formula)
            tables = (table_text(self._rows(table)) for table in embedded.iter("table"))
            return "\n".join(["\n[Chart or embedded object]", *tables, ""])
        text = self.blocks(frame)
        if not text and frame.find("image") is not None:
            return picture(frame.findtext("desc") or frame.findtext("title"))
        if text and frame.get("class") == "title":
            return f"# {one_line(text)}"
        return f"\n{text}\n" if frame.getparent().tag in ("p", "span") else text

    def _rows(self, parent: Element) -> Iterator[list[TableCell]]:
        for element in parent:
            if element.tag != "table-row":
                yield from self._rows(element)
                continue
            cells = []
            for cell in element.iterfind("table-cell"):
                spans = (span_of(cell, f"number-{side}-spanned") for side in ("columns", "rows"))
                repeats = min(span_of(cell, "number-columns-repeated"), WIDEST_SPAN)
                cells += [TableCell(self.blocks(cell), *spans)] * repeats
            yield from [cells] * min(span_of(element, "number-rows-repeated"), WIDEST_SPAN)

    def _heading(self, heading: Element, label: str) -> str:
        text = self.text(heading).strip()
        level = min(span_of(heading, "outline-level"), 6)
        return " ".join(filter(None, ["#" * level, label, text])) if text else ""

    def _outline_label(self, heading: Element) -> str:
        outline = self._shared.find("styles/outline-style")
        if outline is None or heading.get("is-list-header") == "true":
            return ""
        depth = min(span_of(heading, "outline-level"), 10) - 1
        return self._next_label(outline, depth, heading.get("start-value"))

    def _list(self, element: Element, outer_style: str, depth: int) -> str:
        style_name = outer_style or element.get("style-name", "")
        goes_on = element.get("continue-numbering") == "true" or element.get("continue-list")
        if depth == 0 and not goes_on:
            self._counters.pop(style_name, None)
        lines = []
        for item in element:
            for child in item:
                if child.tag == "list":
                    lines.append(self._list(child, style_name, depth + 1))
                    continue
                label = ""
                if item.tag == "list-item" and child is next(item.iterchildren("p", "h"), None):
                    style = self._list_styles.get(style_name)
                    label = self._next_label(style, depth, item.get("start-value"))
                if child.tag == "h":
                    lines.append(self._heading(child, label))
                elif text := self._block(child):
                    lines.append(f"{'  ' * depth}{label or ' '} {text}")
        return "\n".join(filter(None, lines))

    def _next_label(self, style: Element, depth: int, start: str | None) -> str:
        if style is None:
            return "-"
        levels = {span_of(entry, "level") - 1: entry for entry in style}
        if not levels.keys() >= set(range(depth + 1)):
            return "-"
        level = levels[depth]
        counters = self._counters.setdefault(style.get("name", ""), [])
        del counters[depth + 1 :]
        if len(counters) > depth:
            counters[depth] += 1
        while len(counters) <= depth:
            counters.append(int(levels[len(counters)].get("start-value", 1)))
        if start:
            counters[depth] = int(start)
        if not level.get("num-format"):
            return "-" if level.tag.endswith(("bullet", "image")) else ""
        shown = range(max(depth + 1 - span_of(level, "display-levels"), 0), depth + 1)
        numbers = (numeral(counters[n], levels[n].get("num-format", "1")) for n in shown)
        return f"{level.get('num-prefix', '')}{'.'.join(numbers)}{level.get('num-suffix', '')}"


def _collapsed(text: str | None) -> str:
    return re.sub(r"[ \t\r\n]+", " ", text or "")
