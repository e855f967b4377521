"""Documents as text. This module tells what kind a file is, by its bytes first and its name second.

`showing` and `conversion` are what the tools call. Each format's reader runs in a child process.
"""

import io
import re
from pathlib import PurePosixPath
from typing import Literal

DocumentFormat = Literal["pdf", "xlsx", "xls", "ods", "docx", "pptx", "odt", "odp", "ipynb", "html"]

_ZIP = b"PK\x03\x04"
_OLD_OFFICE = b"\xd0\xcf\x11\xe0"
_ZIPPED_BY_SUFFIX: dict[str, DocumentFormat] = {
    **dict.fromkeys((".xlsx", ".xlsm", ".xltx"), "xlsx"),
    **dict.fromkeys((".docx", ".docm", ".dotx"), "docx"),
    **dict.fromkeys((".pptx", ".pptm", ".ppsx"), "pptx"),
    ".ods": "ods",
    ".odt": "odt",
    ".odp": "odp",
}
_ZIPPED_BY_MEMBER: dict[str, DocumentFormat] = {
    "xl/workbook.xml": "xlsx",
    "word/document.xml": "docx",
    "ppt/presentation.xml": "pptx",
}
_OPEN_DOCUMENTS: dict[bytes, DocumentFormat] = {
    b"opendocument.spreadsheet": "ods",
    b"opendocument.text": "odt",
    b"opendocument.presentation": "odp",
}
DOCUMENT_SUFFIXES = (".pdf", ".xls", ".ipynb", *_ZIPPED_BY_SUFFIX)


def is_pdf(data: bytes, *, claimed: bool = False) -> bool:
    """Readers allow a little before the header, but only a name or a type makes that a PDF."""
    return b"%PDF-" in data[: 1024 if claimed else 5]


def document_format(path: str, data: bytes) -> DocumentFormat | None:
    """The format of a document that is not text, and so cannot be edited as text."""
    suffix = PurePosixPath(path).suffix.lower()
    if is_pdf(data, claimed=suffix == ".pdf"):
        return "pdf"
    if data.startswith(_ZIP):
        return _zipped_format(data) or _ZIPPED_BY_SUFFIX.get(suffix)
    if data.startswith(_OLD_OFFICE) and not _has_stream(data, "EncryptedPackage"):
        is_other = _has_stream(data, "WordDocument") or _has_stream(data, "PowerPoint Document")
        if suffix == ".xls" or (_has_stream(data, "Workbook") and not is_other):
            return "xls"
    return None


def readable_format(path: str, data: bytes) -> DocumentFormat | None:
    """The same, or the format of a text file that people never see as its source."""
    suffix = PurePosixPath(path).suffix.lower()
    if suffix == ".ipynb":
        return "ipynb"
    # Banks and reporting tools export web pages under these names, and Office opens them.
    is_named_for_office = suffix in (".xls", ".doc") and not data.startswith((_ZIP, _OLD_OFFICE))
    if is_named_for_office and re.search(rb"(?i)<html|<table", data[:1024]):
        return None if b"<Workbook" in data[:1024] else "html"
    return document_format(path, data)


def is_table(path: str) -> bool:
    return path.lower().endswith((".csv", ".tsv"))


def why_unreadable(data: bytes) -> str | None:
    if data.startswith(_OLD_OFFICE):
        if _has_stream(data, "EncryptedPackage"):
            return "It is an encrypted Office file. Ask for a copy with no password."
        return "It is an old Office file, such as .doc or .ppt. Ask for it as .docx, .pptx or PDF."
    if data.startswith(_ZIP):
        if b"xl/workbook.bin" in data:
            return "It is a binary workbook (.xlsb). Ask for it as .xlsx."
        return "It is a zip archive. Unpack it with run_shell."
    return None


def _zipped_format(data: bytes) -> DocumentFormat | None:
    import zipfile

    for media_type, kind in _OPEN_DOCUMENTS.items():
        if media_type in data[:100]:
            return kind
    try:
        names = zipfile.ZipFile(io.BytesIO(data)).namelist()
    except (zipfile.BadZipFile, NotImplementedError, ValueError):
        return None
    return next((kind for member, kind in _ZIPPED_BY_MEMBER.items() if member in names), None)


def _has_stream(data: bytes, name: str) -> bool:
    return f"{name}\0".encode("utf-16-le") in data
