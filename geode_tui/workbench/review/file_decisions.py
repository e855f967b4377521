"""What a reviewer does to the file, hunk or line under the cursor."""

import asyncio
import atexit
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

from engine.base.errors import Refused
from engine.tools.documents import DOCUMENT_SUFFIXES
from engine.workspace.comments import Comment
from engine.workspace.review import FileReview
from geode_tui.views.diff.drawing import Drawing
from geode_tui.views.diff.layout import Line
from geode_tui.workbench.context import Context
from geode_tui.workbench.dialogs import Confirm, Note
from geode_tui.workbench.resilient import ResilientApp
from geode_tui.workbench.review.shown_run import ShownRun
from geode_tui.workbench.terminal import run_editor

_ONLY_SHOWN = (
    *DOCUMENT_SUFFIXES,
    *(".png", ".jpg", ".jpeg", ".gif", ".webp", ".bmp", ".txt", ".md", ".csv", ".tsv", ".json"),
)
"""Files that a desktop shows. It may run any other kind."""


@dataclass(frozen=True)
class Spot:
    """Where the cursor was when a key was pressed."""

    shown: ShownRun
    drawing: Drawing
    line: Line
    since_send_back: bool


@dataclass
class FileDecisions:
    """Each method is named as its action is. What they choose is kept with the draft."""

    app: ResilientApp
    context: Context
    spot: Spot

    @property
    def _run_id(self) -> str:
        return self.spot.shown.detail.run.id

    @property
    def _path(self) -> str:
        return self.spot.drawing.file.change.path

    @property
    def _file(self) -> FileReview:
        if file := self.spot.shown.file(self._path):
            return file
        if not self.spot.shown.is_checked:
            raise Refused("It is still being compared with your files. Try again in a moment.")
        raise Refused(f"{self._path} is not among the drafted files.")

    async def leave_out(self) -> None:
        reviews, shown = self.context.engine.reviews, self.spot.drawing.file
        if self._path in self.spot.shown.detail.run.byproducts:
            await self.context.write(reviews.take, self._run_id, self._path)
            return
        file, hunk = self._file, self.spot.line.block.hunk
        if hunk is not None and self.spot.since_send_back:
            key = self.context.key_for("since_last_look")
            raise Refused(f"Hunks are left out in the whole diff: {key} goes back to it.")
        hunk_id, is_out = None, file.is_left_out
        if hunk is not None and shown.can_choose_hunks:
            hunk_id, is_out = shown.compared.hunks[hunk].id, shown.is_left_out(hunk)
        choose = reviews.put_back if is_out else reviews.leave_out
        await self.context.write(choose, self._run_id, file.item.path, hunk_id)

    async def comment(self) -> None:
        comment = self._comment_here()
        title = f"{self._path}:{comment.line}" if comment.line else self._path
        hint = "It goes to the agent when you send this back. Empty removes it."
        note = f"{comment.quotation.strip()[:300]}\n\n{hint}".strip()
        text = await self.app.ask(Note(f"Comment on {title}", note, comment.text))
        if text is not None:
            reviews = self.context.engine.reviews
            await self.context.write(reviews.comment, self._run_id, replace(comment, text=text))

    def _comment_here(self) -> Comment:
        """The one that is there, or an empty one."""
        drawing, line, shown = self.spot.drawing, self.spot.line, self.spot.shown
        if existing := drawing.comment_on(line):
            return existing
        if line.old is None and line.new is None:
            on_file = (each for each in drawing.file.comments if not each.line)
            return next(on_file, Comment(self._path, ""))
        compared = drawing.file.compared
        if drawing.file.is_source:  # what is on the screen may have its secrets revealed
            since = self.spot.since_send_back
            compared = shown.file_diff(
                drawing.file.change, since_send_back=since, reveal=False
            ).compared
        if line.new is not None:
            return Comment(self._path, "", line.new + 1, False, compared.new.line(line.new))
        old = line.old or 0
        return Comment(self._path, "", old + 1, True, compared.old.line(old))

    async def edit_file(self) -> None:
        file, line = self._file, self.spot.line
        if file.diff is None:
            key = self.context.key_for("open_file")
            raise Refused(f"{self._path} is not text that can be edited here. {key} opens a copy.")
        content = await asyncio.to_thread(file.content)
        copy = _private_copy(self._path, content)
        await run_editor(self.app, copy, line=(line.new or line.old or 0) + 1)
        if (edited := copy.read_bytes()) != content:
            try:
                reviews = self.context.engine.reviews
                review = await self.context.write(reviews.edit, self._run_id, file, edited)
            except Refused as refusal:
                raise Refused(f"{refusal} Until you quit, your version is at {copy}.") from None
            await self._move_comments(review.file(file.item.path))
        shutil.rmtree(copy.parent)

    async def _move_comments(self, file: FileReview) -> None:
        """Keep each comment at the line that it quotes."""
        lines = file.diff.new.text.split("\n") if file.diff else []
        comments = [c for c in self.spot.drawing.file.comments if c.line and not c.on_removed_line]
        moved = [_at_its_quotation(comment, lines) for comment in comments]
        if len({comment.line for comment in moved}) == len(comments):
            for comment in (*(replace(each, text="") for each in comments), *moved):
                await self.context.write(self.context.engine.reviews.comment, self._run_id, comment)

    async def open_file(self) -> None:
        content = await asyncio.to_thread(self._file.content)
        if not self._path.lower().endswith(_ONLY_SHOWN):
            note = "The agent wrote it, and your desktop may run a file of this kind."
            if not await self.app.ask(Confirm(f"Open {self._path}?", note)):
                return
        copy = _private_copy(self._path, content)
        copy.chmod(0o400)
        program = shutil.which("open" if sys.platform == "darwin" else "xdg-open")
        if program is None:
            self.app.tell(f"No program here opens files. Until you quit, a copy is at {copy}.")
            return
        quiet = subprocess.DEVNULL
        subprocess.Popen(
            [program, copy], stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True
        )
        self.app.tell(f"Opening a read-only copy: {copy}")


def _at_its_quotation(comment: Comment, lines: list[str]) -> Comment:
    same = (number for number, text in enumerate(lines, 1) if text == comment.quotation)
    nearest = min(same, key=lambda number: abs(number - comment.line), default=comment.line)
    return replace(comment, line=nearest)


def _private_copy(path: str, content: bytes) -> Path:
    """It has the file's own name, so that a program knows its kind. It goes when we quit."""
    folder = tempfile.mkdtemp(prefix="geode-tui-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    copy = Path(folder, PurePosixPath(path).name)
    copy.write_bytes(content)
    return copy
