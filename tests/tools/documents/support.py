"""Reading in this process, and documents written by hand."""

import io
import zipfile

from engine.tools.documents.converter import read_document
from engine.tools.documents.parts import ReadRequest

OFFICE = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


def lines_of(data, kind, **options):
    parts = read_document(data, ReadRequest(kind, **options)).parts
    return "\n".join(part.text for part in parts).splitlines()


def zipped(members):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return file.getvalue()


def links(**targets):
    """Each link's id is its kind."""
    entries = (
        f'<Relationship Id="{k}" Type="{OFFICE}/{k}" Target="{v}"/>' for k, v in targets.items()
    )
    return f"<Relationships>{''.join(entries)}</Relationships>"


def word_xml(content):
    return f'<root xmlns="urn:word" xmlns:r="{OFFICE}">{content}</root>'


def docx(body, **others):
    members = {f"word/{kind}.xml": word_xml(content) for kind, content in others.items()}
    members["word/_rels/document.xml.rels"] = links(**{kind: f"{kind}.xml" for kind in others})
    return zipped({"word/document.xml": word_xml(f"<body>{body}</body>"), **members})


def paragraph(text, properties=""):
    return f"<p><pPr>{properties}</pPr><r><t>{text}</t></r></p>"


def open_document(kind, body, styles=""):
    content = f"<automatic-styles>{styles}</automatic-styles><body><{kind}>{body}</{kind}></body>"
    return zipped(
        {
            "mimetype": f"application/vnd.oasis.opendocument.{kind}",
            "content.xml": f'<document-content xmlns="urn:open">{content}</document-content>',
        }
    )
