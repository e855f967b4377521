"""A PDF's text, page by page."""

import io
from typing import TYPE_CHECKING

from engine.base.errors import ToolError

if TYPE_CHECKING:
    from pypdf import PdfReader


def pdf_text(data: bytes) -> str:
    from pypdf import PdfReader
    from pypdf.errors import DependencyError, FileNotDecryptedError, LimitReachedError

    try:
        reader = PdfReader(io.BytesIO(data))
        texts = [page.extract_text().strip() for page in reader.pages]
    except (DependencyError, FileNotDecryptedError):
        raise ToolError("The PDF is encrypted. Ask for a copy with no password.") from None
    except LimitReachedError:
        raise ToolError("The PDF unpacks to too much data to read safely.") from None
    answers = _form_answers(reader)
    if not any(texts) and not answers:
        raise ToolError("The PDF has no text layer. It may be a scan, which needs OCR.")
    pages = [
        f"[Page {number} of {len(texts)}]\n{text or '[No text layer: blank, or a picture.]'}"
        for number, text in enumerate(texts, 1)
    ]
    return "\n".join([*pages, "[Form fields]", *answers] if answers else pages)


def _form_answers(reader: "PdfReader") -> list[str]:
    """What someone typed into a form, which is not part of any page's text."""
    try:
        return [
            f"{name}: {field['/V']}"
            for name, field in (reader.get_fields() or {}).items()
            if field.get("/V", "") != "" and field.get("/FT") != "/Sig"
        ]
    except Exception:  # noqa: BLE001 - a damaged form must not cost the pages
        return ["[They are damaged, and were not read.]"]
