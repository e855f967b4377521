import io

import openpyxl
import pytest

from engine.base.errors import UsageError
from engine.tools.decide.tables import read_table

ROWS = [{"id": "1", "Full text": "Café, twice", "to": "a"}, {"id": "2", "Full text": "", "to": "b"}]
PLAIN = 'id,Full text,to\n1,"Café, twice",a\n2,,b\n'


async def cells(name, data, **options):
    return [row.cells for row in (await read_table(name, data, **options)).rows]


@pytest.mark.parametrize(
    "data",
    [
        PLAIN.encode("utf-8-sig"),
        PLAIN.replace("\n", "\r").encode(),
        "id\tFull text\tto\r\n1\tCafé, twice\ta\r\n2\t\tb\r\n".encode("utf-16"),
        "sep=;\nid;Full text;to\n1;Café, twice;a\n\n;;\n2;;b".encode(),
        f"Tickets,,\nExported,2026-01-02,\n\n{PLAIN}".encode(),
        PLAIN.replace("\n", ",\n").encode(),
    ],
)
async def test_a_csv_as_people_save_it(data):
    assert await cells("t.csv", data) == ROWS


async def test_a_first_column_with_no_name_is_no_title():
    rows = await cells("t.csv", b",text\n0,a\n1,b\n")
    assert rows == [{"column 1": "0", "text": "a"}, {"column 1": "1", "text": "b"}]


async def test_an_encoding_is_named_and_never_guessed():
    with pytest.raises(UsageError, match="encoding"):
        await cells("t.csv", PLAIN.encode("cp1252"))
    assert await cells("t.csv", PLAIN.encode("cp1252"), encoding="cp1252") == ROWS


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("id,text\n", "no rows"),
        ("id,text\n1,a\n2,b,c\n", "line 3: it has more cells"),
        ('id,text\n1,"a\n2,b\n', "line 2: its quotation marks"),
        ("id,id\n1,2\n", "twice"),
        ("text\nSlow, again\nLate, again\nFine\nLost, again\n", "more cells|fewer cells"),
    ],
)
async def test_a_broken_csv_names_its_line(text, cause):
    with pytest.raises(UsageError, match=cause):
        await cells("t.csv", text.encode())


async def test_jsonl_keeps_its_values():
    data = b'{"id": 1, "tags": ["a"]}\n\n{"id": 2, "text": null}\n'
    assert await cells("t.jsonl", data) == [{"id": 1, "tags": ["a"]}, {"id": 2, "text": None}]
    assert await cells("t.json", b'[\n{"id": 1},\n{"id": 2}]') == [{"id": 1}, {"id": 2}]


async def test_a_workbooks_sheet():
    book, saved = openpyxl.Workbook(), io.BytesIO()
    for row in (["Open tickets"], [], ["id", "text"], [1, "Two\nlines"], [2, None]):
        book.active.append(row)
    book.create_sheet("Notes").append(["Nothing"])
    book.save(saved)
    with pytest.raises(UsageError, match='"Sheet", "Notes"'):
        await cells("t.xlsx", saved.getvalue())
    rows = await cells("t.xlsx", saved.getvalue(), sheet="sheet")
    assert rows == [{"id": "1", "text": "Two\nlines"}, {"id": "2", "text": ""}]
