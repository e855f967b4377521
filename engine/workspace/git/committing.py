"""Makes the commit for an approval, without yet changing any branch, index or file."""

import os
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from engine.base.errors import Refused
from engine.base.files import make_private_folder
from engine.base.redaction import Redactor
from engine.base.text import listed
from engine.records.commits import Commit
from engine.workspace.draft import Draft
from engine.workspace.entries import is_folder
from engine.workspace.git.contents import Contents, Listing
from engine.workspace.git.plan import check, repository_of, version_of
from engine.workspace.git.program import Git, index_input
from engine.workspace.git.step import GitState, GitStep
from engine.workspace.journal import Journal
from engine.workspace.paths import after_moves
from engine.workspace.transitions import Transition, renames


def journal_for(draft: Draft, approved: Sequence[Transition], commit: Commit | None) -> Journal:
    """All that an approval does."""
    return Journal(tuple(approved), _prepare(draft, approved, commit) if commit else None)


def as_made(commit: Commit | None, journal: Journal, redact: Redactor) -> Commit | None:
    """A commit as the ledger keeps it once it is made."""
    if commit is None or journal.git is None:
        return None
    return replace(
        commit,
        message=redact(commit.message),
        branch=redact(commit.branch),
        id=journal.git.after.tip,
    )


def _prepare(draft: Draft, approved: Sequence[Transition], commit: Commit) -> GitStep:
    """Store the commit in git, and return the step that puts it on its branch."""
    steps = [*approved, *_named_files(draft, approved, commit)]
    paths = [path for one in steps for path in (one.old, one.new) if path]
    git = repository_of(draft.root, paths)
    check(git, commit)
    head, parent = git.branch(), git.commit_at("HEAD")
    old, staged = git.committed(parent), git.staged()
    make_private_folder(draft.store)
    with tempfile.TemporaryDirectory(dir=draft.store) as scratch:
        whole = {_from_top(git, draft, path) or "" for path in commit.paths}
        contents = Contents(git, draft.blobs, _inside(git, draft, steps), whole, Path(scratch))
        new = contents.of_commit(old)
        if new == old:
            raise Refused("Git has all of this already, or ignores it. Approve with no commit.")
        changed = _differences(staged, contents.of_index(staged, old, new))
        made = _store(git, parent, _differences(old, new), commit.message, Path(scratch))
    branch = f"refs/heads/{commit.branch}" if commit.branch else head
    before = GitState(
        head, parent if branch == head else "", {p: staged.get(p, "") for p in changed}
    )
    return GitStep(
        str(git.folder), branch or "HEAD", parent, before, GitState(branch, made, changed)
    )


def _named_files(draft: Draft, approved: Sequence[Transition], commit: Commit) -> list[Transition]:
    """A step for each of the user's own files that goes in and that the draft does not edit."""
    edited = {one.old for one in approved if one.before != one.after}
    moved = renames(approved)
    if stale := [p for p, version in commit.paths.items() if version_of(draft.root / p) != version]:
        raise Refused(
            f"{listed(stale)} changed after it was named for the commit. "
            "Send the run back, or approve with no commit."
        )
    steps = []
    for path in commit.paths.keys() - edited:
        entry = draft.blobs.capture(draft.root / path)
        if entry is None or is_folder(entry):
            steps.append(Transition(path, None, None, None))
        else:
            steps.append(Transition(path, after_moves(path, moved), entry, entry))
    return steps


def _inside(git: Git, draft: Draft, steps: Sequence[Transition]) -> list[Transition]:
    """The steps that fall in the repository, with their paths from its top."""
    inside = []
    for one in steps:
        old, new = _from_top(git, draft, one.old), _from_top(git, draft, one.new)
        if bool(old) != bool(new) and one.old and one.new:
            raise Refused(f"{one.old} is moved into or out of the repository. Commit it yourself.")
        is_unread = one.after is not None and one.after.is_unread
        if old or new:
            # A file that is only moved keeps git's version, unless a later step reads it.
            inside.append(replace(one, old=old, new=new, after=None if is_unread else one.after))
    return inside


def _from_top(git: Git, draft: Draft, path: str | None) -> str | None:
    if path is None or git.folder not in (draft.root / path).parents:
        return None
    return (draft.root / path).relative_to(git.folder).as_posix()


def _differences(old: Listing, new: Listing) -> Listing:
    return {path: new.get(path, "") for path in old | new if old.get(path) != new.get(path)}


def _store(git: Git, parent: str, changed: Listing, message: str, scratch: Path) -> str:
    """Build the commit in an index of our own, so that nothing staged gets into it."""
    own_index = {"GIT_INDEX_FILE": str(scratch / "index")}
    git.run("read-tree", parent or "--empty", variables=own_index)
    data = index_input(changed, parent)
    git.run("update-index", "-z", "--index-info", stdin=data, variables=own_index)
    tree = git.run("write-tree", variables=own_index).decode().strip()
    options = ["-p", parent] if parent else []
    if git.line("config", "--type=bool", "commit.gpgSign") == "true":
        options.append("-S")
    text = f"{message.strip()}\n".encode(errors="replace")
    return os.fsdecode(git.run("commit-tree", *options, tree, stdin=text)).strip()
