"""What each decision does to the run that is on the screen, on whichever page."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial
from typing import Literal, NoReturn

from engine.base.errors import Refused
from engine.base.files import rewriting, typed_path
from engine.base.text import count, printable, shorten
from engine.loop.policy import finding
from engine.records.permissions import PermissionAnswer
from engine.records.runs import ACTIVE, CLOSED, NEEDS_A_PERSON, STOPPED, Run, Status
from engine.runtime.run_detail import RunDetail
from geode_tui.views.conversation.card import is_too_long_for_a_glance
from geode_tui.views.rows import Detail, paragraphs
from geode_tui.workbench.amendments import Amendments
from geode_tui.workbench.clipboard import copy_natively
from geode_tui.workbench.context import Context
from geode_tui.workbench.dialogs import (
    AnswerEditor,
    Ask,
    Confirm,
    Correction,
    Note,
    ReadThenConfirm,
)
from geode_tui.workbench.messages import RunChosen, TextReturned
from geode_tui.workbench.resilient import ResilientApp
from geode_tui.workbench.starting import start_run

_HELD, _WAITING = frozenset({Status.HELD}), frozenset({Status.WAITING})
_STATUSES: dict[str, frozenset[Status]] = {
    **dict.fromkeys(
        ("approve", "approve_and_commit", "revise", "edit", "judge_again", "ask_other"), _HELD
    ),
    **dict.fromkeys(("allow_once", "allow_always", "deny", "deny_always"), _WAITING),
    **dict.fromkeys(("reject", "redo"), NEEDS_A_PERSON | STOPPED),
    **dict.fromkeys(("mark_right", "mark_wrong"), CLOSED),
    "undo": frozenset({Status.DELIVERED}),
    **dict.fromkeys(("copy", "save", "follow"), frozenset(Status)),
    "resume": STOPPED,
    "rerun": CLOSED | STOPPED,
    "delete": frozenset(Status) - ACTIVE,
}
_FOR_ANOTHER_AGENTS_TURN = frozenset(
    {"approve", "reject", "judge_again", "ask_other", "mark_right", "mark_wrong"}
    | {"copy", "save", "delete"}
)
"""The rest need a draft, or our own agent."""


def applies(decision: str, run_detail: RunDetail) -> bool:
    run = run_detail.run
    if run.agent and decision not in _FOR_ANOTHER_AGENTS_TURN:
        return False
    needs = {
        "approve_and_commit": run.changes or run.git_commit,
        "undo": run.changes or run.git_commit,
        "copy": run_detail.answer,
        "save": run_detail.answer,
        "mark_right": run_detail.answer,
        "mark_wrong": run_detail.answer,
    }
    return run.status in _STATUSES[decision] and bool(needs.get(decision, True))


async def _always() -> bool:
    return True


@dataclass
class Decisions:
    """The decisions on one run, for any page. Each method is named as its action is."""

    app: ResilientApp
    context: Context
    run_detail: RunDetail
    """What the person is looking at. A decision is tied to this, never to a later reading."""
    redraw: Callable[[], Awaitable[object]]
    """Shows the run again, after its amendments have changed."""
    was_meant: Callable[[], Awaitable[bool]] = _always
    """For a page whose keys are letters: whether the key was a decision, and not typing."""

    @property
    def amendments(self) -> Amendments:
        return self.context.amendments.of(self.run)

    @property
    def run(self) -> Run:
        return self.run_detail.run

    async def approve(self) -> None:
        """Deliver the answer as it is on the screen."""
        await self._approve(self.amendments.text or self.run_detail.answer, asked=False)

    async def approve_and_commit(self) -> None:
        planned = self.run.git_commit
        suggested = planned.message if planned else shorten(self.run.request, 72)
        note = "The commit's message. With none, the changes are applied and nothing is committed."
        if (message := await self.app.ask(Note("Approve and commit", note, suggested))) is not None:
            text = self.amendments.text or self.run_detail.answer
            await self._approve(text, asked=True, commit=message)

    async def edit(self) -> None:
        amended = self.amendments
        dialog = AnswerEditor("Edit the answer", amended.unfinished_text or self.run_detail.answer)
        edited = await self.app.ask(dialog)
        amended.unfinished_text = dialog.editor.text
        if edited is not None:
            amended.text = edited if edited.strip() else None
            await self.redraw()
            await self._approve(edited, asked=True)

    async def _approve(self, text: str, *, asked: bool, commit: str | None = None) -> None:
        reviews = self.context.engine.reviews
        if reviews.is_override(self.run):
            note = f"{self.run.cause}\n\nDelivering it is recorded as an override."
            if not await self.app.ask(Confirm("Deliver against the verdict?", note)):
                return
        elif not asked and not await self.was_meant():
            return
        try:
            await self.context.write(
                reviews.approve, self.run.id, shown=self.run.digest, text=text, commit=commit
            )
        except Refused as refusal:
            if asked and self.context.engine.ledger.run(self.run.id).status is not Status.HELD:
                self._keep_in_task_box(text, refusal)
            raise

    def _keep_in_task_box(self, typed: str, refusal: Refused) -> NoReturn:
        self.app.post_message(TextReturned(typed))
        raise Refused(f"{refusal} Your text is in the task box.") from None

    async def reject(self) -> None:
        note = "Why? None of its changes will be applied."
        if self.run.agent:
            note = "Why? This records your view, and its changes stay in your files."
        dialog = Correction("Reject", note)
        if (reason := await self.app.ask(dialog)) is not None:
            reject, remember = self.context.engine.reviews.reject, dialog.remember
            await self.context.write(reject, self.run.id, reason, remember=remember)

    async def revise(self, drafted_note: str = "") -> None:
        question = "What should the agent do differently?"
        if comments := self.context.engine.reviews.comments(self.run):
            question = f"With {count(len(comments), 'comment')} on the diff. Anything to add?"
        if not drafted_note and any(change.conflict for change in self.run.changes):
            drafted_note = "Keep my edits, and redo what is still needed. "
        dialog = Correction("Send back", question, drafted_note)
        note = await self.app.ask(dialog)
        if note is not None and (note or comments):
            engine, options = self.context.engine, self.context.options
            try:
                await start_run(
                    self.app,
                    self.context,
                    partial(
                        engine.revise, self.run.id, note, options=options, remember=dialog.remember
                    ),
                )
            except Refused as refusal:
                self._keep_in_task_box(note, refusal)

    async def judge_again(self, engine: Literal["llm", "jev"] | None = None) -> None:
        if not await self.was_meant():
            return
        self.app.tell("Asking the judge…")
        run = await self.context.engine.judge_again(self.run.id, engine)
        self.app.clear_notifications()
        if run.verdict:
            self.app.tell(finding(run.verdict))

    async def ask_other(self) -> None:
        was_llm = self.run.verdict is None or self.run.verdict.engine == "llm"
        await self.judge_again("jev" if was_llm else "llm")

    async def redo(self) -> None:
        note = "This run is rejected, and its task starts again on the files as they are now."
        if await self.app.ask(Confirm("Redo the task?", note)):
            await self._start_and_watch(partial(self.context.engine.redo, self.run.id))

    async def rerun(self) -> None:
        if await self.was_meant():
            await self._start_and_watch(partial(self.context.engine.rerun, self.run.id))

    async def resume(self) -> None:
        engine, options = self.context.engine, self.context.options
        if await self.was_meant():
            await self._start_and_watch(partial(engine.resume, self.run.id, options=options))

    async def allow_once(self) -> None:
        await self._answer("once")

    async def allow_always(self) -> None:
        await self._answer("always")

    async def deny(self) -> None:
        if (reason := await self.app.ask(Note("Deny", "Why? The agent is told."))) is not None:
            await self._answer("deny", reason)

    async def deny_always(self) -> None:
        await self._answer("never")

    async def undo(self) -> None:
        note = f"This puts back {count(len(self.run.changes), 'file')}, and cannot be reversed."
        if await self.app.ask(Confirm("Undo this run?", note)):
            await self.context.write(self.context.engine.reviews.undo, self.run.id)

    async def mark_right(self) -> None:
        if await self.was_meant():
            await self.context.write(self.context.engine.reviews.mark, self.run.id, "right")

    async def mark_wrong(self) -> None:
        if await self.was_meant():
            await self.context.write(self.context.engine.reviews.mark, self.run.id, "wrong")

    async def copy(self) -> None:
        text = printable(self.run_detail.answer)
        if await asyncio.to_thread(copy_natively, text):
            self.app.tell("Copied.")
            return
        self.app.copy_to_clipboard(text)
        self.app.tell(
            "No clipboard program took it. The terminal was asked to copy it, and may not have. "
            f"{self.context.key_for('save')} saves it to a file.",
            "warning",
        )

    async def save(self) -> None:
        suggestion = f"{'answer' if self.run.delivered_at else 'undelivered'}-{self.run.id}.md"
        note = f"A file's path, from {self.context.workspace}."
        if not (name := await self.app.ask(Ask("Save the answer", note, suggestion))):
            return
        path = typed_path(name.strip(), self.context.workspace)
        self.context.engine.ownership.check_target(path)
        if path.exists() and not await self.app.ask(Confirm("Replace this file?", str(path))):
            return
        with rewriting(path) as file:
            file.write(self.run_detail.answer.rstrip("\n") + "\n")
        self.app.tell(f"Saved to {path}.")

    async def follow(self) -> None:
        self.app.post_message(RunChosen(self.run.id))

    async def delete(self) -> None:
        note = "Its record, its draft and its undo are removed for good."
        if self.run.agent:
            note = "Its record is removed for good."
        if await self.app.ask(Confirm(f"Delete run {self.run.id}?", note)):
            await self.context.write(self.context.engine.delete, [self.run.id])

    async def _start_and_watch(self, queue: Callable[[], Run]) -> None:
        if run := await start_run(self.app, self.context, queue):
            self.app.post_message(RunChosen(run.id))

    async def _answer(self, answer: PermissionAnswer, reason: str = "") -> None:
        shown = self.run.permission.question if self.run.permission else ""
        if answer in ("once", "always") and is_too_long_for_a_glance(shown):
            whole = Detail("This is too long for one glance", partial(paragraphs, shown))
            if not await self.app.ask(ReadThenConfirm(whole)):
                return
        elif answer != "deny" and not await self.was_meant():
            return
        engine = self.context.engine
        await start_run(
            self.app, self.context, partial(engine.answer, self.run.id, answer, reason, shown=shown)
        )
