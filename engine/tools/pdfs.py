"""A PDF's text, page by page."""

import io

from engine.errors import ToolError


def pdf_text(data: bytes) -> str:
    from pypdf import PdfReader
    from pypdf.errors import DependencyError, FileNotDecryptedError, LimitReachedError

    try:
        reader = PdfReader(io.BytesIO(data))
        texts = [page.extract_text().strip() for page in reader.pages]
        fields = reader.get_fields() or {}
    except (DependencyError, FileNotDecryptedError):
        raise ToolError("The PDF is encrypted. Ask for a copy with no password.") from None
    except LimitReachedError:
        raise ToolError("The PDF unpacks to too much data to read safely.") from None
    # What someone typed into a form is not part of any page's text.
    answers = [f"{name}: {field['/V']}" for name, field in fields.items() if _is_answered(field)]
    if not any(texts) and not answers:
        raise ToolError("The PDF has no text layer. It may be a scan, which needs OCR.")
    pages = [
        f"[Page {number} of {len(texts)}]\n{text or '[No text layer: blank, or a picture.]'}"
        for number, text in enumerate(texts, 1)
    ]
    return "\n".join([*pages, "[Form fields]", *answers] if answers else pages)


def _is_answered(field: dict[str, object]) -> bool:
    return "/V" in field and field["/V"] != "" and field.get("/FT") != "/Sig"
