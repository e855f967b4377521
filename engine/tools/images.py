"""Checks that providers accept an image. One that they refuse would fail every later request."""

import re
import struct

from engine.base.errors import ToolError
from engine.base.text import byte_size
from engine.records.model import Image

LARGEST_IMAGE = 3_700_000
"""Under 5 MB as base64."""
LONGEST_SIDE = 8000

_SIGNATURES = {
    "image/png": rb"\x89PNG\r\n\x1a\n",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8[79]a",
    "image/webp": rb"RIFF.{4}WEBP",
}
_JPEG_FRAMES = set(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}


def as_image(data: bytes) -> Image | None:
    for media_type, signature in _SIGNATURES.items():
        if re.match(signature, data, re.DOTALL):
            return Image(media_type, data)
    return None


def check_image(image: Image) -> None:
    """Raise unless the bytes are what the media type says, and within the limits."""
    found = as_image(image.data)
    if found is None:
        raise ToolError("Its data is not PNG, JPEG, GIF or WebP.")
    if found.media_type != image.media_type:
        raise ToolError(f"Its data is {found.media_type}, not {image.media_type!r:.60}.")
    checked_size(image)


def checked_size(image: Image) -> tuple[int, int]:
    """Width and height from the header. The pixels are never unpacked."""
    if len(image.data) > LARGEST_IMAGE:
        raise ToolError(f"The image is over {byte_size(LARGEST_IMAGE)}. Make a smaller copy.")
    try:
        width, height = _size(image)
    except (struct.error, IndexError):
        width = height = 0
    if not width or not height:
        raise ToolError("The image is damaged.")
    if max(width, height) > LONGEST_SIDE:
        raise ToolError(f"The image is over {LONGEST_SIDE} pixels long. Make a smaller copy.")
    return width, height


def _size(image: Image) -> tuple[int, ...]:
    data = image.data
    match image.media_type, data[12:16]:
        case "image/png", b"IHDR":
            return struct.unpack_from(">II", data, 16)
        case "image/gif", _:
            return struct.unpack_from("<HH", data, 6)
        case "image/webp", b"VP8 ":
            return tuple(side & 0x3FFF for side in struct.unpack_from("<HH", data, 26))
        case "image/webp", b"VP8L":
            (bits,) = struct.unpack_from("<I", data, 21)
            return (bits & 0x3FFF) + 1, (bits >> 14 & 0x3FFF) + 1
        case "image/webp", b"VP8X":
            sides = struct.unpack_from("3s3s", data, 24)
            return tuple(int.from_bytes(side, "little") + 1 for side in sides)
        case "image/jpeg", _:
            at = 2
            while (marker := data[at + 1]) not in _JPEG_FRAMES:
                at += 1 if marker == 0xFF else 2 + int.from_bytes(data[at + 2 : at + 4])
            return struct.unpack_from(">HH", data, at + 5)[::-1]
    return 0, 0
