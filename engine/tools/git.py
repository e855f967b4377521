"""Committing at approval, reading the history and restoring a file. None needs a sandbox."""

import asyncio
import os
import re
import stat
from dataclasses import replace

from engine.base.errors import ToolError
from engine.base.redaction import MARKER
from engine.base.text import decode, listed
from engine.records.commits import Commit
from engine.records.permissions import Permission
from engine.tools.tool import ToolContext, ToolResult, tool
from engine.tools.traits import Traits
from engine.workspace.draft import Draft
from engine.workspace.entries import NEW_FILE_MODE, NEW_FOLDER_MODE, glance
from engine.workspace.git import plan
from engine.workspace.git.program import Git, literal, records
from engine.workspace.store import load_commit, save_commit

COMMITS_LISTED = 50
MOST_NAMED_FILES = 500

_FILE_START = re.compile(r"^(?=diff --git )", re.MULTILINE)
_PLAIN = ("--no-show-signature", "--no-color", "--no-ext-diff", "--no-textconv", "--date=short")


@tool(traits=Traits(activity="edit", reads="workspace", writes="draft", asks=False))
async def git_commit(
    context: ToolContext, message: str, branch: str | None = None, paths: list[str] | None = None
) -> ToolResult:
    """Have all your changes committed on approval, on a new `branch` if given.

    `paths` adds the user's own uncommitted work.
    """
    draft = context.draft
    if not message.strip() and load_commit(draft.store):
        save_commit(draft.store, None)
        return ToolResult("No commit will be made.")
    if MARKER in context.redact(f"{message}\n{branch}"):
        raise ToolError("The message or the branch holds a secret. Write it without one.")
    named = [draft.resolve(path, follow=False) for path in paths or ()]
    commit = await asyncio.to_thread(_checked, draft, Commit(message.strip(), branch or ""), named)
    if unshowable := [file for file in commit.paths if context.redact(file) != file]:
        raise ToolError(f"The name of {unshowable[0]} cannot be shown for review. Leave it out.")
    save_commit(draft.store, commit)
    theirs = f", and the user's work in {listed([*commit.paths], 50)}" if commit.paths else ""
    return ToolResult(
        f"Not committed yet. On approval, one commit on {branch or 'the current branch'} will hold "
        f"all your changes{theirs}. No hook runs and nothing is pushed. "
        "Another call replaces this one, and an empty message cancels it."
    )


@tool(traits=Traits(activity="read", reads="workspace", writes="nothing", asks=False))
def git_log(context: ToolContext, path: str = ".", revision: str | None = None) -> str:
    """List the latest commits to a path, or show the changes of one `revision`."""
    draft = context.draft
    git, name = _locate(draft, draft.resolve(path, follow=False))
    hidden = (p.relative_to(git.folder) for p in draft.protected if git.folder in p.parents)
    only = ["--", literal(name), *(f":(exclude,literal){place}" for place in hidden)]
    if revision is None:
        if not git.commit_at("HEAD"):
            return "There are no commits yet."
        brief = ("--format=%h %ad %an%d: %s", f"--max-count={COMMITS_LISTED}")
        lines = decode(git.run("log", *_PLAIN, *brief, *only)).splitlines()
        more = [f"[Only the latest {COMMITS_LISTED}.]"] if len(lines) == COMMITS_LISTED else []
        return "\n".join([*lines, *more]) or "No commit has changed that path."
    shape = ("--format=medium", "--patch", "-m", "--first-parent", "--no-prefix", "--no-renames")
    shown = decode(git.run("show", *_PLAIN, *shape, _commit(git, revision), *only))
    parts = (_redacted(context, part) for part in _FILE_START.split(shown))
    return "".join(parts) or "That commit did not change that path."


@tool(traits=Traits(activity="edit", reads="nothing", writes="draft", label_arguments=("path",)))
async def restore_file(context: ToolContext, path: str, revision: str | None = None) -> ToolResult:
    """Drop your changes to a file, or put back its version at a git `revision`."""
    draft = context.draft
    path = draft.resolve(path, follow=False)
    if draft.kind(path) == "folder":
        raise ToolError(f"{path or '.'} is a folder. Restore its files one at a time.")
    if revision is not None:
        data, mode = await asyncio.to_thread(_committed_file, context, path, revision)
        draft.write(path, data, mode)
        return ToolResult(f"Restored {path} as it was at {revision}.", source="draft")
    if path not in draft.changes:
        raise ToolError(f"You have not changed {path}. For git's version, give a `revision`.")
    before = draft.changes[path].before
    if before is None:
        raise ToolError(f"The user has no {path}. Use delete_file or move_file to take it back.")
    real = glance(draft.root / path)
    if real is None or real.kind != "file" or before.is_unread:
        raise ToolError(f"{path} was moved, or is not a regular file. Use move_file or run_shell.")
    draft.write(path, draft.blobs.path(before.content).read_bytes(), before.mode)
    return ToolResult(f"Restored {path} as the user has it.", source="draft")


def _checked(draft: Draft, commit: Commit, named: list[str]) -> Commit:
    files = [file for path in named for file in plan.uncommitted(draft.root, path)]
    files = [file for file in dict.fromkeys(files) if not draft.is_protected(file)]
    if len(files) > MOST_NAMED_FILES:
        raise ToolError(f"`paths` covers more than {MOST_NAMED_FILES} files. Name fewer.")
    if not files and not draft.changes:
        raise ToolError(
            "There is nothing to commit. Make your changes first, "
            "or name the user's uncommitted files in `paths`."
        )
    plan.check(plan.repository_of(draft.root, [*draft.changes, *files]), commit)
    return replace(commit, paths={file: plan.version_of(draft.root / file) for file in files})


def _locate(draft: Draft, path: str) -> tuple[Git, str]:
    """The repository that a path is in, and its name there."""
    git = Git.around(draft.root / path)
    if git is None:
        raise ToolError(f"{path or 'The workspace'} is not in a git repository.")
    return git, os.path.relpath(draft.root / path, git.folder)


def _commit(git: Git, revision: str) -> str:
    if commit := git.commit_at(revision):
        return commit
    raise ToolError(f"There is no commit {revision}. git_log lists them.")


def _committed_file(context: ToolContext, path: str, revision: str) -> tuple[bytes, int]:
    """A file's bytes and mode, as a checkout would write them."""
    git, name = _locate(context.draft, path)
    commit = _commit(git, revision)
    entry = git.committed(commit, name).get(name, "")
    if not entry.startswith("100"):
        raise ToolError(f"{path} is not a regular file at {revision}.")
    driver = records(git.run("check-attr", "-z", "filter", "--", name))[2]
    if driver not in ("unspecified", "unset"):
        question = f"Let git run this repository's {driver} filter, outside the sandbox, on {path}?"
        context.require(Permission("filter", driver, question))
    data = git.run("cat-file", "--filters", f"{commit}:{name}")
    is_program = entry.startswith("100755")
    real = glance(context.draft.root / path)
    if real and real.kind == "file" and bool(real.mode & stat.S_IXUSR) == is_program:
        return data, real.mode
    return data, NEW_FOLDER_MODE if is_program else NEW_FILE_MODE


def _redacted(context: ToolContext, part: str) -> str:
    """One file's diff. Its lines are redacted without their signs, by the rules for that file."""
    heading, found, body = part.partition("\n@@")
    names = re.findall(r"^(?:---|\+\+\+) (?!/dev/null)\"?(.*?)\"?\t?$", heading, re.MULTILINE)
    if not (found and names):
        return part
    first, *lines = body.split("\n")
    texts = context.redact("\n".join(line[1:] for line in lines), names[-1]).split("\n")
    shown = (line[:1] + text for line, text in zip(lines, texts, strict=True))
    # After a hunk's numbers git quotes a line of the file.
    return "\n".join(
        [heading, *(re.sub(r"^(@@.*?@@).*", r"\1", s) for s in (f"@@{first}", *shown))]
    )
