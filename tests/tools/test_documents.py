import asyncio
import struct
from datetime import date, datetime

import pytest
from pypdf.generic import ArrayObject, NameObject, TextStringObject

from engine.base.errors import ToolError
from engine.base.text import without_line_numbers
from engine.tools import conversion, images, spreadsheets
from engine.tools.pdfs import pdf_text
from engine.tools.reading import read_file
from engine.tools.spreadsheets import workbook_text
from tests.tools.samples import SECRET, names, pdf, png, repacked, xlsx


async def test_a_pdf_is_read_by_page_and_redacted(call, put):
    put("report.PDF", b"\n" + pdf(f"Total 42 {SECRET}", ""))
    assert await call(read_file, path="report.PDF") == (
        "[Page 1 of 2]\nTotal 42 [REDACTED:secret]\n"
        "[Page 2 of 2]\n[No text layer: blank, or a picture.]"
    )


@pytest.mark.parametrize(("sound", "shown"), [(True, "Name: Ada"), (False, "[They are damaged")])
def test_what_was_typed_into_a_pdf_form_follows_the_pages(sound, shown):
    def fill(writer):
        field = names(FT="/Tx", T=TextStringObject("Name"), V=TextStringObject("Ada"))
        field = writer._add_object(field) if sound else field
        writer.root_object[NameObject("/AcroForm")] = names(Fields=ArrayObject([field]))

    assert f"Name:\n[Form fields]\n{shown}" in pdf_text(pdf("Name:", change=fill))


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (pdf("", ""), "no text layer"),
        (pdf("x", change=lambda writer: writer.encrypt("pass")), "encrypted"),
    ],
    ids=["scan", "locked"],
)
def test_a_pdf_with_nothing_to_read_says_why(data, cause):
    with pytest.raises(ToolError, match=cause):
        pdf_text(data)


def test_an_encrypted_pdf_that_opens_without_a_password_is_read():
    statement = pdf("Balance 42", change=lambda w: w.encrypt("", "owner", algorithm="AES-256"))
    assert "Balance 42" in pdf_text(statement)


async def test_a_damaged_document_is_one_error_and_no_noise(call, put, capfd):
    put("a.pdf", pdf("text")[:200])
    with pytest.raises(ToolError, match=r"Cannot read a\.pdf\. It is damaged"):
        await call(read_file, path="a.pdf")
    assert capfd.readouterr() == ("", "")


async def test_a_reader_that_is_too_slow_or_cancelled_is_ended(call, put, monkeypatch):
    children, start = asyncio.Queue(), asyncio.create_subprocess_exec

    async def watched(*arguments, **options):
        children.put_nowait(child := await start(*arguments, **options))
        return child

    monkeypatch.setattr(asyncio, "create_subprocess_exec", watched)
    put("a.pdf", pdf("slow"))
    reading = asyncio.create_task(call(read_file, path="a.pdf"))
    child = await children.get()
    reading.cancel()
    await asyncio.wait([reading])
    assert child.returncode < 0
    monkeypatch.setattr(conversion, "SECONDS", 0.001)
    with pytest.raises(ToolError, match="seconds to read"):
        await call(read_file, path="a.pdf")
    assert children.get_nowait().returncode < 0


async def test_a_reader_gets_no_keys_and_runs_once_for_all_pages(call, put, monkeypatch):
    environments, start = [], asyncio.create_subprocess_exec

    async def watched(*arguments, env, **options):
        environments.append(env)
        return await start(*arguments, env=env, **options)

    monkeypatch.setattr(asyncio, "create_subprocess_exec", watched)
    monkeypatch.setenv("OPENAI_API_KEY", "a-dummy-key")
    put("a.pdf", pdf("one", "two"))
    await call(read_file, path="a.pdf")
    assert "two" in await call(read_file, path="a.pdf", line=3)
    assert ["OPENAI_API_KEY" in variables for variables in environments] == [False]
    put("a.pdf", pdf("new"))
    assert "new" in await call(read_file, path="a.pdf", line=2)


async def test_a_package_named_engine_in_the_folder_is_not_run(call, put, workspace, monkeypatch):
    put("engine/__init__.py", "raise SystemExit(1)")
    put("a.pdf", pdf("ours"))
    monkeypatch.chdir(workspace)
    assert (await call(read_file, path="a.pdf")).endswith("ours")


async def test_a_workbook_shows_every_sheet_with_its_row_count(call, put):
    def style(workbook):
        workbook["Old"].sheet_state = "hidden"
        workbook["Sales"]["A4"].number_format = "00000"
        workbook["Sales"]["B4"].number_format = "0%"
        workbook["Sales"]["H9"].number_format = "0%"

    rows = [["a, b", None, True], [date(2024, 3, 5), datetime(2024, 3, 5, 9, 30)], [], [501, 0.075]]
    put("book.xlsx", xlsx(style, Sales=rows, Old=[[0.1 + 0.7]]))
    sales = '[Sheet "Sales": 3 rows with content, counting any headers and totals.]'
    old = '[Sheet "Old" (hidden): 1 row with content, counting any headers and totals.]'
    assert (await call(read_file, path="book.xlsx")).splitlines()[1:] == [
        *(sales, old, ""),
        *(sales, '1: "a, b",,TRUE', "2: 2024-03-05,2024-03-05 09:30:00", "4: 00501,7.5%"),
        *(old, "1: 0.8"),
    ]


@pytest.mark.parametrize(
    ("cell", "calculated", "shown"),
    [
        (b"><f>1+2</f><v>3</v>", True, "3"),
        (b"><f>1+2</f><v>0</v>", True, "0"),
        (b' t="str"><f>1+2</f><v></v>', True, ""),
        (b' t="e"><f>1+2</f><v>#DIV/0!</v>', True, "#DIV/0!"),
        (b"><f>1+2</f><v></v>", True, "[formula with no stored value: =1+2]"),
        (b"><f>1+2</f><v>0</v>", False, "[formula with no stored value: =1+2]"),
    ],
)
def test_a_formula_shows_its_stored_value_or_says_that_it_has_none(cell, calculated, shown):
    def store(xml):
        xml = xml.replace(b"><f>1+2</f><v></v>", cell)
        return xml.replace(b'fullCalcOnLoad="1"', b"") if calculated else xml

    assert workbook_text(repacked(xlsx(S=[["=1+2", "end"]]), store)).endswith(f"1: {shown},end")


async def test_a_workbook_that_was_cut_short_is_called_damaged(call, put):
    put("a.xlsx", xlsx(S=[[1]])[:300])
    with pytest.raises(ToolError, match="damaged"):
        await call(read_file, path="a.xlsx")


def test_rows_beyond_a_sheets_stated_size_are_read():
    data = repacked(xlsx(S=[[1], [2]]), lambda xml: xml.replace(b'"A1:A2"', b'"A1:A1"'))
    assert workbook_text(data).endswith("1: 1\n2: 2")


def test_a_workbook_that_unpacks_too_far_is_refused(monkeypatch):
    monkeypatch.setattr(spreadsheets, "LARGEST_UNPACKED", 100_000)
    with pytest.raises(ToolError, match="unpacks to over 100 kB"):
        workbook_text(xlsx(S=[["x" * 30_000, "y" * 30_000, "z" * 30_000, "w" * 30_000]]))


@pytest.mark.parametrize(
    "table",
    [
        'name,note\r\nAda,"two\r\nlines"\r\n',
        'name;note\n\nAda;"two\nlines"\n;\n',
        'name\tnote\nAda\t5" disk\n',
        'name, note\nAda, "two\nlines"\n',
        "name,note\rAda,x\r\n",
    ],
)
async def test_a_table_stays_verbatim_and_gains_a_row_count(call, put, table):
    put("a.CSV", table)
    note = "[2 rows with content, counting any headers and totals.]"
    assert without_line_numbers(await call(read_file, path="a.CSV")) == table + note


async def test_a_table_with_an_open_quote_gets_no_wrong_count(call, put):
    put("a.csv", 'a,"b\nc,d\ne,f')
    assert "\n[Rows not counted" in await call(read_file, path="a.csv")


async def test_each_page_of_a_table_has_the_whole_count(call, put, context):
    context.page_characters = 500
    put("a.tsv", "a\tb\n" * 1000)
    shown = await call(read_file, path="a.tsv", line=500)
    assert len(shown) <= 500 and "\n[1,000 rows" in shown


def webp(kind, header):
    return b"RIFF\0\0\0\0WEBP" + kind + bytes(4) + header


@pytest.mark.parametrize(
    ("data", "kind"),
    [
        (png(3, 2), "png"),
        (b"GIF89a" + struct.pack("<HH", 3, 2), "gif"),
        (b"\xff\xd8\xff\xe0\0\4ab\xff\xff\xc2\0\x0b\x08" + struct.pack(">HH", 2, 3), "jpeg"),
        (webp(b"VP8 ", bytes(6) + struct.pack("<HH", 3, 2)), "webp"),
        (webp(b"VP8L", b"/" + struct.pack("<I", 2 | 1 << 14)), "webp"),
        (webp(b"VP8X", bytes(4) + b"\2\0\0\1\0\0"), "webp"),
    ],
    ids=lambda value: repr(value)[:12],
)
async def test_an_image_goes_to_a_model_with_vision_whatever_its_name(context, put, data, kind):
    put("photo.txt", data)
    with pytest.raises(ToolError, match="not set to take images"):
        await read_file.run(context, {"path": "photo.txt"})
    context.vision = True
    result = await read_file.run(context, {"path": "photo.txt"})
    assert "3×2 pixels" in result.text
    assert [(i.media_type, i.data) for i in result.images] == [(f"image/{kind}", data)]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (png(8001, 1), "8000 pixels"),
        (png() + bytes(images.LARGEST_IMAGE), "smaller copy"),
        (png()[:20], "damaged"),
        (b"\xff\xd8\xff\xe0\0\0", "damaged"),
        ("a,b".encode("utf-16-le"), "UTF-16"),
        (b"\xd0\xcf\x11\xe0\0", "old or encrypted Office"),
        (b"PK\x03\x04word/document.xml", "zip archive, as .docx"),
        (b"\x7fELF\0", "binary"),
    ],
    ids=lambda value: repr(value)[:12],
)
async def test_a_file_that_no_model_could_take_is_refused(call, put, context, data, cause):
    context.vision = True
    put("a", data)
    with pytest.raises(ToolError, match=cause):
        await call(read_file, path="a")
