"""What a command cannot reach. Every target here is a dummy that the test makes."""

import os
import socket
import sys
import tempfile
from pathlib import Path

import pytest

from engine.base.errors import ToolError
from engine.base.redaction import MARKER
from engine.records.permissions import PermissionNeeded
from engine.tools.files import write_file
from engine.tools.finding import list_files, search_files
from engine.tools.reading import read_file
from engine.tools.tool import ToolContext
from engine.workspace.sandbox import mounts
from tests.shell.support import entries, only, sandboxed, write

linux = pytest.mark.skipif(sys.platform != "linux", reason="needs namespaces")


def connect(family, address):
    return f'python3 -c "import socket; socket.socket(socket.{family}).connect({address!r})"'


async def test_only_listed_variables_and_those_in_the_setting_are_passed(make_shell, monkeypatch):
    names = ("GITHUB_PAT", "BW_SESSION", "GEODE_TUI_MODEL", "SSH_AUTH_SOCK", "DB_PASSWORD", "TZ")
    for name in names:
        monkeypatch.setenv(name, "dummy")
    monkeypatch.setenv("CFLAGS", "-DKEY=sk-" + "Dummy1" * 5)
    command = "echo " + " ".join(f"${{{name}+{name}}}" for name in (*names, "CFLAGS"))
    text = (await make_shell().run(command)).text
    assert text.startswith("TZ\n") and "BW_SESSION" in text and "shell_variables" in text
    shell = make_shell(shell_variables="DB_PASSWORD, GEODE_TUI_MODEL")
    assert await shell.output(command) == "DB_PASSWORD TZ"


async def test_a_secret_in_the_output_is_redacted(shell, workspace):
    write(workspace, {".env": "KEY=sk-" + "Dummy1" * 5})
    assert await shell.output("cat .env") == f"KEY={MARKER}"


PRIVATE = (".ssh/id", ".histfile", ".config/gh/hosts", ".cargo/credentials.toml", "snap/firefox/a")


@sandboxed
async def test_the_home_folder_tmp_and_caches_are_private(shell, user_home):
    await shell.output('echo 1 > "$TMPDIR/a"; echo 2 > ~/b; mkdir "$PIP_CACHE_DIR"')
    assert await shell.output('cat "$TMPDIR/a" ~/b') == "1\n2"
    assert (entries(user_home), shell.draft.changes, shell.asked) == ({}, {}, [])


@sandboxed
async def test_all_but_toolchains_is_absent_and_the_agent_is_told_why(
    shell, user_home, home, monkeypatch
):
    names = (*PRIVATE, "notes", "other/.env", ".local/share/app/token")
    write(user_home, dict.fromkeys(names, "dummy") | {".gitconfig": "[x]\ny = plain"})
    write(home.data_dir, {"keys.json": "dummy"})
    for folder in ("bin", ".cargo/bin", ".local/bin", "other/bin", ""):
        (user_home / folder).mkdir(exist_ok=True)
        monkeypatch.setenv("PATH", str(user_home / folder), prepend=":")
    command = f"git config x.y; cat {home.data_dir}/keys.json; cd ~; cat {' '.join(names)}"
    text = (await shell.run(command)).text
    assert text.startswith("plain") and "dummy" not in text
    assert "[Sandbox: Commands do not see" in text and "read_file" in text


@sandboxed
async def test_settings_with_a_password_are_shown_only_to_an_install(shell, user_home):
    text = "url = https://ada:dummy2024@a.test/"
    write(user_home, {".config/pip/pip.conf": text, ".gitconfig": text})
    command = "find ~ -type f -printf '%P'"
    assert await shell.output(command) == ""
    assert await shell.output(command, network=True) == ".config/pip/pip.conf"


@pytest.mark.parametrize("root", [".", ".."])
async def test_a_workspace_that_holds_the_home_folder_hides_programs_data(
    make_shell, user_home, root, monkeypatch
):
    write(user_home, dict.fromkeys(PRIVATE, "dummy") | {"notes": "plain"})
    write(user_home, {".pyenv/bin/greet": "#!/bin/sh\necho hello"})
    (user_home / ".pyenv/bin/greet").chmod(0o755)
    monkeypatch.setenv("PATH", f"{user_home}/.pyenv/bin", prepend=":")
    shell, before = make_shell((user_home / root).resolve()), entries(user_home)
    look = f"cd ~; greet; cat notes {' '.join(PRIVATE)}"
    for command in (
        look,
        "cd ~; mkdir -p .ssh; echo x | tee .ssh/id .histfile; rm -rf .config",
        look,
    ):
        text = (await shell.run(command)).text
        assert "dummy" not in text
    assert text.startswith("hello\nplain")
    assert "dummy" not in (await shell.call(search_files, query="dummy", ignored=True)).text
    assert (shell.draft.changes, shell.draft.byproducts(), entries(user_home)) == ({}, [], before)


@sandboxed
@pytest.mark.parametrize(
    "message", ["See ~/My Notes/a.txt, please.", r"'{}/My\ Notes'", "All of ~/ then", "setting"]
)
async def test_what_the_user_names_can_be_read_and_not_written(make_shell, user_home, message):
    write(user_home, dict.fromkeys(PRIVATE, "dummy") | {"My Notes/a.txt": "plain"})
    shell = make_shell(readable_folders=["~/My Notes"] if message == "setting" else [])
    shell.context.user_messages = [message.format(user_home), "It says ~/.ssh/id: denied"]
    assert (await shell.call(read_file, path="~/My Notes/a.txt")).text.endswith("plain")
    text = (await shell.run(f"cd ~; cat My*/a.txt {' '.join(PRIVATE)}; echo > My*/a.txt")).text
    assert text.startswith("plain") and "dummy" not in text and "Write in the workspace" in text
    assert shell.asked == []


@sandboxed
async def test_any_other_path_asks_once_and_commands_then_see_it(shell, user_home, workspace):
    write(user_home, {"data/a.csv": "1,2", "data/b.csv": "3,4"})
    shell.context.user_texts = ["The task rules name ~/data"]
    (workspace / "link").symlink_to(user_home / "data")
    shell.context.user_messages = [f"Look at {workspace}/link"]
    assert (await shell.run("cat ~/data/a.csv")).failed
    assert "b.csv" in (await shell.call(list_files, path="link")).text
    assert "b.csv:1" in (await shell.call(search_files, query="3", path="~/data")).text
    assert await shell.output("cat ~/data/a.csv") == "1,2"
    assert [(p.kind, p.subject) for p in shell.asked] == [("read", str(user_home / "data"))]
    with pytest.raises(ToolError, match="outside the workspace"):
        await shell.call(write_file, path="~/data/a.csv", content="")


@only("ask")
@pytest.mark.parametrize("path", ["~/.ssh/id", "~/.config", "/dev/null", "/tmp", "~/missing"])
async def test_some_paths_are_refused_without_a_question(shell, user_home, path):
    write(user_home, dict.fromkeys(PRIVATE, "dummy"))
    shell.context.user_messages = [f"Read {path}"]
    with pytest.raises(ToolError, match=r"sandbox keeps tools out|does not exist"):
        await shell.call(list_files, path=path)
    assert shell.asked == []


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
    if not workspace.is_relative_to(mounts.TMP):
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
