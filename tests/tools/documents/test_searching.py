import io

from PIL import Image

from engine.tools import searching
from engine.tools.documents import conversion
from engine.tools.finding import search_files
from tests.tools.documents.support import docx, paragraph
from tests.tools.samples import SECRET, pdf, xlsx


async def test_a_match_names_its_page_or_sheet_and_documents_are_read_once(call, put, monkeypatch):
    monkeypatch.setattr(conversion, "STRETCH", 1)
    put("a.pdf", pdf("Nothing", f"Rent {SECRET}"))
    put("b.xlsx", xlsx(Costs=[["Item"], ["Rent", 75]]))
    put("c.docx", docx(paragraph("Lease") + paragraph("Rent is due")))
    put("d.xls", "Rent\t5\n")
    assert sorted((await call(search_files, query="rent")).splitlines()[:-1]) == [
        "a.pdf:page 2: Rent [REDACTED:secret]",
        'b.xlsx:sheet "Costs": 2: Rent,75',
        "c.docx:2: Rent is due",
        "d.xls:1: Rent\t5",
    ]
    monkeypatch.delattr(conversion, "_run_converter")
    assert (await call(search_files, query=SECRET[:9])).startswith("[0 matching lines in 4 files")


async def test_a_search_says_which_documents_it_could_not_see_into(call, put, monkeypatch):
    Image.new("RGB", (6, 8)).save(scan := io.BytesIO(), "PDF")
    put("scan.pdf", scan.getvalue())
    put("cut.docx", docx(paragraph("Rent"))[:100])
    assert "1 scanned page, 1 unreadable document." in await call(search_files, query="rent")

    def too_slow(*arguments):
        raise TimeoutError

    monkeypatch.setattr(searching, "parts_to_search", too_slow)
    assert "INCOMPLETE: no time for 2 documents" in await call(search_files, query="rent")
