"""The variables that a command gets, and the folders that they lead to."""

import os
import re
import sys
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

from engine.base.redaction import MARKER, is_secret_variable
from engine.config.settings import VARIABLE_PREFIX
from engine.workspace.draft import Draft
from engine.workspace.paths import MOST_LINKS

VIRTUAL_ENVIRONMENTS = (".venv", "venv")

# Ways into the user's session, and pointers that would lead git away from the stage.
WITHHELD = {
    *("DBUS_SESSION_BUS_ADDRESS", "DISPLAY", "DOCKER_HOST", "GPG_AGENT_INFO", "OLDPWD"),
    *("SSH_AGENT_PID", "SSH_AUTH_SOCK", "TMUX", "WAYLAND_DISPLAY", "XAUTHORITY", "XDG_RUNTIME_DIR"),
    *("GIT_COMMON_DIR", "GIT_DIR", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_WORK_TREE"),
}
# On macOS these could load a library from the stage into the supervisor, which is unconfined.
WITHHELD_PREFIXES = (VARIABLE_PREFIX, "DYLD_")
# Their URLs may hold a password, without which nothing could be installed.
_PACKAGE_SOURCE = re.compile("(proxy|index|index_url|registry)$", re.IGNORECASE)
UNATTENDED = {
    "GIT_PAGER": "cat",
    "GIT_TERMINAL_PROMPT": "0",
    "PAGER": "cat",
    "PYTHONUNBUFFERED": "1",  # or a time-out would lose what was printed
    "TERM": "dumb",
    "UV_LINK_MODE": "copy",
}
PRIVATE_CACHES = {
    "XDG_CACHE_HOME": "",
    "GOCACHE": "go-build",
    "PIP_CACHE_DIR": "pip",
    "UV_CACHE_DIR": "uv",
    "YARN_CACHE_FOLDER": "yarn",
    "npm_config_cache": "npm",
}
# Installations that live in the user's cache, which the private one would put out of sight.
INSTALLED_IN_CACHE = {
    "COREPACK_HOME": "node/corepack",
    "PLAYWRIGHT_BROWSERS_PATH": "ms-playwright",
    "POETRY_VIRTUALENVS_PATH": "pypoetry/virtualenvs",
}


def inherited(draft: Draft, redact: Callable[[str], str], *, network: bool) -> dict[str, str]:
    """Our own variables without the secrets, and with the workspace's tools first."""
    variables = {
        name: value
        for name, value in os.environ.items()
        if not (name in WITHHELD or name.startswith(WITHHELD_PREFIXES))
        and not is_secret_variable(name, value)
        and (MARKER not in redact(value) or (network and _PACKAGE_SOURCE.search(name)))
    }
    root = draft.root
    path = os.get_exec_path()
    ours = os.path.realpath(sys.prefix)
    if sys.prefix != sys.base_prefix and not Path(ours).is_relative_to(root):
        path = [entry for entry in path if os.path.realpath(os.path.dirname(entry)) != ours]
        if os.path.realpath(variables.get("VIRTUAL_ENV", "/")) == ours:
            del variables["VIRTUAL_ENV"]
    # Listed even if missing, since the command itself may make them.
    tools = [*(f"{root}/{name}/bin" for name in VIRTUAL_ENVIRONMENTS), f"{root}/node_modules/.bin"]
    variables["PATH"] = os.pathsep.join(dict.fromkeys([*tools, *path]))
    for name in reversed(VIRTUAL_ENVIRONMENTS):
        if draft.kind(f"{name}/pyvenv.cfg"):
            variables["VIRTUAL_ENV"] = str(root / name)
    cache = variables.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    for name, place in INSTALLED_IN_CACHE.items():
        if os.path.isdir(f"{cache}/{place}"):
            variables.setdefault(name, f"{cache}/{place}")
    return variables | UNATTENDED | {"PWD": str(root)}


def scratch(tmp: Path, cache: Path) -> dict[str, str]:
    caches = {name: str(cache / place) for name, place in PRIVATE_CACHES.items()}
    return caches | dict.fromkeys(("TMPDIR", "TMP", "TEMP"), str(tmp))


def editable_sources(variables: Mapping[str, str], root: Path) -> dict[str, str]:
    """PYTHONPATH for an active environment elsewhere whose `.pth` files lead into the workspace.

    Those files cannot be pointed at a copy, but a variable can, and it comes first.
    """
    prefix = variables.get("VIRTUAL_ENV") or variables.get("CONDA_PREFIX")
    if not prefix or Path(prefix).is_relative_to(root):
        return {}
    files = sorted(Path(prefix).glob("lib/python*/site-packages/*.pth"))
    lines = (os.fsdecode(line) for file in files for line in file.read_bytes().splitlines())
    sources = [line for line in lines if Path(line).is_relative_to(root)]
    entries = filter(None, [variables.get("PYTHONPATH"), *sources])
    return {"PYTHONPATH": os.pathsep.join(entries)} if sources else {}


def installations(variables: Mapping[str, str]) -> Iterator[Path]:
    """The folders of the tools on PATH, and of the interpreters that they link to."""
    for entry in filter(os.path.isabs, os.get_exec_path(variables)):
        if os.path.isdir(entry):
            yield from map(_installation, {entry, os.path.realpath(entry)})
            program = f"{entry}/python"
            for _ in range(MOST_LINKS):
                if not os.path.islink(program):
                    break
                program = os.path.join(os.path.dirname(program), os.readlink(program))
                yield _installation(os.path.dirname(program))


def _installation(programs: str) -> Path:
    folder = Path(os.path.normpath(programs))
    return folder.parent if folder.name == "bin" and len(folder.parts) > 3 else folder
