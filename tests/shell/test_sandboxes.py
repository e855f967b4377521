"""Finding a sandbox, against scripts that stand in for bubblewrap, and the Seatbelt profile."""

import os
import re
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from engine.base.errors import ToolError
from engine.tools.shell import run_command
from engine.workspace.sandbox import detection, probe, seatbelt
from engine.workspace.sandbox.access import SandboxAccess
from tests.shell.support import entries, write


@pytest.fixture
def install(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "platform", "linux")
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(detection, "APPARMOR_SWITCH", tmp_path / "switch")
    detection.detect.cache_clear()

    def install(script, program="bwrap"):
        (tmp_path / program).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / program).chmod(0o755)
        return tmp_path / program

    yield install
    detection.detect.cache_clear()


async def test_a_missing_bubblewrap_is_named_with_its_remedy(install):
    sandbox = await probe("auto")
    assert not sandbox.available
    assert "not installed" in sandbox.summary and "apt install bubblewrap" in sandbox.remedy


async def test_a_denial_by_apparmor_is_found_once_and_explained(install, tmp_path):
    install("echo 'bwrap: setting up uid map: Permission denied' >&2; exit 1")
    (tmp_path / "switch").write_text("1\n")
    sandbox = await probe("auto")
    assert not sandbox.available
    assert "uid map" in sandbox.summary and "apparmor_parser" in sandbox.remedy
    install("exit 0")
    assert await probe("auto") == sandbox


async def test_an_older_bubblewrap_works_on_a_copy(install):
    install('case "$*" in *--overlay-src*) exit 1; esac')
    assert (await probe("auto")).summary == "bubblewrap, on a private copy"


async def test_where_proc_is_masked_the_container_s_own_is_shared(install):
    install("""case "$*" in *--proc*) echo "bwrap: Can't mount proc" >&2; exit 1; esac""")
    sandbox = await probe("auto")
    assert (sandbox.available, sandbox.overlays, sandbox.own_proc) == (True, True, False)


async def test_on_macos_the_private_home_links_to_toolchains(
    install, context, monkeypatch, user_home
):
    program = install('until [ "$1" = -p ]; do shift; done; shift 2; exec "$@"', "sb")
    monkeypatch.setenv("PATH", os.defpath)
    monkeypatch.setattr(seatbelt, "PROGRAM", str(program))
    monkeypatch.setattr(sys, "platform", "darwin")
    write(user_home, {".rustup/a": "", ".cargo/registry/b": "", ".cargo/credentials.toml": ""})
    command, before = "cd ~; find -L . -type f | sort", entries(user_home)
    assert (await run_command(context, command)).output == "./.cargo/registry/b\n./.rustup/a\n"
    context.require = lambda permission: None
    await run_command(context, "mkdir ~/.cargo/registry; touch ~/.cargo/registry/c", network=True)
    assert (await run_command(context, command)).output == "./.cargo/registry/c\n./.rustup/a\n"
    assert entries(user_home) == before


async def test_a_sandbox_that_stops_working_is_an_error_and_nothing_runs(install, context):
    install("exit 0")
    await probe("auto")
    install("echo 'bwrap: No space left on device' >&2; exit 1")
    with pytest.raises(ToolError, match="could not start: bwrap: No space left"):
        await run_command(context, "echo > a")
    assert context.draft.changes == {}


async def test_on_macos_a_command_goes_through_sandbox_exec(install, context, monkeypatch):
    program = install('until [ "$1" = -p ]; do shift; done; shift 2; WRAPPED=yes exec "$@"', "sb")
    monkeypatch.setattr(seatbelt, "PROGRAM", str(program))
    monkeypatch.setattr(sys, "platform", "darwin")
    done = await run_command(context, "echo $WRAPPED > a")
    assert (done.exit_code, context.draft.source("a").read_text()) == (0, "yes\n")
    assert (await probe("auto")).summary == "Seatbelt, on a private copy"


async def test_on_macos_mktemp_is_given_the_private_folder(install, context, monkeypatch):
    program = install('until [ "$1" = -p ]; do shift; done; shift 2; exec "$@"', "sb")
    install('echo "$*"', "mktemp")
    monkeypatch.setenv("PATH", f"{program.parent}:{os.defpath}")
    monkeypatch.setattr(seatbelt, "PROGRAM", str(program))
    monkeypatch.setattr(sys, "platform", "darwin")
    done = await run_command(context, "mktemp; bash -c 'mktemp -d'; mktemp mine.XXX")
    template = context.draft.store / "stage/tmp/tmp.XXXXXXXXXX"
    assert done.output == f"{template}\n-d {template}\nmine.XXX\n"


ACCESS = SandboxAccess(
    workspace=Path('/Users/a/odd ") (allow default)'),
    tree=Path("/state/tree"),
    tmp=Path("/state/tmp"),
    cache=Path("/state/cache"),
    home=Path("/state/home"),
    readable=[Path("/Users/a/.pyenv"), Path("/Users/a/named")],
    hidden=[Path("/Users/a/named/.ssh"), Path("/state")],
    network=False,
    repositories={Path("/state/tree/.git"): Path("/Users/a/project/.git")},
)


def verdict(access, operation, path):
    """What the last rule that names an operation and a folder above the path says."""
    *definitions, _, profile = seatbelt.arguments(access)
    folders = dict(word[2:].split("=", 1) for word in definitions)
    said = "deny"
    for rule in profile.splitlines():
        places = [Path(folders[name]) for name in re.findall(r'param "(\w+)"', rule)]
        places += map(Path, re.findall(r'subpath "(/.*?)"', rule))
        covers = Path(path).__eq__ if "(literal (param" in rule else Path(path).is_relative_to
        if {operation, operation.removesuffix("-data") + "*"} & {*rule.split()} and any(
            map(covers, places)
        ):
            said = rule.split()[0].lstrip("(")
    return said


@pytest.mark.parametrize(
    ("path", "read", "written"),
    [
        ("/usr/bin/git", "allow", "deny"),
        ("/Users/a/Documents/a", "deny", "deny"),
        ("/Volumes/Backup/a", "deny", "deny"),
        ("/System/Volumes/Data/Users/a/Documents/a", "deny", "deny"),
        ("/Users/a/.pyenv/shims/python", "allow", "deny"),
        ("/Users/a/named/a", "allow", "deny"),
        ("/Users/a/named/.ssh/id", "deny", "deny"),
        ("/state/home/a", "allow", "allow"),
        ("/state", "allow", "deny"),
        ("/state/ledger.db", "deny", "deny"),
        (ACCESS.workspace / "a", "deny", "deny"),
        ("/state/tree/a", "allow", "allow"),
        ("/state/tmp/a", "allow", "allow"),
        ("/state/tree/.git/HEAD", "allow", "deny"),
    ],
)
def test_the_seatbelt_profile_opens_only_the_stage(path, read, written):
    assert verdict(ACCESS, "file-read-data", path) == read
    assert verdict(ACCESS, "file-write*", path) == written


def test_the_seatbelt_profile_holds_no_path_and_no_network_unless_asked():
    profile = seatbelt.arguments(ACCESS)[-1]
    assert "(deny default)" in profile and profile.count("(") == profile.count(")")
    assert "odd" not in profile and "remote ip" not in profile and "SecurityServer" not in profile
    assert "remote ip" in seatbelt.arguments(replace(ACCESS, network=True))[-1]


def test_the_seatbelt_profile_closes_both_ways_to_another_process_s_variables():
    profile = seatbelt.arguments(ACCESS)[-1]
    assert re.findall(r"sysctl-read\s*(\S+)", profile) == ["(sysctl-name-prefix"]
    allowed = tuple(re.findall(r'sysctl-name(?:-prefix)? "(.*?)"', profile))
    assert not "kern.procargs2".startswith(allowed)
    assert profile.index("(deny process-info*)") < profile.index("(allow process-info* (target")
