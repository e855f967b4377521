import asyncio
import struct

import pytest

from engine.base.errors import ToolError
from engine.base.text import without_line_numbers
from engine.tools import images
from engine.tools.documents import converter
from engine.tools.reading import read_file
from tests.tools.samples import pdf, png, xlsx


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
    monkeypatch.setattr(converter, "SECONDS", 0.001)
    with pytest.raises(ToolError, match="seconds to read"):
        await call(read_file, path="a.pdf")
    assert children.get_nowait().returncode < 0


async def test_a_reader_gets_no_keys_and_runs_once_for_each_version(call, put, monkeypatch):
    environments, start = [], asyncio.create_subprocess_exec

    async def watched(*arguments, env, **options):
        environments.append(env)
        return await start(*arguments, env=env, **options)

    monkeypatch.setattr(asyncio, "create_subprocess_exec", watched)
    monkeypatch.setenv("OPENAI_API_KEY", "a-dummy-key")
    put("a.xlsx", xlsx(S=[["one"], ["two"]]))
    await call(read_file, path="a.xlsx")
    assert "two" in await call(read_file, path="a.xlsx", line=4)
    assert ["OPENAI_API_KEY" in variables for variables in environments] == [False]
    put("a.xlsx", xlsx(S=[["new"]]))
    assert "new" in await call(read_file, path="a.xlsx", line=3)


async def test_a_package_named_engine_in_the_folder_is_not_run(call, put, workspace, monkeypatch):
    put("engine/__init__.py", "raise SystemExit(1)")
    put("a.pdf", pdf("ours"))
    monkeypatch.chdir(workspace)
    assert (await call(read_file, path="a.pdf")).endswith("ours")


async def test_a_workbook_that_was_cut_short_is_called_damaged(call, put):
    put("a.xlsx", xlsx(S=[[1]])[:300])
    with pytest.raises(ToolError, match="damaged"):
        await call(read_file, path="a.xlsx")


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
        (b"\xd0\xcf\x11\xe0\0", "old Office"),
        (b"PK\x03\x04notes.txt", "zip archive"),
        (b"\x7fELF\0", "binary"),
    ],
    ids=lambda value: repr(value)[:12],
)
async def test_a_file_that_no_model_could_take_is_refused(call, put, context, data, cause):
    context.vision = True
    put("a", data)
    with pytest.raises(ToolError, match=cause):
        await call(read_file, path="a")
