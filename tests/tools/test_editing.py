import json
import re
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.base.errors import ToolError
from engine.base.redaction import MARKER, Redactor
from engine.tools.editing import edited
from engine.tools.files import edit_file, write_file
from tests.tools.samples import SECRET, pdf, png

BOM = b"\xef\xbb\xbf"
SETTINGS = b"PORT=2024\nDB_PASSWORD=hunter2024\n"
KEY = b"-----BEGIN PRIVATE KEY-----\n" + b"MIIEvQ2024" * 7 + b"\n-----END PRIVATE KEY-----\n"


@pytest.mark.parametrize(
    ("before", "old", "new", "after"),
    [
        (b"foo\r\nbar\r\n", "foo", "FOO", b"FOO\r\nbar\r\n"),
        (b"foo\r\nbar\r\n", "foo\nbar", "a\nb\nc", b"a\r\nb\r\nc\r\n"),
        (b"foo\r\nbar\r\n", "foo\r\n", "a\r\nb\n", b"a\r\nb\r\nbar\r\n"),
        (b"foo\r\nbar", "bar", "bar\nbaz", b"foo\r\nbar\r\nbaz"),
        (b"a\r\nb\nc\r\n", "a\nb\nc", "a\nB\nc", b"a\r\nB\nc\r\n"),
        (b"a\r\nb\nc\r\n", "b", "b\nb", b"a\r\nb\nb\nc\r\n"),
        (b"a\rb\r", "a\nb", "a\nc\nd", b"a\rc\rd\r"),
        (BOM + b"foo\n", "foo", "é", BOM + "é\n".encode()),
        *(
            ("\ufeffa\r\n张\r\n".encode(wide), "张", "三\né", "\ufeffa\r\n三\r\né\r\n".encode(wide))
            for wide in ("utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be")
        ),
        (b"a.*b", ".*", "\\1\\xe9", b"a\\1\\xe9b"),
        (SETTINGS, "2024", "80", b"PORT=80\nDB_PASSWORD=hunter2024\n"),
        (SETTINGS, "DB_", "MAIN_", b"PORT=2024\nMAIN_PASSWORD=hunter2024\n"),
        (SETTINGS, "hunter2024", "chosen2025", b"PORT=2024\nDB_PASSWORD=chosen2025\n"),
        (KEY + SETTINGS, "2024", "1", KEY + SETTINGS.replace(b"=2024", b"=1")),
    ],
    ids=lambda value: repr(value)[:24],
)
async def test_an_edit_changes_only_what_was_meant(call, put, draft, before, old, new, after):
    put("a", before)
    await call(edit_file, path="a", old=old, new=new)
    assert draft.source("a").read_bytes() == after


@given(st.binary(), st.binary(), st.sampled_from([None, "latin-1", "gbk", "cp932", "utf-16"]))
def test_the_bytes_around_an_edit_stay_or_it_is_refused(before, after, encoding):
    data = before + b" <old> " + after
    with suppress(ToolError):
        result, _ = edited(data, " <old> ", " <new> ", True, Redactor(), encoding=encoding)
        assert result == data.replace(b"<old>", b"<new>")


@pytest.mark.parametrize(
    ("encoding", "before", "old", "new", "after"),
    [
        ("gbk", "张三,120", "120", "一百", "张三,一百"),
        ("cp932", "表 a\\b", "\\", "/", "表 a/b"),  # the second byte of 表 is a backslash
        ("cp1252", "plain", "plain", "5 €", "5 €"),
        ("utf-16-le", "no mark", "no", "sans", "sans mark"),
    ],
)
async def test_an_edit_keeps_a_named_encoding(call, put, draft, encoding, before, old, new, after):
    put("a", before.encode(encoding))
    await call(edit_file, path="a", old=old, new=new, encoding=encoding)
    assert draft.source("a").read_bytes() == after.encode(encoding)


@pytest.mark.parametrize(
    ("before", "encoding", "cause"),
    [
        (b"caf\xe9 x", "cp1252", "cp1252, which has no '张'"),
        (b"x\n\x81", "gbk", "not valid gbk: see line 2"),
        ("é x".encode(), "gbk", "reads as utf-8, not gbk"),
        (b"\xfb\xfc x", "cp932", "would change other text"),  # 髙 has two codes
        (b"x", "klingon", "not an encoding"),
    ],
)
async def test_an_edit_is_refused_if_its_encoding_is_unsure(call, put, before, encoding, cause):
    put("a", before)
    with pytest.raises(ToolError, match=cause):
        await call(edit_file, path="a", old="x", new="张", encoding=encoding)


@pytest.mark.parametrize(
    ("text", "old"),
    [
        ("if a {\r\n\treturn 1\r\n}\r\n", "    return 1\n}"),
        ("x\nIt’s “ready” – now\n", 'It\'s "ready" - now'),
        ("x\ndue in\u00a0May\n", "due in May"),
        ("x\na = 1  \n\nb = 2\n", "a = 1\nb = 2"),
        ("x\ncafe\u0301\n", "café"),
    ],
)
async def test_a_near_miss_is_told_text_that_then_works(call, put, text, old):
    put("a", text)
    with pytest.raises(ToolError, match="From line 2") as refusal:
        await call(edit_file, path="a", old=old, new="y")
    exact = json.loads(str(refusal.value).partition("The file has: ")[2])
    assert "1 replacement" in await call(edit_file, path="a", old=exact, new="y")


LINES = st.lists(st.sampled_from(["a", "b", "\n", "\r\n"]), min_size=1).map("".join)


@given(LINES, LINES, LINES)
def test_a_passage_is_found_whatever_the_line_endings(before, old, after):
    text, passage = before + old + after, "\r?\n".join(re.split("\r?\n", old))
    result, found = edited(text.encode(), old, "x", True, Redactor())
    assert (result.decode(), found.count) == re.subn(passage, "x", text)


async def test_replace_all_counts_its_replacements(call, put):
    put("a", "x x x")
    assert "3 replacements" in await call(edit_file, path="a", old="x", new="y", replace_all=True)


@pytest.mark.parametrize(
    ("before", "old", "new", "cause"),
    [
        (b"x\n\nx", "x", "y", "occurs 2 times, at lines 1, 3"),
        (b"x\ny", "1→x", "z", "line numbers"),
        (b"x\ny", "x\ny", "1→x\n2→z", "line numbers"),
        (SETTINGS, "= hunter2024", "=x", "does not occur in"),
        (b"x", "y", "z", "does not occur"),
        (b"0\na\nb\nc\nd", "a\nb\nC\nd", "z", 'line 4 of the file is: "c"'),
        (b"x", "", "z", "is empty"),
        (b"x", "x", "\ud83d", "half of a character"),
        (b"x\r\n", "\r\n", "\n", "as it is"),
        (b"caf\xe9 x", "x", "y", "not UTF-8. Give its `encoding`"),
        (SETTINGS, f"={MARKER}", "=x", "edit around it"),
        (SETTINGS, "PORT", MARKER, "stands for a real value"),
        (SETTINGS, "=hunt", "=x", "does not occur"),
        (SETTINGS, "DB_PASSWORD", "P", "uncover a secret"),
        ("x".encode("utf-16-le"), "x", "yz", "binary"),
        (pdf("x"), "Helvetica", "Times", "a document"),
    ],
    ids=lambda value: repr(value)[:24],
)
async def test_an_edit_that_would_do_harm_is_refused(call, put, draft, before, old, new, cause):
    put("a", before)
    with pytest.raises(ToolError, match=cause):
        await call(edit_file, path="a", old=old, new=new)
    assert not draft.changes


@pytest.mark.parametrize(
    ("before", "content", "after"),
    [
        (BOM + b"a\r\nb\r\n", "c\nd\r\n", BOM + b"c\r\nd\r\n"),
        (BOM + b"a", "\ufeffb", BOM + b"b"),
        (b"a\n", "b\n", b"b\n"),
        ("\ufeffa\r\n".encode("utf-16-be"), "é\n", "\ufeffé\r\n".encode("utf-16-be")),
        (SETTINGS, "DB_PASSWORD=hunter2024", b"DB_PASSWORD=hunter2024"),
        (MARKER.encode(), f"A {MARKER}", f"A {MARKER}".encode()),
    ],
)
async def test_a_rewrite_keeps_the_files_conventions(call, put, draft, before, content, after):
    put("a", before)
    await call(write_file, path="a", content=content)
    assert draft.source("a").read_bytes() == after


@pytest.mark.parametrize(
    ("before", "content", "cause"),
    [
        (SETTINGS, f"DB_PASSWORD={MARKER}", "stands for a real value"),
        (SETTINGS, "DB_PASSWORD=<yours>", "lose a secret"),
        (KEY, "", "lose a secret"),
        (f"{MARKER} {SECRET}", MARKER, "lose a secret"),
        (b"caf\xe9", "caf\\xe9!", "not UTF-8"),
        ("x".encode("utf-16-le"), "y", "not UTF-8"),
        (b"x\ny\n", "1→x\n2→z\n", "line numbers"),
        (png(), "y", "not UTF-8"),
        (b"%PDF-1.4", "y", "not plain text"),
    ],
    ids=lambda value: repr(value)[:24],
)
async def test_a_rewrite_never_loses_what_the_model_could_not_see(
    call, put, draft, before, content, cause
):
    put("a", before)
    with pytest.raises(ToolError, match=cause):
        await call(write_file, path="a", content=content)
    assert not draft.changes
