import io
from datetime import date, datetime

import pytest
import xlwt
from openpyxl.comments import Comment

from engine.base.errors import ToolError
from engine.tools.documents import packages
from engine.tools.documents.number_formats import formatted, stored_number
from engine.tools.reading import read_file
from tests.tools.documents.support import lines_of, open_document
from tests.tools.samples import repacked, xlsx

ACCOUNTING = '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\);_("$"* "-"??_);_(@_)'


@pytest.mark.parametrize(
    ("value", "code", "shown"),
    [
        (0.1 + 0.7, "General", "0.8"),
        (12345678901234567890, "General", "12345678901234567890"),
        (0.075, "0.0\\ %", "7.5 %"),
        (7.5, '0.0"%"', "7.5%"),
        (0.0746, "0%", "7% [exactly 7.46%]"),
        (2.675, "0.00", "2.68 [exactly 2.675]"),
        (1234.5, "#,##0.00 [$€-407]", "1,234.50 €"),
        (-1234.5, ACCOUNTING, "$(1,234.50)"),
        (0, ACCOUNTING, "$- [exactly 0]"),
        (-5, "0;[Red]0", "5 [exactly -5]"),
        (-0.004, "0.00", "0.00 [exactly -0.004]"),
        (0, "dd/mm/yyyy", "0"),
        (5, ";;;", "[exactly 5]"),
        (1234567, '0.0,,"M"', "1.2M [exactly 1234567]"),
        (2134, "000-0000", "000-2134"),
        (42, '"INV-"0000', "INV-0042"),
        (2025550123, "[<=9999999]###-####;(###) ###-####", "(202) 555-0123"),
        (12300, "0.00E+00", "1.23E+04"),
        (1.75, "# ?/?", "1 3/4"),
        (7, "@", "7"),
        (37.5 / 24, "[h]:mm", "37:30"),
        (-1.5 / 24, "[h]:mm", "-1:30"),
        (37.5 / 24, "h:mm", "13:30 [exactly 37:30:00]"),
        (0.75, "h:mm AM/PM", "6:00 PM"),
        (61.5 / 86400, "mm:ss.0", "01:01.5"),
        (45356, "dd/mm/yyyy", "05/03/2024 [2024-03-05]"),
        (45356.5, "ddd d mmm", "Tue 5 Mar [2024-03-05 12:00]"),
        (45356, '[$-411]ggge"年"m"月"d"日"', "2024-03-05"),
    ],
)
def test_a_number_is_shown_as_formatted_and_nothing_is_lost(value, code, shown):
    assert formatted(stored_number(repr(value)), code) == shown


async def test_a_workbook_shows_every_sheet_or_the_one_asked_for(call, put):
    def style(workbook):
        workbook["Old"].sheet_state = "hidden"
        workbook["Sales"]["H9"].number_format = "0%"

    rows = [["a, b", None, True], [date(2024, 3, 5), datetime(2024, 3, 5, 9, 30)], [], ["x\ny"]]
    put("book.xlsx", xlsx(style, Sales=rows, Old=[[1]]))
    sales = '[Sheet "Sales": 3 rows with content, counting any headers and totals.]'
    old = '[Sheet "Old" (hidden): 1 row with content, counting any headers and totals.]'
    assert (await call(read_file, path="book.xlsx")).splitlines()[1:] == [
        *(sales, old, ""),
        *(sales, '1: "a, b",,TRUE', "2: 2024-03-05,2024-03-05 9:30:00", '4: "x↵y"'),
        *(old, "1: 1"),
    ]
    assert (await call(read_file, path="book.xlsx", sheet="old")).endswith(f"\n\n{old}\n1: 1")
    with pytest.raises(ToolError, match='It has "Sales", "Old"'):
        await call(read_file, path="book.xlsx", sheet="Costs")


def stock_xlsx():
    def arrange(workbook):
        sheet = workbook["Stock"]
        sheet.merge_cells("A1:A2")
        sheet.row_dimensions[2].hidden = sheet.column_dimensions["B"].hidden = True
        sheet["C1"].number_format = "0%"

    return xlsx(arrange, Stock=[["North", "bolts", 0.256], [None, "nuts", 5]])


def strict_xlsx():
    usual, strict = b"schemas.openxmlformats.org/", b"purl.oclc.org/ooxml/"

    def convert(xml):
        for name in (b"spreadsheetml", b"officeDocument"):
            xml = xml.replace(usual + name + b"/2006", strict + name)
        return xml

    return repacked(stock_xlsx(), convert)


def stock_xls():
    workbook = xlwt.Workbook()
    sheet = workbook.add_sheet("Stock")
    sheet.write_merge(0, 1, 0, 0, "North")
    for row, column, value in [(0, 1, "bolts"), (1, 1, "nuts"), (1, 2, 5)]:
        sheet.write(row, column, value)
    sheet.write(0, 2, 0.256, xlwt.easyxf(num_format_str="0%"))
    sheet.row(1).hidden = sheet.col(1).hidden = True
    workbook.save(file := io.BytesIO())
    return file.getvalue()


def stock_ods():
    return open_document(
        "spreadsheet",
        """<table name="Stock"><table-column/><table-column visibility="collapse"/>
        <table-row><table-cell number-rows-spanned="2"><p>North</p></table-cell>
          <table-cell><p>bolts</p></table-cell>
          <table-cell value-type="percentage" value="0.256"><p>26%</p></table-cell></table-row>
        <table-row visibility="filter"><covered-table-cell/><table-cell><p>nuts</p></table-cell>
          <table-cell value-type="float" value="5"><p>5</p></table-cell></table-row>
        <table-row number-rows-repeated="1048574"><table-cell number-columns-repeated="16384"/>
        </table-row></table>""",
    )


@pytest.mark.parametrize("make", [stock_xlsx, strict_xlsx, stock_xls, stock_ods])
async def test_every_format_reads_alike_whatever_its_name(call, put, make):
    put("stock", make())
    assert (await call(read_file, path="stock")).splitlines()[1:] == [
        '[Sheet "Stock": 2 rows with content, counting any headers and totals; 1 hidden.]',
        "[Hidden columns, shown below all the same: B (bolts).]",
        "1: North [merged A1:A2],bolts,26% [exactly 25.6%]",
        "2 (hidden): [↑ North],nuts,5",
    ]


async def test_a_web_page_named_as_a_workbook_is_read_as_its_table(call, put):
    put("export.xls", "<html><table><tr><td>Rent<td><td>75</table>")
    assert await call(read_file, path="export.xls") == "| Rent |  | 75 |"


def test_a_comment_stands_in_its_cell():
    def comment(workbook):
        workbook["S"]["A1"].comment = Comment("An\nestimate", "Ada")

    assert lines_of(xlsx(comment, S=[[5, 6]]), "xlsx")[-1] == "1: 5 [comment: An estimate],6"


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

    assert lines_of(repacked(xlsx(S=[["=1+2", "end"]]), store), "xlsx")[-1] == f"1: {shown},end"


def test_rows_beyond_a_sheets_stated_size_are_read():
    data = repacked(xlsx(S=[[1], [2]]), lambda xml: xml.replace(b'"A1:A2"', b'"A1:A1"'))
    assert lines_of(data, "xlsx")[1:] == ["1: 1", "2: 2"]


def test_a_workbook_past_a_limit_is_refused(monkeypatch):
    filled = repacked(stock_ods(), lambda xml: xml.replace(b'"16384"/>', b'"9" string-value="x"/>'))
    with pytest.raises(ToolError, match="over 5,000,000 cells"):
        lines_of(filled, "ods")
    monkeypatch.setattr(packages, "LARGEST_UNPACKED", 100_000)
    with pytest.raises(ToolError, match="unpacks to over 100 kB"):
        lines_of(xlsx(S=[[letter * 30_000 for letter in "wxyz"]]), "xlsx")
