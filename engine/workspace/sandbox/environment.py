"""The variables that a command gets. Any that is not listed here or by the user is withheld."""

import os
import sys
from collections.abc import Callable, Collection, Mapping
from pathlib import Path

from engine.base.redaction import MARKER
from engine.config.settings import VARIABLE_PREFIX
from engine.workspace.draft import Draft
from engine.workspace.sandbox.toolchains import FOLDER_VARIABLES

VIRTUAL_ENVIRONMENTS = (".venv", "venv")

HARMLESS = """
    PATH HOME USER LOGNAME SHELL LANG LANGUAGE TZ CI NO_COLOR SOURCE_DATE_EPOCH
    LC_ALL LC_COLLATE LC_CTYPE LC_MESSAGES LC_MONETARY LC_NUMERIC LC_TIME
    CC CXX CFLAGS CXXFLAGS CPPFLAGS LDFLAGS MAKEFLAGS MACOSX_DEPLOYMENT_TARGET HOMEBREW_PREFIX
    VIRTUAL_ENV PYENV_VERSION PYTHONUTF8 PYTHONIOENCODING PYTHONHASHSEED PYTHONDONTWRITEBYTECODE
    CONDA_DEFAULT_ENV CONDA_EXE CONDA_PYTHON_EXE CONDA_SHLVL MAMBA_EXE UV_PYTHON UV_NATIVE_TLS
    NODE_ENV NODE_OPTIONS NVM_BIN RUSTUP_TOOLCHAIN RUSTFLAGS RUST_BACKTRACE RBENV_VERSION
    GOFLAGS GOTOOLCHAIN GOPRIVATE GONOSUMDB GOSUMDB CGO_ENABLED OMP_NUM_THREADS NO_PROXY no_proxy
""".split()
# Their URLs may hold a password, without which nothing could be installed.
PACKAGE_SOURCES = """
    HTTP_PROXY HTTPS_PROXY ALL_PROXY http_proxy https_proxy all_proxy GOPROXY
    PIP_INDEX_URL PIP_EXTRA_INDEX_URL UV_INDEX UV_DEFAULT_INDEX UV_INDEX_URL UV_EXTRA_INDEX_URL
    NPM_CONFIG_REGISTRY npm_config_registry YARN_REGISTRY COREPACK_NPM_REGISTRY
""".split()
# In a sandbox these tools keep to the private home folder, where the user's caches are put.
TOOL_HOMES = ("CARGO_HOME", "GOPATH", "GOMODCACHE", "GRADLE_USER_HOME", "NUGET_PACKAGES")
# On macOS the second could load a library from the stage into the supervisor, which is unconfined.
NEVER_PASSED = (VARIABLE_PREFIX, "DYLD_")
UNATTENDED = {
    "GIT_OPTIONAL_LOCKS": "0",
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
    "xcrun_db": "xcrun_db",  # of Apple's git and make; programs outside trust the shared one
}
# Installations that live in the user's cache, which the private one would put out of sight.
INSTALLED_IN_CACHE = {
    "COREPACK_HOME": "node/corepack",
    "PLAYWRIGHT_BROWSERS_PATH": "ms-playwright",
    "POETRY_VIRTUALENVS_PATH": "pypoetry/virtualenvs",
}


def inherited(
    draft: Draft, redact: Callable[[str], str], also: Collection[str], *, network: bool
) -> dict[str, str]:
    """Our harmless variables and those named in `also`, with the workspace's tools first."""

    def is_passed(name: str, value: str) -> bool:
        if name in also:
            return not name.startswith(NEVER_PASSED)
        if network and name in PACKAGE_SOURCES:
            return True
        is_listed = name in HARMLESS or name in FOLDER_VARIABLES or name in PACKAGE_SOURCES
        return is_listed and MARKER not in redact(value)

    variables = {name: value for name, value in os.environ.items() if is_passed(name, value)}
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
    cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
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
