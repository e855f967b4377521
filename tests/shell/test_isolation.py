"""What a command cannot reach. Every target here is a dummy that the test makes."""

import os
import socket
import sys
import tempfile
from pathlib import Path

import pytest

from engine.base.redaction import MARKER
from engine.records.permissions import PermissionNeeded
from engine.tools.tool import ToolContext
from engine.workspace.sandbox import bubblewrap
from tests.shell.support import entries, only, sandboxed, write

linux = pytest.mark.skipif(sys.platform != "linux", reason="needs namespaces")


@pytest.fixture
def in_sight(tmp_path, monkeypatch):
    """The test's own folder, shown as a home would be although it is under /tmp."""
    (tmp_path / "bin").mkdir()
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=":")
    return tmp_path


def connect(family, address):
    return f'python3 -c "import socket; socket.socket(socket.{family}).connect({address!r})"'


async def test_secret_variables_are_withheld(shell, monkeypatch):
    names = ("OPENAI_API_KEY", "GITHUB_TOKEN", "GEODE_TUI_MODEL", "SSH_AUTH_SOCK")
    for name in names:
        monkeypatch.setenv(name, "dummy")
    monkeypatch.setenv("ODDLY_NAMED", "sk-" + "Dummy1" * 5)
    monkeypatch.setenv("COLOUR", "green")
    shown = " ".join(f"${{{name}+set}}" for name in (*names, "ODDLY_NAMED"))
    assert await shell.output(f"echo {shown} $COLOUR") == "green"


async def test_a_secret_in_the_output_is_redacted(shell, workspace):
    write(workspace, {".env": "KEY=sk-" + "Dummy1" * 5})
    assert await shell.output("cat .env") == f"KEY={MARKER}"


@sandboxed
async def test_only_the_stage_and_a_private_tmp_and_cache_take_writes(shell, in_sight, user_home):
    assert (await shell.run(f"touch {user_home}/new")).failed
    await shell.output('echo 1 > "$TMPDIR/kept"; mkdir "$PIP_CACHE_DIR" "$npm_config_cache"')
    assert await shell.output('cat "$TMPDIR/kept"') == "1"
    assert (entries(user_home), shell.draft.changes, shell.asked) == ({}, {}, [])


@sandboxed
async def test_credentials_and_our_state_are_out_of_sight(shell, in_sight, user_home, home):
    write(user_home, {".ssh/id": "dummy", ".netrc": "dummy", "notes": "plain"})
    write(home.data_dir, {"keys.json": "dummy"})
    text = (await shell.run(f"cat ~/notes ~/.ssh/id ~/.netrc {home.data_dir}/keys.json")).text
    assert "plain" in text and "dummy" not in text


async def test_they_are_also_when_the_workspace_holds_them(make_shell, user_home):
    write(user_home, {".ssh/id": "dummy", ".netrc": "dummy", ".config/gh/hosts": "dummy"})
    shell, before = make_shell(user_home), entries(user_home)
    assert "dummy" not in (await shell.run("cat .ssh/id .netrc .config/gh/hosts")).text
    await shell.run("mkdir -p .aws .ssh; echo x | tee .aws/new .ssh/id .netrc; rm -rf .config")
    assert "dummy" not in (await shell.run("cat .ssh/id .netrc .config/gh/hosts")).text
    assert (shell.draft.changes, shell.draft.byproducts(), entries(user_home)) == ({}, [], before)


@sandboxed
async def test_the_network_needs_permission_and_counts_as_an_effect(shell):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        command = connect("AF_INET", listener.getsockname())
        refused, allowed = await shell.run(command), await shell.run(command, network=True)
    assert (refused.failed, refused.source) == (True, "tool")
    assert (allowed.failed, allowed.source) == (False, "effect")
    assert [(asked.kind, asked.subject) for asked in shell.asked] == [("network", command)]


@sandboxed
@pytest.mark.parametrize("network", [False, True])
async def test_a_socket_of_the_host_cannot_be_reached(shell, monkeypatch, network):
    with tempfile.TemporaryDirectory() as folder, socket.socket(socket.AF_UNIX) as listener:
        write(Path(folder), {"beside": "in sight"})
        monkeypatch.setenv("PATH", folder, prepend=":")
        listener.bind(address := f"{folder}/agent.sock")
        listener.listen()
        command = f"cat {folder}/beside; {connect('AF_UNIX', address)}"
        result = await shell.run(command, network=network)
    assert result.failed and result.text.startswith("in sight")


@linux
@sandboxed
async def test_a_command_has_no_capabilities_and_no_terminal(shell):
    assert await shell.output("grep CapEff /proc/self/status") == "CapEff:\t" + "0" * 16
    assert await shell.output("cut -d ' ' -f 7 /proc/self/stat") == "0"


@linux
@sandboxed
async def test_a_link_left_in_tmp_does_not_redirect_the_next_mount(shell, workspace):
    if not workspace.is_relative_to(bubblewrap.TMP):
        pytest.skip("the workspace is not under /tmp")
    above = workspace.parent
    await shell.output(f"mv {above} {above}-moved; ln -s /tmp/elsewhere {above}")
    assert await shell.output("pwd -P") == str(workspace)


@only("ask")
async def test_without_a_sandbox_each_command_asks_first(shell):
    nobody_there = ToolContext(shell.draft, shell.context.settings)
    shell.context, allowing = nobody_there, shell.context
    with pytest.raises(PermissionNeeded, match=r"(?s)setting is ask.*touch a.*Set sandbox to auto"):
        await shell.run("touch a")
    assert not shell.draft.store.exists()
    shell.context = allowing
    assert [(await shell.run("true")).source for _ in range(2)] == ["effect", "effect"]
    assert [permission.kind for permission in shell.asked] == ["unsandboxed", "unsandboxed"]


@linux
@sandboxed
@pytest.mark.skipif(os.geteuid() != 0, reason="only root sees into another user's folder")
async def test_a_socket_in_another_user_s_folder_does_not_stop_commands(shell, monkeypatch):
    with tempfile.TemporaryDirectory() as folder, socket.socket(socket.AF_UNIX) as listener:
        monkeypatch.setenv("PATH", folder, prepend=":")
        os.mkdir(private := f"{folder}/private", 0o700)
        listener.bind(f"{private}/agent.sock")
        listener.listen()
        os.chown(private, 1, 1)
        result = await shell.run(connect("AF_UNIX", f"{private}/agent.sock"))
    assert "PermissionError" in result.text


async def test_a_password_in_a_url_is_withheld_unless_an_install_needs_it(shell, monkeypatch):
    for name in ("DATABASE_URL", "PIP_INDEX_URL"):
        monkeypatch.setenv(name, "https://ada:dummy2024@a.test/")
    command = "echo ${DATABASE_URL+database} ${PIP_INDEX_URL+index}"
    assert await shell.output(command) == ""
    assert await shell.output(command, network=True) == "index"


@linux
@sandboxed
async def test_the_sandbox_s_own_program_loads_no_library_from_the_draft(shell, monkeypatch):
    await shell.output("echo not a library > libcap.so.2")
    monkeypatch.setenv("LD_LIBRARY_PATH", "/nowhere:")
    assert await shell.output("echo started") == "started"
