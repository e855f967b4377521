"""A PDF's pages: their text as it is laid out, what people added to them, and scans as images."""

import base64
import ctypes
import io
import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache
from typing import Any

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from engine.base.errors import ToolError
from engine.base.text import shorten
from engine.tools.documents.page_layout import Span, laid_out, rows_of
from engine.tools.documents.parts import Document, Part, ReadRequest, chosen_pages

MOST_PICTURES = 4
PICTURE_SIDE = 1600
"""Pixels. Providers scale a larger image down."""
LITTLE_TEXT = 200
"""Characters. A scan may carry this much real text, such as a stamp or a page number."""
MOST_SIDEWAYS_LABELS = 60
ANSWER_HEIGHT = 10
"""Points: ordinary type, in the middle of a form's field."""
NO_TEXT_NOTE = "[No text layer: a scan or a picture, which takes vision or OCR to read.]"

Box = tuple[float, float, float, float]
"""Left, bottom, right and top, in the page's own coordinates."""

_SPACES = (*b" \t\r\n", 0xA0)
_LINE_END_HYPHEN = 2  # the code that PDFium gives it
_MARKED_TEXT = {
    raw.FPDF_ANNOT_HIGHLIGHT: "Highlighted",
    raw.FPDF_ANNOT_STRIKEOUT: "Struck out",
    raw.FPDF_ANNOT_UNDERLINE: "Underlined",
    raw.FPDF_ANNOT_SQUIGGLY: "Underlined",
}
_ADDITIONS = {
    raw.FPDF_ANNOT_FREETEXT: "Typed on the page",
    raw.FPDF_ANNOT_STAMP: "Stamp",
    raw.FPDF_ANNOT_INK: "Drawn by hand",
    raw.FPDF_ANNOT_FILEATTACHMENT: "Attached file",
}
_NOT_NOTES = (raw.FPDF_ANNOT_LINK, raw.FPDF_ANNOT_POPUP, raw.FPDF_ANNOT_WIDGET)
_TICK_BOXES = (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON)


def read(data: bytes, request: ReadRequest) -> Document:
    pdf = _opened(data)
    numbers = chosen_pages(request.pages, len(pdf))
    parts: list[Part] = []
    characters = pictures = 0
    for number in numbers:
        page = pdf[number - 1]
        text, needs_picture = _page_text(page, is_alone=len(numbers) == 1)
        picture = _picture(page) if needs_picture and request.pictures else ""
        page.close()
        heading = f"[Page {number} of {len(pdf)}{', attached as an image' if picture else ''}]"
        part = Part(f"{heading}\n{text}", f"page {number}", number, picture=picture)
        parts.append(replace(part, is_unread=NO_TEXT_NOTE in text))
        characters += len(text)
        pictures += bool(picture)
        if request.enough and (characters > request.enough or pictures == MOST_PICTURES):
            break
    return Document(parts, _what_is_not_read(pdf), len(pdf))


def _opened(data: bytes) -> Any:
    try:
        pdf = pdfium.PdfDocument(data)
    except pdfium.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise ToolError("The PDF is encrypted. Ask for a copy with no password.") from None
        raise
    pdf.init_forms()
    return pdf


def _what_is_not_read(pdf: Any) -> str:
    notes = []
    if pdf.get_formtype() == raw.FORMTYPE_XFA_FULL:
        notes.append("[An XFA form, whose content is not read. Ask for a copy printed to PDF.]")
    if names := [pdf.get_attachment(n).get_name() for n in range(pdf.count_attachments())]:
        notes.append(f"[Attached files, not read: {shorten(', '.join(names), 300)}]")
    return "\n".join(notes)


def _page_text(page: Any, *, is_alone: bool) -> tuple[str, bool]:
    """The page as text, and whether only an image can show what it holds."""
    text_page = page.get_textpage()
    directions = _glyphs_by_direction(text_page, page.get_bbox())
    main = max(directions, key=lambda angle: len(directions[angle]), default=0)
    notes: list[str] = []
    for annotation in _annotations(page):
        if raw.FPDFAnnot_GetSubtype(annotation) not in _NOT_NOTES:
            notes += _note(annotation, page, text_page)
        elif page.formenv and (answer := _form_answer(page.formenv, annotation)):
            name = _string(raw.FPDFAnnot_GetFormFieldName, page.formenv, annotation)
            notes.append(f"[Form field {name}: {answer}]")
            directions[main].append(_answer_in_place(answer, _box(annotation), main))
    text = _all_directions(directions, main)
    warning, needs_picture = _warning(page, text_page, text, is_alone=is_alone)
    return "\n".join(filter(None, [warning, text, *notes])), needs_picture


def _all_directions(directions: dict[int, list[Span]], main: int) -> str:
    """Text at another angle comes after the rest. A column's sideways heading leaves a marker."""
    markers: list[Span] = []
    blocks = []
    for angle, glyphs in directions.items():
        if angle == main:
            continue
        rows = rows_of(glyphs)
        cells = [cell for row in rows for cell in row]
        if (angle - main) % 180 == 90 and 1 < len(cells) <= MOST_SIDEWAYS_LABELS:
            for cell in cells:
                markers.append(_marker(f"[s{len(markers) + 1}]", cell, angle, main))
                blocks.append(f"[s{len(markers)}, written sideways: {cell.text}]")
        else:
            blocks.append(f"[Text at another angle:]\n{laid_out(rows)}")
    body = laid_out(rows_of([*directions.get(main, []), *markers]))
    return "\n".join([body, *blocks]).strip("\n")


def _marker(text: str, cell: Span, angle: int, main: int) -> Span:
    """At the foot of sideways text, as wide as that text is tall."""
    middle = cell.baseline - cell.height / 3
    # Turning twice by one angle gives the page's own coordinates back.
    ends = [_turned(*_turned(end, middle, angle), main) for end in (cell.left, cell.right)]
    along, down = max(ends, key=lambda end: end[1])
    return Span(text, along - cell.height / 2, along + cell.height / 2, down, cell.height)


def _warning(page: Any, text_page: Any, text: str, *, is_alone: bool) -> tuple[str, bool]:
    """Why the text may not be what the page shows, and whether that calls for its image."""
    if not text:
        if raw.FPDFPage_CountObjects(page):
            return NO_TEXT_NOTE, True
        return "[Blank.]", False
    sample = range(0, text_page.count_chars(), 7)
    unmapped = sum(raw.FPDFText_HasUnicodeMapError(text_page, index) == 1 for index in sample)
    if unmapped > len(sample) / 3:
        return "[Its fonts do not say which letters they draw, so this text may be wrong.]", True
    if _is_mostly_pictures(page):
        has_little_text = len("".join(text.split())) < LITTLE_TEXT
        warning = "[Mostly a scan or a picture. This text may be incomplete, or from OCR.]"
        return warning, has_little_text or is_alone
    return "", False


def _is_mostly_pictures(page: Any) -> bool:
    area = 0.0
    for image in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE], max_depth=3):
        left, bottom, right, top = image.get_bounds()
        area += (right - left) * (top - bottom)
    return bool(area > page.get_width() * page.get_height() / 2)


def _picture(page: Any) -> str:
    image = page.render(scale=PICTURE_SIDE / max(page.get_size())).to_pil()
    file = io.BytesIO()
    image.convert("RGB").save(file, "JPEG", quality=80)
    return base64.b64encode(file.getvalue()).decode()


def _glyphs_by_direction(text_page: Any, visible: Box) -> dict[int, list[Span]]:
    """The glyphs that run at each angle, in degrees, each turned so that it runs left to right."""
    directions: dict[int, list[Span]] = defaultdict(list)
    handle = text_page.raw
    box, matrix, x, y = raw.FS_RECTF(), raw.FS_MATRIX(), ctypes.c_double(), ctypes.c_double()
    glyph, last_place, angle = Span("", 0, 0, 0, 0), None, 0
    for index in range(text_page.count_chars()):
        code = raw.FPDFText_GetUnicode(handle, index)
        if code <= 32 and raw.FPDFText_IsGenerated(handle, index):  # PDFium's own guess
            glyph.ends_word |= code == 32
            continue
        raw.FPDFText_GetLooseCharBox(handle, index, box)
        place = left, bottom, right, top = box.left, box.bottom, box.right, box.top
        if code in _SPACES:
            glyph.ends_word = glyph.has_space = True
            if angle == 0 and glyph.left < left < glyph.right:  # its ink overhangs the space
                glyph.right = left
            continue
        if right < visible[0] or top < visible[1] or left > visible[2] or bottom > visible[3]:
            continue
        if place == last_place:  # one glyph for several letters, such as "ffi"
            glyph.text = _joined(glyph.text, _character(code))
            continue
        raw.FPDFText_GetMatrix(handle, index, matrix)
        angle = _direction(matrix.a, matrix.b)
        raw.FPDFText_GetCharOrigin(handle, index, x, y)
        previous, last_place = glyph, place
        glyph = _span(_character(code), place, (x.value, y.value), angle)
        if glyph.height < previous.height / 2:  # some boxes are only as tall as their ink
            size = raw.FPDFText_GetFontSize(handle, index) * math.hypot(matrix.c, matrix.d)
            glyph.height = max(glyph.height, size)
        directions[angle].append(glyph)
    return directions


def _character(code: int) -> str:
    if code in (_LINE_END_HYPHEN, 0xAD):
        return "-"
    return chr(code) if code > 32 else "\ufffd"


def _joined(start: str, addition: str) -> str:
    """PDFium gives a character beyond 16 bits as its two UTF-16 halves."""
    return (start + addition).encode("utf-16", "surrogatepass").decode("utf-16", "replace")


@cache
def _direction(across: float, up: float) -> int:
    """A slight slant, as the text of a crooked scan has, counts as none."""
    degrees = math.degrees(math.atan2(up, across))
    square = round(degrees / 90) * 90
    return (square if abs(degrees - square) < 8 else round(degrees)) % 360


def _span(text: str, box: Box, origin: tuple[float, float], angle: int) -> Span:
    left, bottom, right, top = box
    if angle == 0:
        return Span(text, origin[0], right, -origin[1], max(top - bottom, 1))
    # The box is upright, around a turned glyph. The two have the same centre.
    start, baseline = _turned(*origin, angle)
    middle, _ = _turned((left + right) / 2, (bottom + top) / 2, angle)
    width = 2 * (middle - start)
    stretch = abs(math.cos(math.radians(angle))) + abs(math.sin(math.radians(angle)))
    height = (right - left + top - bottom) / stretch - width
    return Span(text, start, start + width, baseline, max(height, 1))


def _turned(x: float, y: float, angle: int) -> tuple[float, float]:
    """How far a point is along and down, for text that runs at this angle."""
    cos, sin = math.cos(math.radians(angle)), math.sin(math.radians(angle))
    return x * cos + y * sin, x * sin - y * cos


def _annotations(page: Any) -> Iterator[Any]:
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation = raw.FPDFPage_GetAnnot(page, index)
        if annotation and not raw.FPDFAnnot_GetFlags(annotation) & raw.FPDF_ANNOT_FLAG_HIDDEN:
            yield annotation
        raw.FPDFPage_CloseAnnot(annotation)


def _note(annotation: Any, page: Any, text_page: Any) -> Iterator[str]:
    subtype = raw.FPDFAnnot_GetSubtype(annotation)
    words = _string(raw.FPDFAnnot_GetStringValue, annotation, b"Contents")
    author = _string(raw.FPDFAnnot_GetStringValue, annotation, b"T")
    label = _MARKED_TEXT.get(subtype) or _ADDITIONS.get(subtype) or ("Note" if words else "")
    if not label:
        return
    if author:
        label += f" by {author}"
    left, bottom, right, top = _box(annotation)
    if subtype in _MARKED_TEXT:
        marked = " ".join(text_page.get_text_bounded(*box) for box in _marked_boxes(annotation))
        label += f', "{shorten(marked, 500)}"'
    else:
        is_sideways = page.get_rotation() in (90, 270)
        band = {"left": left, "right": right} if is_sideways else {"bottom": bottom, "top": top}
        if beside := shorten(text_page.get_text_bounded(**band), 80):
            label += f', beside "{beside}"'
    yield f"[{label}: {words}]" if words else f"[{label}]"


def _marked_boxes(annotation: Any) -> Iterator[Box]:
    """A thin strip through each marked line, which keeps clear of the lines above and below."""
    corners = raw.FS_QUADPOINTSF()
    for index in range(raw.FPDFAnnot_CountAttachmentPoints(annotation)):
        raw.FPDFAnnot_GetAttachmentPoints(annotation, index, corners)
        xs, ys = (corners.x1, corners.x2, corners.x3), (corners.y1, corners.y2, corners.y3)
        inset = (max(ys) - min(ys)) / 5
        yield min(xs), min(ys) + inset, max(xs), max(ys) - inset


def _form_answer(form: Any, annotation: Any) -> str:
    if raw.FPDFAnnot_GetFormFieldType(form, annotation) in _TICK_BOXES:
        return "ticked" if raw.FPDFAnnot_IsChecked(form, annotation) else ""
    return _string(raw.FPDFAnnot_GetFormFieldValue, form, annotation)


def _answer_in_place(answer: str, box: Box, angle: int) -> Span:
    """A field's name often means nothing, so its answer also stands beside the printed label."""
    along, down = zip(_turned(*box[:2], angle), _turned(*box[2:], angle), strict=True)
    baseline = sum(down) / 2 + ANSWER_HEIGHT / 3
    return Span(f"[{shorten(answer, 40)}]", min(along), max(along), baseline, ANSWER_HEIGHT)


def _box(annotation: Any) -> Box:
    box = raw.FS_RECTF()
    raw.FPDFAnnot_GetRect(annotation, box)
    (left, right), (bottom, top) = sorted((box.left, box.right)), sorted((box.bottom, box.top))
    return left, bottom, right, top


def _string(getter: Callable[..., int], *arguments: object) -> str:
    """Calls one of PDFium's functions that fill a buffer with UTF-16, and gives one line."""
    size = getter(*arguments, None, 0)
    buffer = ctypes.create_string_buffer(size)
    getter(*arguments, ctypes.cast(buffer, ctypes.POINTER(raw.FPDF_WCHAR)), size)
    return " ".join(buffer.raw[:-2].decode("utf-16-le", "replace").split())
