"""What approving a draft would do now, given the reviewer's choices and the user's edits."""

import hashlib
import json
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from functools import cached_property

from engine.base.errors import Conflict
from engine.records.commits import Commit
from engine.workspace.choices import Choices
from engine.workspace.draft import Draft
from engine.workspace.entries import Change, Entry
from engine.workspace.items import Item, group, without
from engine.workspace.reconcile import Outcome, Reconciler
from engine.workspace.transitions import Transition, to_transitions


def digest(text: str, changes: Iterable[Change], commit: Commit | None = None) -> str:
    """A hash of an answer with the exact changes, and any commit, that come with it."""

    def fields(value: Change | Entry | Commit) -> dict[str, object]:
        # With no empty `origin`, a run that version 0.1 held still has the digest that it had.
        return {name: v for name, v in vars(value).items() if name != "origin" or v}

    ordered = sorted(changes, key=lambda change: change.path)
    parts = [text, ordered, commit] if commit else [text, ordered]
    return hashlib.sha256(json.dumps(parts, default=fields).encode()).hexdigest()


class Proposal:
    """A draft, with the reviewer's choices made, fitted to the workspace.

    Each file is looked at once, when it is first asked about. So all that one proposal says
    agrees, and a new proposal is needed to see a later edit.
    """

    def __init__(self, draft: Draft, changes: Mapping[str, Change], choices: Choices) -> None:
        self.draft, self._changes, self.choices = draft, changes, choices
        self.transitions = to_transitions(changes)
        if choices.edits:
            self.transitions = list(map(self._with_hand_edit, self.transitions))
        self.items = group(self.transitions, draft.is_ignored_folder)
        self._outcomes: dict[Transition, Outcome] = {}

    def with_choices(self, choices: Choices) -> "Proposal":
        return self if choices == self.choices else Proposal(self.draft, self._changes, choices)

    def left_out_because(self, path: str) -> list[str]:
        """The reviewer's choices of which each one keeps an item out."""
        chosen = self.choices.files
        return [one for one in chosen if path in without(self.transitions, self.items, [one])[1]]

    @property
    def left_out(self) -> Collection[str]:
        """The items that the reviewer left out, and those that cannot do without them."""
        return self._selection[1] if self.choices.files else ()

    def left_out_hunks(self, path: str) -> list[str]:
        """A choice outlives its hunk, in case that is made again. These are the ones in force."""
        if path not in self.choices.hunks or path not in self.items:
            return []
        patch = self.outcome(self.items[path].main).patch
        present = {edit.hunk for edit in patch.edits} if patch else set()
        return [hunk for hunk in self.choices.hunks[path] if hunk in present]

    @cached_property
    def choices_in_force(self) -> Choices:
        hunks = {path: self.left_out_hunks(path) for path in self.choices.hunks}
        return Choices(
            sorted(self.left_out),
            {path: ids for path, ids in hunks.items() if ids},
            {path: edit for path, edit in self.choices.edits.items() if path not in self.left_out},
        )

    def outcome(self, one: Transition) -> Outcome:
        """What becomes of one of `transitions`."""
        if one not in self._outcomes:
            chosen = self._selection[0].get(one) if self.choices.files else one
            hunks = self.choices.hunks.get(one.new or "", ())
            self._outcomes[one] = (
                self._reconciler.outcome(chosen, hunks) if chosen else Outcome(None)
            )
        return self._outcomes[one]

    def conflict(self, item: Item) -> str:
        """Why an item cannot be applied. Empty if it can."""
        return next(filter(None, (self.outcome(one).conflict for one in item.transitions)), "")

    def conflicts(self) -> dict[str, str]:
        reasons = {path: self.conflict(item) for path, item in self.items.items()}
        return {path: reason for path, reason in reasons.items() if reason}

    def merged(self) -> list[str]:
        """The files in which the user's edits and the draft's are combined."""
        return [path for path, item in self.items.items() if self.outcome(item.main).merged]

    def plan(self) -> list[Transition]:
        """What to write. Raises `Conflict` if any of it cannot be written."""
        if conflicts := self.conflicts():
            raise Conflict(conflicts)
        return [one for one in self._made() if not one.is_idle]

    def digest(self, of_draft: str) -> str:
        """A hash of the result. It is the draft's own unless a choice or a merge alters that."""
        merges = [self.outcome(self.items[path].main).transition for path in self.merged()]
        if not (merges or self.choices_in_force):
            return of_draft
        text = json.dumps([of_draft, self.choices_in_force, merges], default=vars, sort_keys=True)
        return hashlib.sha256(text.encode()).hexdigest()

    def _made(self) -> list[Transition]:
        outcomes = (self.outcome(one) for item in self.items.values() for one in item.transitions)
        return [outcome.transition for outcome in outcomes if outcome.transition]

    @cached_property
    def _selection(self) -> tuple[dict[Transition, Transition], set[str]]:
        return without(self.transitions, self.items, self.choices.files)

    @cached_property
    def _reconciler(self) -> Reconciler:
        chosen = self._selection[0].values() if self.choices.files else self.transitions
        return Reconciler(self.draft.root, self.draft.blobs, chosen)

    def _with_hand_edit(self, one: Transition) -> Transition:
        edit = self.choices.edits.get(one.new or "")
        return replace(one, before=edit.before, after=edit.after) if edit else one
