"""The programs, settings and packages outside the system's folders that commands may read."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from engine.base.text import decode
from engine.workspace.protected import user_home
from engine.workspace.sandbox.access import PackageCache

# From the home folder. Where an installer keeps a login beside its programs, as Cargo and uv do,
# only the programs' folders are listed.
INSTALLED = """
    .local/bin .local/lib .nix-profile .asdf .local/share/mise .local/share/fonts .fonts
    .pyenv .local/share/uv/python .local/share/uv/tools .local/share/pipx .local/pipx
    .virtualenvs .local/share/virtualenvs .local/share/pypoetry/venv .local/share/hatch/env
    anaconda3 miniconda3 miniforge3 mambaforge micromamba .local/share/mamba .pixi/envs
    .nvm .config/nvm .volta .local/share/fnm .local/share/pnpm .bun/bin .deno/bin
    .rustup .cargo/bin .cargo/env go/bin sdk .sdkman .jdks .rbenv .rvm .gem/ruby
    .local/share/gem/ruby .ghcup .opam .TinyTeX R Library/Python Library/R Library/Java
    Library/Caches/ms-playwright Library/Caches/pypoetry/virtualenvs
""".split()

# Each is shown only if it holds no secret.
SETTINGS = """
    .gitconfig .config/git/config .config/git/ignore .config/git/attributes .gitignore_global
    .python-version .nvmrc .tool-versions .config/mise/config.toml .conda/environments.txt
""".split()
# These may hold a registry's password, which a command with the network needs.
REGISTRY_SETTINGS = """
    .config/pip/pip.conf .pip/pip.conf .config/uv/uv.toml .condarc .cargo/config.toml .config/go/env
""".split()

# Each cache's usual place, and the variable and the subfolder that can move it.
PACKAGE_CACHES = {
    ".cargo/registry": ("CARGO_HOME", "registry"),
    ".cargo/git": ("CARGO_HOME", "git"),
    "go/pkg/mod": ("GOPATH", "pkg/mod"),
    ".gradle/caches": ("GRADLE_USER_HOME", "caches"),
    ".gradle/wrapper": ("GRADLE_USER_HOME", "wrapper"),
    ".m2/repository": ("", ""),
    ".nuget/packages": ("NUGET_PACKAGES", ""),
    ".conda/envs": ("", ""),
}

# Variables that lead to a toolchain's files. Each may hold a list, as PATH does.
FOLDER_VARIABLES = """
    PYENV_ROOT CONDA_PREFIX MAMBA_ROOT_PREFIX PYTHONPATH UV_PYTHON_INSTALL_DIR UV_TOOL_DIR
    PIP_FIND_LINKS PIP_CONSTRAINT POETRY_VIRTUALENVS_PATH PLAYWRIGHT_BROWSERS_PATH
    NVM_DIR FNM_DIR VOLTA_HOME PNPM_HOME COREPACK_HOME NODE_PATH RUSTUP_HOME GOROOT
    JAVA_HOME MAVEN_HOME SDKMAN_DIR ANDROID_HOME DOTNET_ROOT RBENV_ROOT GEM_HOME GEM_PATH
    ASDF_DIR ASDF_DATA_DIR MISE_DATA_DIR R_LIBS_USER PERL5LIB CUDA_HOME SDKROOT DEVELOPER_DIR
    LD_LIBRARY_PATH LIBRARY_PATH CPATH PKG_CONFIG_PATH CMAKE_PREFIX_PATH LOCALE_ARCHIVE
    SSL_CERT_FILE SSL_CERT_DIR CURL_CA_BUNDLE REQUESTS_CA_BUNDLE NODE_EXTRA_CA_CERTS PIP_CERT
    GIT_SSL_CAINFO CARGO_HTTP_CAINFO NIX_SSL_CERT_FILE
""".split()

_PARTS = ("bin", "include", "lib", "lib64", "libexec", "share", "pyvenv.cfg")
# A folder with one of these was made whole by an installer: conda, Go or a JDK.
_INSTALLER_MARKS = ("conda-meta", "pkg/tool", "jmods")
_SYSTEM_PROGRAMS = ("/bin", "/sbin", "/usr/bin", "/usr/sbin")


def installed(variables: Mapping[str, str], workspace: Path) -> list[Path]:
    """The user's toolchains: in their usual places, named by a variable, or on PATH."""
    user = user_home()
    places = [user / name for name in INSTALLED]
    for name in FOLDER_VARIABLES:
        places += map(Path, filter(os.path.isabs, variables.get(name, "").split(os.pathsep)))
    for entry in filter(os.path.isabs, os.get_exec_path(variables)):
        if entry not in _SYSTEM_PROGRAMS:
            places += _on_path(Path(entry), workspace)
    return [
        place
        for place in dict.fromkeys(places)
        if os.path.exists(place) and not user.is_relative_to(os.path.realpath(place))
    ]


def settings_files(redact: Callable[[str], str], *, network: bool) -> Iterator[Path]:
    user = user_home()
    for name in (*SETTINGS, *REGISTRY_SETTINGS):
        with suppress(OSError):
            text = decode((user / name).read_bytes())
            if (network and name in REGISTRY_SETTINGS) or redact(text) == text:
                yield user / name


def package_caches(private_home: Path, layers: Path | None, *, network: bool) -> list[PackageCache]:
    """The user's caches, each with a private layer in `layers` if there can be overlay mounts.

    If not, a cache is read-only. A command with the network gets an empty one of the run's own
    instead, and once that has been filled, so do later commands.
    """
    caches = []
    for place, (variable, subfolder) in PACKAGE_CACHES.items():
        moved = os.environ.get(variable, "").partition(os.pathsep)[0]
        source = Path(moved, subfolder) if moved else user_home() / place
        if place == "go/pkg/mod":
            source = Path(os.environ.get("GOMODCACHE") or source)
        if not os.path.isdir(source):
            continue
        if layers:
            caches.append(PackageCache(source.resolve(), place, layers / place.replace("/", "-")))
        elif not network and not _has_files(private_home / place):
            caches.append(PackageCache(source.resolve(), place))
    return caches


def _has_files(folder: Path) -> bool:
    return not folder.is_symlink() and os.path.isdir(folder) and bool(os.listdir(folder))


def _on_path(folder: Path, workspace: Path) -> Iterator[Path]:
    """A folder of programs, and the installations that it and its links belong to."""
    if folder.is_relative_to(workspace):
        # A project's links are not the user's choice, so only its interpreter is followed.
        links = [folder / "python"]
    else:
        yield from _installation(folder)
        links = []
        with suppress(OSError), os.scandir(folder) as entries:
            links = [Path(entry) for entry in entries if entry.is_symlink()]
    folders = set()
    for link in links:
        if os.path.isfile(link) and os.access(link, os.X_OK):
            program = Path(os.path.realpath(link))
            if program.parent != folder:
                yield link
                folders.add(program.parent)
    for programs in sorted(folders):
        if programs.name == "bin":
            yield from _installation(programs)


def _installation(programs: Path) -> list[Path]:
    """The folder above `bin` may be a project or hold a login, so only its usual parts count."""
    prefix, user = Path(os.path.realpath(programs)).parent, user_home()
    if programs.name != "bin" or prefix in (user, user / ".local"):
        return [programs]
    if any(os.path.exists(prefix / mark) for mark in _INSTALLER_MARKS):
        return [programs, prefix]
    return [programs, *(prefix / part for part in _PARTS)]
