"""Small documents, made as the tests need them."""

import io
import struct
import zipfile
import zlib

from openpyxl import Workbook
from pypdf import PdfWriter
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject

SECRET = "ghp_" + "Zq7" * 12


def names(**entries):
    return DictionaryObject(
        {
            NameObject(f"/{key}"): NameObject(value) if type(value) is str else value
            for key, value in entries.items()
        }
    )


def pdf(*pages, change=lambda writer: None):
    """Each page has one line of text."""
    return drawn_pdf(*(f"BT /F1 12 Tf 10 100 Td ({text}) Tj ET" for text in pages), change=change)


def drawn_pdf(*pages, change=lambda writer: None):
    """Each page is given as drawing operators."""
    writer = PdfWriter()
    font = names(Type="/Font", Subtype="/Type1", BaseFont="/Helvetica")
    for content in pages:
        page = writer.add_blank_page(600, 600)
        page[NameObject("/Resources")] = names(Font=names(F1=font))
        stream = DecodedStreamObject()
        stream.set_data(content.encode())
        page.replace_contents(stream.flate_encode())
    change(writer)
    writer.write(file := io.BytesIO())
    return file.getvalue()


def xlsx(change=lambda workbook: None, **sheets):
    workbook = Workbook()
    workbook.remove(workbook.active)
    for title, rows in sheets.items():
        sheet = workbook.create_sheet(title)
        for row in rows:
            sheet.append(row)
    change(workbook)
    workbook.save(file := io.BytesIO())
    return file.getvalue()


def repacked(archive, change):
    """A zip file with `change` applied to the bytes of each member."""
    file = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(archive)) as old, zipfile.ZipFile(file, "w") as new:
        for name in old.namelist():
            new.writestr(name, change(old.read(name)))
    return file.getvalue()


def png(width=3, height=2):
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + zlib.crc32(kind + data).to_bytes(4)

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, 8, 0, 0, 0, 0))
    pixels = chunk(b"IDAT", zlib.compress(bytes((width + 1) * height)))
    return b"\x89PNG\r\n\x1a\n" + header + pixels + chunk(b"IEND", b"")
