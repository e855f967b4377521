"""The conversation's side of a decision: its card, its choices, and a "yes" that was typed."""

from engine.base.text import shorten
from engine.records.runs import Status
from engine.runtime.run_detail import RunDetail
from geode_tui.views.conversation.card import (
    CardContent,
    held_card,
    permission_card,
    size_of,
    standing_row,
)
from geode_tui.views.rows import row
from geode_tui.workbench.actions import short_key
from geode_tui.workbench.context import Context
from geode_tui.workbench.conversation.card import CardChoice
from geode_tui.workbench.conversation.replies import TypedDecision
from geode_tui.workbench.decisions import Decisions, applies
from geode_tui.workbench.dialogs import Confirm, Pick

_DECISIONS = {
    "accept": ("approve", "allow_once"),
    "decline": ("deny", "reject"),
    "accept_always": ("allow_always",),
    "undo_changes": ("undo",),
    "copy_answer": ("copy",),
    "save_answer": ("save",),
    "ask_judge_again": ("judge_again",),
}
"""For each of the conversation's actions, the decisions that it can stand for."""

_TYPED: dict[TypedDecision, str] = {
    "agree": "accept",
    "always": "accept_always",
    "refuse": "decline",
}


def decision_for(action: str, detail: RunDetail) -> str | None:
    """The name of the decision that an action makes on this run, if it makes one."""
    return next((name for name in _DECISIONS[action] if applies(name, detail)), None)


def card_for(
    context: Context, detail: RunDetail, *, is_tall: bool
) -> tuple[CardContent, list[CardChoice]]:
    run = detail.run

    def choice(label: str, action: str) -> CardChoice:
        return CardChoice(label, short_key(context.key_for(action)), action)

    if run.status is Status.WAITING:
        always = CardChoice("Allow from now on", "/always", "accept_always")
        return permission_card(run), [
            choice("Allow once", "accept"),
            choice("Deny", "decline"),
            always,
        ]
    is_override = context.engine.reviews.is_override(run)
    content = held_card(detail, is_override=is_override, most_doubts=3 if is_tall else 1)
    if context.amendments.of(run).text:
        content.rows.insert(0, row(("Approving delivers your edit of this answer.", "warn")))
    choices = [
        choice("Approve anyway" if is_override else "Approve", "accept"),
        choice("Open the diff" if run.changes else "Review", "show_review"),
        choice("Reject", "decline"),
    ]
    if any(change.conflict and not change.left_out for change in run.changes):
        del choices[0]  # approving would be refused
    if run.best_of:
        content.rows.append(standing_row(run.id, context.engine.ledger.attempts(run)))
        return content, [
            choice("Compare the attempts", "show_review"),
            choice("Approve this one anyway" if is_override else "Approve this one", "accept"),
            choice("Reject all", "decline"),
        ]
    if run.verdict and not run.verdict.admitted:
        return content, [*choices, CardChoice("", "/judge-again", "ask_judge_again")]
    return content, [*choices, CardChoice("or type a change")]


async def offer(decisions: Decisions, typed: TypedDecision, text: str) -> bool:
    """Offer the decision that a message stands for. False if it is for the agent after all."""
    app, run = decisions.app, decisions.run
    name = decision_for(_TYPED[typed], decisions.run_detail) or "approve"
    note = "What you typed was not sent to the agent."
    if run.status is Status.HELD and run.not_done == "needs_input":
        options = [(f"Answer its question with “{text}”", ""), (f"{name.capitalize()} it", "")]
        choice = await app.ask(Pick("The agent asked you a question", options))
        if choice != 1:
            return choice is None
    elif name == "approve" and not decisions.context.engine.reviews.is_override(run):
        kept = [change for change in run.changes if not change.left_out]
        effect = f"This applies its changes: {size_of(kept)}. " if kept else ""
        effect += "It makes a commit. " if run.git_commit else ""
        if not await app.ask(Confirm("Approve it?", effect + note)):
            return True
    elif name.startswith("allow"):
        title = "Allow it once?" if name == "allow_once" else "Allow it here from now on?"
        subject = shorten(run.permission.subject, 300) if run.permission else ""
        if not await app.ask(Confirm(title, f"{subject}\n\n{note}")):
            return True
    await getattr(decisions, name)()
    return True
