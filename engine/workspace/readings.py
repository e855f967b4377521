"""Which version of each file the agent knows, so that it never replaces one it has not seen."""

import hashlib
import math
from collections.abc import Collection, Mapping

from engine.workspace.entries import Change, Entry, file_hash
from engine.workspace.transitions import destinations

ABSENT = ""
OUTDATED = "outdated"
"""In place of a hash, for a file that has changed in a way that the agent has not seen."""


class Readings:
    """The hash of each file of the draft as the agent last read or wrote it, through a thread."""

    def __init__(self) -> None:
        self.versions: dict[str, str] = {}
        self.since = math.inf
        """When the thread began. A file that is older than this cannot have been misread."""
        self._unrecorded: dict[str, str] = {}
        self._lines_seen: dict[tuple[str, str], int] = {}

    def note(self, path: str, version: str) -> None:
        self.versions[path] = self._unrecorded[path] = version

    def take_unrecorded(self, leaving: Collection[str] = ()) -> dict[str, str]:
        """What has been noted since the last call, for the run's timeline."""
        paths = [path for path in self._unrecorded if path not in leaving and path.isprintable()]
        return {path: self._unrecorded.pop(path) for path in paths}

    def saw(self, path: str, data: bytes, text: str, shown: str) -> None:
        """Note that the agent was shown some of a file, whose redacted text is `text`.

        A file that differs from an earlier reading counts only once all of it has been shown, in
        order, since one page does not tell what changed on another.
        """
        version = hashlib.sha256(data).hexdigest()
        known = self.versions.get(path, version)
        is_known = known in (version, ABSENT) or self._is_all_seen((path, version), text, shown)
        self.note(path, version if is_known else known)

    def is_current(self, path: str, version: str, changed_at: float) -> bool:
        """Whether all that the agent may have learned of a file, by any tool, still holds."""
        if path in self.versions:
            return self.versions[path] == version
        return changed_at < self.since

    def follow(self, earlier: Mapping[str, Change], later: Mapping[str, Change]) -> None:
        """Carry what the agent knows through its own edits, moves and deletions."""
        places, known = destinations(earlier), dict(self.versions)
        for path in earlier.keys() | later.keys():
            if earlier.get(path) == later.get(path):
                continue
            if path in later:
                now = later[path].after
                origin = now.origin if now else ""
            else:  # it is as the workspace has it again
                now, origin = earlier[path].before, path
            source = places.get(origin, origin) or path
            if source in known:
                was = earlier[source].after if source in earlier else later[source].before
                if was and was.is_unread and was.origin in later:
                    was = later[was.origin].before
                self.note(path, _carried_over(known[source], was, now))
            elif path in known:
                self.note(path, OUTDATED)

    def _is_all_seen(self, key: tuple[str, str], text: str, shown: str) -> bool:
        lines = [line for line in map(str.rstrip, text.split("\n")) if line]
        shown = "".join(f"{line.rstrip()}\n" for line in shown.split("\n"))
        seen, position = self._lines_seen.get(key, 0), 0
        while seen < len(lines) and (found := shown.find(f"{lines[seen]}\n", position)) >= 0:
            position = found + len(lines[seen])
            seen += 1
        self._lines_seen[key] = seen
        return seen == len(lines)


def _carried_over(known: str, was: Entry | None, now: Entry | None) -> str:
    """What the agent knows of a file once it has changed it. An unseen edit stays unseen."""
    if now is None or now.kind != "file":
        return ABSENT
    if now.is_unread or known != (file_hash(was) or ABSENT):
        return known
    return now.content
