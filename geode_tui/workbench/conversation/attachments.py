"""Long pastes and images, each of which stands in the task box as a short label."""

import re
import shlex
from contextlib import suppress
from pathlib import Path

from engine.base.text import count

LONGEST_PASTE_SHOWN = 1000
MOST_LINES_SHOWN = 8

LABEL = re.compile(r"\[(?:Paste|Image) \d+(?:: [^\[\]\n]*)?\]")
_IMAGE_ENDINGS = (".png", ".jpg", ".jpeg", ".gif", ".webp")


class Attachments:
    """What the labels stand for. It is kept after sending, so that a recalled task still works."""

    def __init__(self) -> None:
        self._pastes: dict[str, str] = {}
        self._images: dict[str, bytes] = {}

    def __contains__(self, label: str) -> bool:
        return label in self._pastes or label in self._images

    def add_paste(self, text: str) -> str:
        """What to put in the box: the text itself if it is short."""
        lines = text.rstrip("\n").count("\n") + 1
        if len(text) <= LONGEST_PASTE_SHOWN and lines <= MOST_LINES_SHOWN:
            return text
        size = count(lines, "line") if lines > 1 else count(len(text), "character")
        label = f"[Paste {len(self._pastes) + 1}: {size}]"
        self._pastes[label] = text
        return label

    def add_image(self, data: bytes) -> str:
        label = f"[Image {len(self._images) + 1}]"
        self._images[label] = data
        return label

    def expanded(self, text: str) -> str:
        return LABEL.sub(lambda label: self._pastes.get(label[0], label[0]), text)

    def images_in(self, text: str) -> dict[str, bytes]:
        """By name, such as `Image 1`."""
        labels = [label for label in LABEL.findall(text) if label in self._images]
        return {label.strip("[]"): self._images[label] for label in labels}


def dropped_image(pasted: str) -> Path | None:
    """The image file that a paste names. A terminal pastes the path of a file dropped on it."""
    names = [pasted.strip()]
    if not names[0].rstrip("'\"").lower().endswith(_IMAGE_ENDINGS) or "\n" in names[0]:
        return None
    with suppress(ValueError):
        names += [" ".join(shlex.split(pasted))]
    for name in names:
        with suppress(OSError):
            if Path(name).is_absolute() and Path(name).is_file():
                return Path(name)
    return None
