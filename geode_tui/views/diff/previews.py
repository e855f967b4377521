"""What a changed workbook, document or image looks like, since its bytes cannot be compared."""

import asyncio
import io
from dataclasses import dataclass
from itertools import zip_longest
from typing import TYPE_CHECKING

from engine.base.errors import GeodeError
from engine.base.redaction import Redactor
from engine.base.text import byte_size
from engine.tools.documents import document_format
from engine.workspace.patch import Patch
from engine.workspace.review import FileReview, TextDiff
from geode_tui.views.rows import Row, Span, row

if TYPE_CHECKING:
    from PIL.Image import Image

IMAGE_FORMATS = ("PNG", "JPEG", "GIF", "WEBP", "BMP")
MOST_PIXELS = 50_000_000
MOST_PDF_CHARACTERS = 200_000
LARGEST_KEPT = (200, 100)
"""In pixels. A terminal shows no more."""


@dataclass(frozen=True)
class Thumbnail:
    """One version of an image."""

    caption: str
    image: "Image"


@dataclass(frozen=True)
class Preview:
    """The text of a document's two versions, or an image's versions."""

    remark: str = ""
    compared: TextDiff | None = None
    thumbnails: tuple[Thumbnail, ...] = ()


async def preview_of(file: FileReview, redact: Redactor) -> Preview:
    try:
        old = await asyncio.to_thread(file.old_content)
        new = None if file.action == "deleted" else await asyncio.to_thread(file.content)
        if document_format(file.path, new or old or b""):
            old_text, new_text = [await _text(file.path, data) for data in (old, new)]
            compared = TextDiff(Patch(old_text, new_text, old_text), file.item, redact)
            if not compared.hunks:
                return Preview(
                    "Its text is the same. Something else has changed, such as its look."
                )
            return Preview("This is its text, without its formatting.", compared)
        versions = {"Before": old, "After": new} if old and new else {"": old or new}
        found = [await asyncio.to_thread(_thumbnail, *version) for version in versions.items()]
        return Preview(thumbnails=tuple(filter(None, found)))
    except (GeodeError, OSError) as error:
        return Preview(f"There is no preview. {error}")


async def _text(path: str, data: bytes | None) -> bytes:
    from engine.tools.documents.conversion import convert
    from engine.tools.documents.parts import ReadRequest

    kind = document_format(path, data) if data else None
    if data is None or kind is None:
        return b""
    request = ReadRequest(kind, enough=MOST_PDF_CHARACTERS if kind == "pdf" else None)
    document = await convert(data, request)
    parts = [part.text for part in document.parts]
    if len(parts) < document.page_count:
        parts.append(f"[The preview ends at page {len(parts)} of {document.page_count}.]")
    return "".join(f"{text}\n" for text in parts).encode(errors="replace")


def _thumbnail(name: str, data: bytes | None) -> Thumbnail | None:
    from PIL import Image, ImageOps

    try:
        opened = Image.open(io.BytesIO(data or b""), formats=IMAGE_FORMATS)
        if opened.width * opened.height > MOST_PIXELS:
            return None
        caption = f"{name} {opened.width}×{opened.height}, {byte_size(len(data or b''))}".strip()
        image = ImageOps.exif_transpose(opened).convert("RGBA")
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        return None
    image.thumbnail(LARGEST_KEPT)
    on_white = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image)
    return Thumbnail(caption, on_white.convert("RGB"))


def picture_rows(thumbnails: tuple[Thumbnail, ...], width: int, height: int) -> list[Row]:
    """The images side by side. Each cell is two pixels, whose colours are its roles."""
    if not thumbnails:
        return []
    each_width = max(width // len(thumbnails) - 2, 1)
    columns = [_column(thumbnail, each_width, max(height - 1, 1)) for thumbnail in thumbnails]
    empty = [(" " * (each_width + 2), "")]
    return [
        row(*(span for part in parts for span in part), clip=True)
        for parts in zip_longest(*columns, fillvalue=empty)
    ]


def _column(thumbnail: Thumbnail, width: int, height: int) -> list[list[Span]]:
    image = thumbnail.image.copy()
    image.thumbnail((width, height * 2))
    pixels = image.tobytes()

    def colour(x: int, y: int) -> str:
        start = 3 * (min(y, image.height - 1) * image.width + x)
        return f"#{pixels[start : start + 3].hex()}"

    lines: list[list[Span]] = [[(thumbnail.caption[:width].ljust(width + 2), "dim")]]
    for y in range(0, image.height, 2):
        cells = [("▀", f"{colour(x, y)}/{colour(x, y + 1)}") for x in range(image.width)]
        lines.append([*cells, (" " * (width + 2 - image.width), "")])
    return lines
