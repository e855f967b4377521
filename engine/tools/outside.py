"""Lets the tools that only read reach a path outside the workspace, with the user's consent."""

import os
from pathlib import Path

from engine.base.errors import ToolError
from engine.records.permissions import Permission
from engine.tools.tool import ToolContext
from engine.workspace import outside
from engine.workspace.draft import Draft
from engine.workspace.protected import program_data


def readable_paths(context: ToolContext) -> list[Path]:
    return outside.readable_paths(
        context.draft, context.user_messages, context.settings.readable_folders
    )


def locate(context: ToolContext, path: str) -> tuple[Draft, str]:
    """The draft through which to read a path, and the resolved path in that draft.

    For a path outside the workspace this is a view of its folder, which must not be written to.
    """
    draft = context.draft
    try:
        return draft, draft.resolve(path)
    except ToolError:
        if "\0" in path or not draft.root.is_dir():
            raise
        place = Path(os.path.realpath(outside.absolute(path, draft.root)))
        if place.is_relative_to(draft.root):
            inside = "/".join(place.relative_to(draft.root).parts)
            if not draft.is_protected(inside):
                if not path.startswith("~"):
                    raise
                return draft, draft.resolve(inside)
    _require_consent(context, path, place)
    if place.is_dir():
        hidden = [*outside.always_hidden(draft), *program_data(place)]
        return Draft(place, draft.store / "outside", hidden), ""
    return Draft(place.parent, draft.store / "outside"), place.name


def _require_consent(context: ToolContext, path: str, place: Path) -> None:
    if cause := outside.why_closed(context.draft, place):
        raise ToolError(f"{path} {cause}. The sandbox keeps tools out of it.")
    for opened in (Path(os.path.realpath(one)) for one in readable_paths(context)):
        if place.is_relative_to(opened) and not outside.is_at_or_below(place, program_data(opened)):
            break
    else:
        if not os.path.exists(place):
            raise ToolError(f"{path} is outside the workspace, and does not exist.")
        what = "this folder and all that is in it" if place.is_dir() else "this file"
        question = (
            f"Let the agent read {what}, for the rest of this run? The sandbox hides it.\n\n{place}"
        )
        context.require(Permission("read", str(place), question))
        outside.allow(context.draft, place)
