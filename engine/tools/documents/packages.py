"""The zip of XML files that Office and OpenDocument formats are.

Elements come without their namespaces. The Strict and Transitional forms of an Office format
differ in little else, and writers disagree about prefixes.
"""

import io
import posixpath
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import IO, Any
from urllib.parse import unquote

from lxml import etree

from engine.base.errors import ToolError
from engine.base.text import byte_size

LARGEST_UNPACKED = 200_000_000

Element = Any

_PARSING = {"resolve_entities": False, "huge_tree": True, "remove_comments": True}


@dataclass(frozen=True)
class Relationship:
    """A link from one member of an Office file to another member, or to a URL."""

    kind: str
    target: str


class Package:
    """An opened file. Members are found whatever the case or the slashes of their names."""

    def __init__(self, data: bytes) -> None:
        self._archive = zipfile.ZipFile(io.BytesIO(data))
        self._members = {
            member.filename.replace("\\", "/").lstrip("/").lower(): member
            for member in self._archive.infolist()
        }
        self._unpacked: dict[str, int] = {}
        if self.xml("META-INF/manifest.xml").find(".//encryption-data") is not None:
            raise ToolError("It is encrypted. Ask for a copy with no password.")

    def __contains__(self, name: str) -> bool:
        return name.lower() in self._members

    def xml(self, name: str) -> Element:
        """A member's root, or an empty element if there is no such member."""
        if name not in self:
            return etree.Element("missing")
        root = etree.parse(self._open(name), etree.XMLParser(**_PARSING, remove_pis=True))
        return without_namespaces(root.getroot())

    def stream(self, name: str, *tags: str) -> Iterator[Element]:
        """The elements with these tags, namespaces kept. Each is emptied after its turn."""
        wanted = [f"{{*}}{tag}" for tag in tags]
        for _, element in etree.iterparse(self._open(name), tag=wanted, **_PARSING):
            yield element
            element.clear()

    def relationships(self, name: str) -> dict[str, Relationship]:
        folder, file = posixpath.split(name)
        found = {}
        for link in self.xml(posixpath.join(folder, "_rels", f"{file}.rels")):
            target = link.get("Target", "")
            if link.get("TargetMode") != "External":
                target = posixpath.join("/", folder, unquote(target).replace("\\", "/"))
                target = posixpath.normpath(target).lstrip("/")
            found[link.get("Id")] = Relationship(link.get("Type", "").rpartition("/")[2], target)
        return found

    def related(self, name: str, kind: str) -> list[str]:
        return [link.target for link in self.relationships(name).values() if link.kind == kind]

    def related_xml(self, name: str, kind: str) -> Element:
        return self.xml(next(iter(self.related(name, kind)), ""))

    def main_member(self, usual: str) -> str:
        name = next(iter(self.related("", "officeDocument")), usual)
        self.require(name)
        return name

    def require(self, name: str) -> None:
        if name not in self:
            raise ValueError(f"it has no {name}")

    def check_size(self, names: list[str]) -> None:
        """Counts members towards the limit. Pictures are never opened, so they do not count."""
        for name in names:
            self.require(name)
            self._unpacked[name.lower()] = self._members[name.lower()].file_size
        if sum(self._unpacked.values()) > LARGEST_UNPACKED:
            raise ToolError(f"It unpacks to over {byte_size(LARGEST_UNPACKED)}.")

    def _open(self, name: str) -> IO[bytes]:
        self.check_size([name])
        return self._archive.open(self._members[name.lower()])


@cache
def local_name(name: str) -> str:
    return name.rpartition("}")[2]


def without_namespaces(root: Element) -> Element:
    """An attribute that names a relationship, such as `r:id`, becomes `link-id`."""
    for element in root.iter(etree.Element):
        element.tag = local_name(element.tag)
        for name, value in element.items():
            if name.startswith("{"):
                prefix = "link-" if "/relationships}" in name else ""
                element.set(prefix + local_name(name), value)
    return root


def attribute(element: Element, path: str, name: str = "val") -> str | None:
    """An attribute of the first element at a path."""
    found = element.find(path)
    return None if found is None else found.get(name)


def is_true(value: str | None) -> bool:
    return value in ("1", "true", "on")
