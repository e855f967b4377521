import io

import pytest
from PIL import Image
from pypdf.annotations import FreeText
from pypdf.generic import ArrayObject, NameObject, RectangleObject, TextStringObject

from engine.base.errors import ToolError
from engine.tools.documents.page_layout import Span, laid_out, rows_of
from engine.tools.reading import read_file
from tests.tools.documents.support import lines_of
from tests.tools.samples import SECRET, drawn_pdf, names, pdf


def at(x, y, words, size=10):
    return f"BT /F1 {size} Tf 1 0 0 1 {x} {y} Tm ({words}) Tj ET\n"


def page_lines(*content, **options):
    return lines_of(drawn_pdf("".join(content), **options), "pdf")[1:]


STATEMENT = (
    *(at(50, 500, "Item"), at(250, 500, "Paid out"), at(400, 500, "Paid in")),
    *(at(400, 472, "20.00"), at(250, 486, "75.00"), at(50, 486, "Rent"), at(50, 472, "Refund")),
)


@pytest.mark.parametrize(
    ("turn", "rotation"),
    [("", 0), ("", 90), ("0 1 -1 0 600 0 cm ", 90), ("-1 0 0 -1 600 600 cm ", 0)],
)
def test_a_figure_stays_under_its_heading_however_the_page_is_turned(turn, rotation):
    head, rent, refund = page_lines(turn, *STATEMENT, change=lambda w: w.pages[0].rotate(rotation))
    assert rent.startswith("Rent") and rent.index("75.00") == head.index("Paid out")
    assert refund.startswith("Refund") and refund.index("20.00") == head.index("Paid in")


def test_a_cell_of_small_print_moves_its_whole_column():
    head, *_, last = page_lines(*STATEMENT, at(50, 458, "i" * 150, 4), at(400, 458, "9.00"))
    assert last.index("9.00") == head.index("Paid in")
    head, *_, last = page_lines(*STATEMENT, at(50, 458, "i" * 150, 4), at(415, 458, "9.00"))
    assert 0 < last.index("9.00") - head.index("Paid in") < len("Paid in")


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("BT /F1 10 Tf 50 500 Td 40 Tc (30) Tj 0 Tc (7) Tj ET", ["3", "0", "7"]),
        (at(50, 500, "27") + at(50.2, 500, "27") + at(50.4, 500.2, "27"), ["27"]),
        (at(50, 500, "1100 will fill"), ["1100", "will", "fill"]),
        (at(50, 500, "540") + at(66.7, 504, "1", size=6), ["540^1"]),
        (at(50, 504, "1", size=6) + at(53.4, 500, "540"), ["^1", "540"]),
        (at(50, 500, "1") + at(61.1, 500, "3") + at(55.6, 500, "2"), ["123"]),
        ("BT /F1 10 Tf 50 500 Td [(62 ) 278 (.6)] TJ ET", ["62.6"]),
        (at(50, 500, "Rent" + "." * 40) + at(200, 500, "75"), ["Rent", "…", "75"]),
        (at(50, 500, "Rate...... .5"), ["Rate......", ".5"]),
        (at(50, 500, "Shown") + at(900, 500, "Cropped"), ["Shown"]),
    ],
)
def test_words_are_the_ones_that_a_person_sees(content, words):
    assert " ".join(page_lines(content)).split() == words


def test_a_watermark_stays_out_of_the_rows():
    lines = page_lines(*STATEMENT, "BT /F1 40 Tf .7 .7 -.7 .7 230 450 Tm (DRAFT) Tj ET")
    assert lines[1].split() == ["Rent", "75.00"]
    assert lines[3:] == ["[Text at another angle:]", "DRAFT"]


def test_a_sideways_heading_is_marked_above_its_column():
    headings = (f"BT /F1 10 Tf 0 1 -1 0 {x} 515 Tm ({x}) Tj ET\n" for x in (258, 408))
    markers, head, *_, first, second = filter(None, page_lines(*STATEMENT, *headings))
    assert abs(markers.index("[s2]") - head.index("Paid in")) <= 1
    assert (first, second) == ("[s1, written sideways: 258]", "[s2, written sideways: 408]")


def test_hebrew_is_in_reading_order_and_its_numbers_are_not_reversed():
    glyphs = [Span(c, 5 * n, 5 * n + 5, 0, 10) for n, c in enumerate("120 םולש") if c != " "]
    assert laid_out(rows_of(glyphs)) == "שלום 120"


def test_a_typed_note_says_what_it_is_beside():
    note = FreeText(text="Corrected to 450", rect=(200, 495, 400, 512))
    lines = page_lines(at(50, 500, "Due 540"), change=lambda w: w.add_annotation(0, note))
    assert lines == ["Due 540", '[Typed on the page, beside "Due 540": Corrected to 450]']


def test_a_forms_answer_stands_beside_its_label():
    def fill(writer):
        field = names(Subtype="/Widget", FT="/Tx", Rect=RectangleObject((100, 496, 200, 510)))
        field.update(names(T=TextStringObject("f1"), V=TextStringObject("Ada")))
        fields = ArrayObject([writer.add_annotation(0, field).indirect_reference])
        writer.root_object[NameObject("/AcroForm")] = names(Fields=fields)

    row, listed = page_lines(at(50, 500, "Name:"), change=fill)
    assert (row.split(), listed) == (["Name:", "[Ada]"], "[Form field f1: Ada]")


def test_only_a_pdf_that_needs_a_password_is_refused():
    with pytest.raises(ToolError, match="encrypted"):
        lines_of(pdf("x", change=lambda writer: writer.encrypt("pass")), "pdf")
    statement = pdf("Balance 42", change=lambda w: w.encrypt("", "owner", algorithm="AES-256"))
    assert "Balance 42" in lines_of(statement, "pdf")


async def test_a_pdf_is_read_by_page_and_redacted(call, put):
    put("report.PDF", b"\n" + pdf(f"Total 42 {SECRET}", ""))
    assert await call(read_file, path="report.PDF") == (
        "[Page 1 of 2]\nTotal 42 [REDACTED:secret]\n[Page 2 of 2]\n[Blank.]"
    )


async def test_a_long_pdf_comes_in_whole_pages_and_says_how_to_go_on(call, put, context):
    context.page_characters = 500
    put("a.pdf", pdf(*(f"This is the text of page number {n}" for n in range(1, 41))))
    shown = await call(read_file, path="a.pdf", pages="3,7-9,30-99")
    assert shown.startswith("[Page 3 of 40]\n")
    assert shown.endswith('number 7\n[More follows. Go on with pages="8-9,30-40".]')
    with pytest.raises(ToolError, match="no page 41: it has 40"):
        await call(read_file, path="a.pdf", pages=41)


async def test_a_page_longer_than_a_result_goes_on_by_line(call, put, context):
    context.page_characters = 800
    rows = "".join(at(50, 580 - 12 * n, f"Row {n + 2} of the result, in full") for n in range(40))
    put("a.pdf", drawn_pdf(rows, rows))
    shown = await call(read_file, path="a.pdf")
    assert len(shown) <= 800
    assert shown.endswith('line=15.]\n[Give pages="1" with that line. Then read pages="2".]')
    rest = await call(read_file, path="a.pdf", pages="1", line=15)
    assert "Row 14 " in shown and rest.startswith("[In page 1.]\nRow 15 ")


@pytest.mark.parametrize("vision", [True, False])
async def test_a_scan_goes_as_an_image_to_a_model_with_vision(context, put, vision):
    Image.new("RGB", (60, 80), "red").save(scan := io.BytesIO(), "PDF")
    put("scan.pdf", scan.getvalue())
    context.vision = vision
    result = await read_file.run(context, {"path": "scan.pdf"})
    assert "No text layer" in result.text
    sizes = [Image.open(io.BytesIO(image.data)).size for image in result.images]
    assert sizes == [(1200, 1600)] * vision
