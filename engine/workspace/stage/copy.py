"""A stage that is a private copy of the workspace, for where there are no overlay mounts."""

from collections.abc import Iterable

from engine.base.text import byte_size
from engine.records.permissions import Permission, PermissionNeeded
from engine.workspace.stage.snapshot import PathStatus
from engine.workspace.stage.stage import Stage

MOST_FILES = 200_000
MOST_BYTES = 2_000_000_000


class CopyStage(Stage):
    """A stage that holds a copy of the whole workspace, refreshed before each command."""

    def _outdated(self, large: bool) -> Iterable[PathStatus]:
        if large:
            return self.real.statuses(list(self.real.changed()))
        found, size, root = [], 0, self.draft.root
        for path, status in self.real.statuses(self.real.changed()):
            found.append((path, status))
            size += status.st_size if status else 0
            # Counting stops here: the folder may be a whole home.
            if len(found) > MOST_FILES or size > MOST_BYTES:
                amount = byte_size(MOST_BYTES) if size > MOST_BYTES else f"{MOST_FILES:,} files"
                question = (
                    f"Commands run on a private copy of {root}, which means copying more than "
                    f"{amount} to {self.draft.store}. Copy it? A smaller folder would avoid this."
                )
                raise PermissionNeeded(Permission("copy", str(root), question))
        return found

    def _is_unedited(self, path: str, since: int) -> bool:
        return self.real.is_as_noted(path) or self.real.kind(path) == "folder"
