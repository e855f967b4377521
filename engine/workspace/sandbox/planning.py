"""Works out what one command on a stage may read and write."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from engine.workspace.leftovers import PRIVATE_HOME
from engine.workspace.outside import always_hidden, is_at_or_below
from engine.workspace.protected import program_data, user_home
from engine.workspace.sandbox import toolchains
from engine.workspace.sandbox.access import SandboxAccess
from engine.workspace.stage.git import Repository, repository_top
from engine.workspace.stage.overlay import OverlayStage
from engine.workspace.stage.relocated import RelocatedStage
from engine.workspace.stage.repositories import real_repositories
from engine.workspace.stage.stage import Stage


def plan_access(
    stage: Stage,
    variables: Mapping[str, str],
    opened: Sequence[Path],
    redact: Callable[[str], str],
    *,
    network: bool,
) -> SandboxAccess:
    """`opened` is what the user has named or allowed outside the workspace."""
    draft, root = stage.draft, stage.draft.root
    home = stage.folder / PRIVATE_HOME
    home.mkdir(exist_ok=True)
    home.chmod(0o755)  # a command may have locked it
    readable = [
        *toolchains.installed(variables, root),
        *toolchains.settings_files(redact, network=network),
        *(part for place in opened for part in _without_program_data(place)),
    ]
    top = repository_top(root)
    git_data = []
    # A repository of settings in the home folder is no part of a workspace below it.
    if top == root or not user_home().is_relative_to(top):
        readable.append(top)
        repository = Repository.at(top / ".git")
        git_data = [repository.own, repository.shared] if repository else []
    if isinstance(stage, RelocatedStage):
        stand_ins = stage.stand_ins()
        repositories = {place: real.own for place, real in stand_ins.items()}
        git_data = [real.shared for real in stand_ins.values() if top in readable]
    else:
        repositories = real_repositories(stage)
    closed = always_hidden(draft)
    overlay = stage if isinstance(stage, OverlayStage) else None
    layers = stage.folder / "layers" if overlay else None
    return SandboxAccess(
        root,
        stage.tree.root,
        stage.tmp,
        stage.cache,
        home,
        network,
        readable=[p for p in readable if not is_at_or_below(Path(os.path.realpath(p)), closed)],
        hidden=_hidden(stage),
        package_caches=toolchains.package_caches(home, layers, network=network),
        overlay_work=overlay.work if overlay else None,
        repositories=repositories,
        git_data=git_data,
    )


def _without_program_data(place: Path) -> Iterator[Path]:
    """A path, or if it holds the home folder, each of its parts that is the user's own."""
    real = Path(os.path.realpath(place))
    if not user_home().is_relative_to(real):
        yield place
        return
    theirs = program_data(real)
    with suppress(OSError):
        for part in real.iterdir():
            if part not in theirs and not part.is_symlink():
                yield from _without_program_data(part)


def _hidden(stage: Stage) -> list[Path]:
    draft, root = stage.draft, stage.draft.root

    def needs_hiding(path: Path) -> bool:
        if not path.is_relative_to(root) or isinstance(stage, RelocatedStage):
            return os.path.exists(path)
        return stage.is_unobstructed(path.relative_to(root).as_posix())

    places = {*draft.protected, draft.store.resolve()}
    return sorted(place for place in places if not place.is_symlink() and needs_hiding(place))
