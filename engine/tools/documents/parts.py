"""What a reader is asked for, and what it gives back."""

import re
from dataclasses import dataclass, field

from engine.base.errors import ToolError
from engine.tools.documents import DocumentFormat


@dataclass(frozen=True)
class ReadRequest:
    """How to read a document. Each reader uses the fields that apply to its format."""

    format: DocumentFormat
    pages: str = ""
    """A PDF's pages, such as "1,4-6". Empty means all."""
    enough: int | None = None
    """A PDF's reader may stop once it has this many characters."""
    pictures: bool = False
    """Whether to draw a PDF's scanned pages."""
    url: str = ""
    """Where a web page came from."""
    charset: str = ""
    """The label that a web page's server gave."""
    whole: bool = False
    """Whether to keep a web page's menus and hidden text."""
    as_cells: bool = False
    """Whether to give a workbook's sheets as `rows`, in place of text."""


@dataclass(frozen=True)
class Part:
    """A page, a slide or a sheet, or all of a document that has no such parts."""

    text: str
    place: str = ""
    """How to name it to a reader, such as `page 3`."""
    number: int = 0
    """Of a page or a slide, counting from 1."""
    sheet: str = ""
    picture: str = ""
    """A scanned page as a JPEG, in base64."""
    is_unread: bool = False
    """Whether it is a scan with no text."""
    rows: list[tuple[int, list[str]]] = field(default_factory=list)
    """A sheet's rows that have content: the number and the cells of each."""


@dataclass(frozen=True)
class Document:
    """The parts that were read."""

    parts: list[Part]
    heading: str = ""
    """What to say before the parts."""
    page_count: int = 0
    """All its pages or slides, read or not."""


def slide_part(text: str, number: int, total: int, *, is_hidden: bool) -> Part:
    heading = f"[Slide {number} of {total}{' (hidden)' if is_hidden else ''}]"
    return Part(f"{heading}\n{text}".strip(), f"slide {number}", number)


def chosen_pages(choice: str, total: int) -> list[int]:
    """The numbers in a choice such as "1,4-6,9-", in order. A range may run past the end."""
    chosen: set[int] = set()
    for item in (choice.replace(" ", "") or "1-").split(","):
        match = re.fullmatch(r"(\d{1,9})(-(\d{0,9}))?", item)
        if not match:
            raise ToolError('Give `pages` as "3", "3-5", "3-" or "1,4-6".')
        first = int(match[1])
        last = int(match[3] or total) if match[2] else first
        if not 1 <= first <= total:
            raise ToolError(f"There is no page {first}: it has {total:,}, counting from 1.")
        if last < first:
            raise ToolError(f"The range {item} runs backwards.")
        chosen.update(range(first, min(last, total) + 1))
    return sorted(chosen)


def page_ranges(numbers: list[int]) -> str:
    """Ascending numbers, written as `chosen_pages` takes them."""
    ranges: list[list[int]] = []
    for number in numbers:
        if ranges and ranges[-1][1] == number - 1:
            ranges[-1][1] = number
        else:
            ranges.append([number, number])
    return ",".join(str(first) if first == last else f"{first}-{last}" for first, last in ranges)
