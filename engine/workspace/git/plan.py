"""The commit that a draft is to make, and whether git would take it."""

import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from engine.base.errors import Refused, UsageError
from engine.base.text import listed
from engine.records.commits import Commit
from engine.workspace.entries import inspect
from engine.workspace.git.program import Git, GitFailed, literal, records

_UNFINISHED = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply")


def as_reviewed(planned: Commit | None, message: str | None, branch: str | None) -> Commit | None:
    """The agent's plan with the reviewer's message and branch. An empty message drops it."""
    commit = planned
    if message is not None:
        commit = replace(planned or Commit(""), message=message) if message.strip() else None
    if commit is None and branch:
        raise UsageError("A branch needs a commit. Give a message too.")
    return commit if commit is None or branch is None else replace(commit, branch=branch)


def repository_of(root: Path, paths: Iterable[str]) -> Git:
    """The one repository that some workspace paths are in. It may be below the workspace."""
    folders = {(root / path).parent for path in paths} or {root}
    found = {git for git in map(Git.around, folders) if git}
    if not found:
        raise Refused("These files are not in a git repository, so nothing can be committed.")
    if len(found) > 1:
        names = listed(sorted(os.path.relpath(git.folder, root) for git in found))
        raise Refused(f"One commit cannot hold the changes to several repositories: {names}.")
    return found.pop()


def check(git: Git, commit: Commit) -> None:
    """Raise if git could not make this commit now."""
    if not commit.message.strip() or "\0" in commit.message + commit.branch:
        raise Refused("A commit needs a message, in plain text.")
    own_folder = Path(git.line("rev-parse", "--absolute-git-dir"))
    if any((own_folder / name).exists() for name in _UNFINISHED) or git.run("ls-files", "-u"):
        raise Refused("Git is in the middle of a merge or rebase. It must be finished first.")
    ref = f"refs/heads/{commit.branch}"
    if commit.branch and ref != git.branch():
        is_valid = git.line("check-ref-format", "--normalize", ref) == ref
        if not is_valid or commit.branch == "HEAD" or commit.branch.startswith("-"):
            raise Refused(f"{commit.branch} is not a valid name for a branch.")
        if git.commit_at(ref):
            raise Refused(f"The branch {commit.branch} exists. Name a new one, or the current one.")
    try:
        git.run("var", "GIT_COMMITTER_IDENT")
    except GitFailed:
        raise Refused(
            "Git has no identity. Set user.name and user.email with git config."
        ) from None


def uncommitted(root: Path, path: str) -> list[str]:
    """The files at or below a workspace path that the user has changed and not committed."""
    git = Git.around(root / path)
    if git is None:
        raise Refused(f"{path or '.'} is not in a git repository.")
    status = git.run(
        *("status", "--porcelain", "-z", "-uall", "--no-renames", "--ignore-submodules=all"),
        *("--", literal(os.path.relpath(root / path, git.folder))),
        variables=_without_filters(git),
    )
    names = (row[3:] for row in records(status) if not row.endswith("/"))
    return [(git.folder / name).relative_to(root).as_posix() for name in names]


def version_of(place: Path) -> str:
    entry = inspect(place)
    return entry.content if entry else ""


def _without_filters(git: Git) -> dict[str, str]:
    """A filter is a program, and nothing of a repository's runs before the user approves."""
    keys = records(
        git.run("config", "-z", "--name-only", "--get-regexp", r"^filter\.", fine_codes=(0, 1))
    )
    variables = {"GIT_CONFIG_COUNT": str(len(keys))}
    for number, key in enumerate(keys):
        variables |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": ""}
    return variables
