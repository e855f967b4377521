import json

import pytest

from engine.base.errors import ToolError
from engine.base.redaction import MARKER
from engine.base.text import without_line_numbers
from engine.tools.files import delete_file, edit_file, move_file
from engine.tools.finding import list_files, search_files
from engine.tools.reading import read_file
from tests.tools.samples import SECRET


async def test_lines_have_the_numbers_that_they_have_in_the_file(call, put):
    put("a", "x\n\n\ty\nz\n")
    assert await call(read_file, path="a") == "1→x\n2→\n3→\ty\n4→z\n"
    assert (await call(read_file, path="a", line=3, lines=1)).startswith("3→\ty\n[Lines 3-3 of 4.")


async def test_lines_that_end_in_a_lone_cr_are_lines(call, put):
    put("a", "x\ry\r")
    assert await call(read_file, path="a") == "1→x\n2→y\n"
    assert (await call(search_files, query="^y$", regex=True)).startswith("a:2: y\n")


async def test_a_page_fits_with_its_numbers(call, put, context):
    context.page_characters = 1000
    put("a", "\n" * 900)
    assert len(await call(read_file, path="a")) <= 1000


@pytest.mark.parametrize(
    "text",
    [
        "password:\n  hint: see the wiki\n",
        "API_KEY=\nPORT=8080\n",
        "token =\n\nsecret:\nvalue\n",
        "-----BEGIN PRIVATE KEY-----\n" + "MIIEvQ2024" * 7 + "\n-----END PRIVATE KEY-----\nafter\n",
    ],
)
async def test_line_numbers_change_nothing_that_is_redacted(call, put, context, text):
    put("a", text)
    recorded = context.redact(await call(read_file, path="a"))
    assert without_line_numbers(recorded) == context.redact(text, "a")


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
async def test_a_byte_order_mark_names_the_encoding(call, put, encoding):
    put("a", f"\ufeff张三 {SECRET}\n".encode(encoding))
    assert (await call(read_file, path="a")).startswith(f"1→张三 {MARKER}\n[Read as {encoding}")


@pytest.mark.parametrize("encoding", ["gbk", "cp932", "big5"])
async def test_another_encoding_is_announced_and_can_be_named(call, put, encoding):
    put("a.csv", "山田,1\n".encode(encoding))
    assert "NOT UTF-8" in await call(read_file, path="a.csv")
    text = await call(read_file, path="a.csv", encoding=encoding)
    assert text.startswith("1→山田,1\n[1 row") and "UTF-8" not in text


async def test_a_wrong_name_does_not_garble_utf8(call, put):
    put("a", "café")
    assert (await call(read_file, path="a", encoding="cp1252")).startswith("1→café\n[Read as utf-8")


@pytest.mark.parametrize("encoding", ["cp037", "utf-16-le", "rot13", "punycode"])
async def test_no_encoding_scrambles_a_secret_past_the_redactor(call, put, encoding):
    put("a", SECRET)
    with pytest.raises(ToolError, match=encoding):
        await call(read_file, path="a", encoding=encoding)


@pytest.mark.parametrize(
    ("real", "typed"),
    [
        ("crew’s/rota.txt", "crew's/rota.txt"),
        ("docs/README.md", "docs/readme.md"),
        ("invoices/march.csv", "invoice/march.csv"),
        ("notes.txt", "@notes.txt"),
    ],
)
async def test_each_tool_suggests_a_name_that_was_nearly_given(call, put, workspace, real, typed):
    put(real, "x")
    if (workspace / typed).exists():
        pytest.skip("this file system ignores case")
    for tool, arguments in [
        (read_file, {"path": typed}),
        (list_files, {"path": typed}),
        (edit_file, {"path": typed, "old": "x", "new": "y"}),
        (delete_file, {"path": typed}),
        (move_file, {"source": typed, "destination": "b"}),
    ]:
        with pytest.raises(ToolError, match=f"does not exist. Did you mean {real}"):
            await call(tool, **arguments)


async def test_a_name_with_an_odd_space_is_spelled_out(call, put):
    put("9.15\u202fAM.txt", "x")
    with pytest.raises(ToolError) as missing:
        await call(read_file, path="9.15 AM.txt")
    spelled = str(missing.value).partition("that is ")[2].removesuffix(")?")
    assert spelled.isascii() and await call(read_file, path=json.loads(spelled)) == "1→x"
