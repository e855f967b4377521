"""What kind of document a file is, going by its bytes first and its name second."""

from engine.tools.conversion import DocumentFormat

_ZIP = b"PK\x03\x04"
_OLD_OFFICE = b"\xd0\xcf\x11\xe0"


def is_pdf(data: bytes, *, claimed: bool = False) -> bool:
    """Readers allow a little before the header, but only a name or a type makes that a PDF."""
    return b"%PDF-" in data[: 1024 if claimed else 5]


def document_format(path: str, data: bytes) -> DocumentFormat | None:
    if is_pdf(data, claimed=path.lower().endswith(".pdf")):
        return "pdf"
    if data.startswith(_ZIP) and (b"xl/workbook.xml" in data or path.lower().endswith(".xlsx")):
        return "xlsx"
    return None


def is_table(path: str) -> bool:
    return path.lower().endswith((".csv", ".tsv"))


def why_unreadable(data: bytes) -> str | None:
    if data.startswith(_OLD_OFFICE):
        return "It is an old or encrypted Office file. Ask for it as plain .xlsx, CSV or PDF."
    if data.startswith(_ZIP):
        return (
            "It is a zip archive, as .docx, .pptx and OpenDocument files are. "
            "Unpack or convert it with run_shell, or ask for it as PDF or .xlsx."
        )
    return None
