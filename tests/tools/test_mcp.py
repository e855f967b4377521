import asyncio
import base64
import json
import os
import re
import subprocess
import sys
from contextlib import aclosing, contextmanager
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from mcp import types

from engine.base.errors import ToolError
from engine.base.home import Home
from engine.base.redaction import Redactor
from engine.config.settings import McpServer
from engine.records.permissions import PermissionNeeded
from engine.tools import mcp_connection
from engine.tools.mcp import CANNOT_RELAY, NO_EXTRA, McpServers, _provider_name
from tests.server import Raw
from tests.tools.samples import png

SCRIPT = str(Path(__file__).with_name("mcp_server.py"))
STDIO = McpServer(command=sys.executable, args=(SCRIPT,), env={"DESK_TOKEN": "opensesame"})


def open_servers(settings, redact=None):
    return McpServers(settings, redact or Redactor(), Home.default())


def python(code, **settings):
    return McpServer(command=sys.executable, args=("-c", code), **settings)


@contextmanager
def http_server(port=0, transport="http"):
    command = [sys.executable, SCRIPT, transport, str(port)]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        try:
            yield int(process.stdout.readline())
        finally:
            process.kill()


async def by_name(servers, workspace=None):
    return {tool.spec.name.removeprefix("desk__"): tool for tool in await servers.tools(workspace)}


def is_running(pid):
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    return True


async def test_a_stdio_server_works_apart_from_our_keys_folder_and_terminal(
    context, asked, call, workspace, monkeypatch, capfd
):
    monkeypatch.setenv("OPENAI_API_KEY", "not-for-servers")
    monkeypatch.chdir(workspace)
    async with aclosing(open_servers({"desk": STDIO}, context.redact)) as servers:
        tools = await asyncio.create_task(by_name(servers))
        assert tools["add"].spec.description == (
            "Add two numbers.\n\nAbout all its tools, the server desk says: Add before you refuse."
        )
        assert "says" not in tools["refuse"].spec.description
        assert tools["add"].spec.parameters["required"] == ["a", "b"]
        result = await tools["add"].run(context, {"a": 2, "b": 3})
        assert (result.text, result.source, result.failed) == ("5", "effect", False)
        assert (asked[0].kind, asked[0].subject) == ("mcp", "desk/add")
        assert '"b": 3' in asked[0].question

        refusal = await tools["refuse"].run(context, {})
        assert refusal.failed and "The ticket is locked." in refusal.text
        assert CANNOT_RELAY in (await tools["confirm"].run(context, {})).text

        seen = json.loads(await call(tools["surroundings"]))
        assert "OPENAI_API_KEY" not in seen["env"] and seen["env"]["DESK_TOKEN"] == "opensesame"
        assert "opensesame" not in context.redact("opensesame")
        assert not Path(seen["cwd"]).is_relative_to(workspace)
        again = await asyncio.gather(by_name(servers), by_name(servers))
        assert json.loads(await call(again[1]["surroundings"]))["pid"] == seen["pid"]

        show = next(tool for name, tool in tools.items() if name.startswith("pictures_show_"))
        picture = {"data": base64.b64encode(png()).decode()}
        assert await call(show, **picture) == (
            '[image/png, not shown: the model cannot take it.]\n{"data": "[base64 left out]"}'
        )
        context.vision = True
        assert (await show.run(context, picture)).images[0].data == png()
    assert not is_running(seen["pid"])
    assert capfd.readouterr() == ("", "")


async def test_a_server_that_names_the_workspace_gets_each_runs_own(asked, call, tmp_path):
    args = (SCRIPT, ".", "--repository=.", "${workspace}/docs", "a.", "./b")
    desk = McpServer(command=sys.executable, args=args, roots=True)
    async with aclosing(open_servers({"desk": desk})) as servers:
        folders = [tmp_path / "one", tmp_path / "an \\1 other"]
        offered = await asyncio.gather(*(by_name(servers, folder) for folder in folders))
        for folder, tools in zip(folders, offered, strict=True):
            seen = json.loads(await call(tools["surroundings"]))
            assert seen["args"] == [
                f"{folder}",
                f"--repository={folder}",
                f"{folder}/docs",
                "a.",
                "./b",
            ]
            assert not Path(seen["cwd"]).is_relative_to(folder)
            assert await call(tools["roots"]) == folder.as_uri()


async def test_a_tool_that_runs_only_as_a_task_is_not_offered():
    async def list_tools():
        listed = [
            {"name": support, "inputSchema": {}, "execution": {"taskSupport": support}}
            for support in ("optional", "required")
        ]
        return types.ListToolsResult.model_validate({"tools": listed})

    client = SimpleNamespace(server_capabilities=SimpleNamespace(tools={}), list_tools=list_tools)
    assert [tool.name for tool in await mcp_connection._list_tools(client)] == ["optional"]


async def test_a_server_of_the_older_transport_works(asked, call):
    with http_server(transport="sse") as port:
        desk = McpServer(url=f"http://127.0.0.1:{port}/sse", headers={"X-Team": "blue"})
        async with aclosing(open_servers({"desk": desk})) as servers:
            tools = await by_name(servers)
            assert json.loads(await call(tools["surroundings"]))["x-team"] == "blue"


@pytest.mark.parametrize(
    ("status", "headers", "remedy"),
    [
        (401, {}, "`geode-tui mcp login desk`"),
        (401, {"Authorization": "Bearer old"}, "check [mcp.desk]"),
        (404, {}, "check [mcp.desk]"),
        (405, {}, "check [mcp.desk]"),
    ],
)
async def test_a_refusal_has_its_status_and_remedy(server, status, headers, remedy):
    server.on("/mcp", then=Raw(status))
    desk = McpServer(url=f"{server.url}/mcp", headers=headers)
    async with aclosing(open_servers({"desk": desk})) as servers:
        assert await servers.tools() == []
    assert f"HTTP {status}" in servers.problems[0] and remedy in servers.problems[0]


async def test_a_call_is_made_once_with_permission_and_a_dead_server_comes_back(context, tmp_path):
    arguments = {"tally": str(tally := tmp_path / "tally")}
    async with aclosing(open_servers({"desk": STDIO})) as servers:
        tools = await by_name(servers)
        with pytest.raises(PermissionNeeded):
            await tools["die"].run(context, arguments)
        assert not tally.exists()
        context.require = lambda permission: None
        result = await tools["die"].run(context, arguments)
        assert result.failed and result.source == "effect" and "may still have" in result.text
        assert (await tools["add"].run(context, {"a": 1, "b": 1})).text == "2"
    assert tally.read_text() == "called\n"


async def test_a_slow_or_cancelled_call_leaves_the_server_usable(asked, call, monkeypatch):
    async with aclosing(open_servers({"desk": STDIO})) as servers:
        tools = await by_name(servers)
        pid = json.loads(await call(tools["surroundings"]))["pid"]
        waiting = asyncio.create_task(call(tools["wait"]))
        assert await call(tools["add"], a=1, b=2) == "3"
        waiting.cancel()
        with monkeypatch.context() as patch:
            patch.setattr(mcp_connection, "CALL_SECONDS", 0.05)
            assert "no answer in 0.05 seconds" in await call(tools["wait"])
        assert json.loads(await call(tools["surroundings"]))["pid"] == pid


async def test_an_http_server_gets_its_headers_and_is_found_again(asked, call, tmp_path):
    with http_server() as port:
        url = f"http://127.0.0.1:{port}/mcp"
        servers = open_servers({"desk": McpServer(url=url, headers={"X-Team": "blue"})})
        tools = await by_name(servers)
        assert json.loads(await call(tools["surroundings"]))["x-team"] == "blue"
        assert "may still have" in await call(tools["die"], tally=str(tmp_path / "tally"))
    async with aclosing(servers):
        with pytest.raises(ToolError, match="The call was not made"):
            await call(tools["add"], a=1, b=2)
        assert await servers.tools() == [] and len(servers.problems) == 1
        with http_server(port):
            assert await call(tools["add"], a=1, b=2) == "3"
            assert await servers.tools() and servers.problems == []


async def test_servers_that_fail_are_named_and_the_others_work(tmp_path, capfd):
    crash = "import os; print('junk'); raise SystemExit('Bad login ' + os.environ['A_TOKEN'])"
    settings = {
        "missing": McpServer(command=str(tmp_path / "nothing")),
        "desk": STDIO,
        "crashing": python(crash, env={"A_TOKEN": "opensesame"}),
    }
    async with aclosing(open_servers(settings)) as servers:
        assert "add" in await by_name(servers)
        missing, crashing = servers.problems
    assert "No such file" in missing and "[mcp.missing]" in missing
    assert "Bad login [REDACTED:secret]" in crashing
    assert capfd.readouterr() == ("", "")


async def test_a_silent_server_is_given_up_on_and_does_not_delay_the_next_run(
    monkeypatch, tmp_path
):
    monkeypatch.setattr(mcp_connection, "CONNECT_SECONDS", 0.2)
    tally = tmp_path / "tally"
    silent = python(f"import sys; open({str(tally)!r}, 'a').write('x'); sys.stdin.read()")
    async with aclosing(open_servers({"silent": silent})) as servers:
        for _ in range(2):
            assert await servers.tools() == []
            assert "no answer in 0.2 seconds" in servers.problems[0]
    assert tally.read_text() == "x"


async def test_closing_ends_a_server_that_a_cancelled_run_was_waiting_for(tmp_path):
    note = tmp_path / "pid"
    code = f"import os, sys; os.symlink(str(os.getpid()), {str(note)!r}); sys.stdin.read()"
    async with aclosing(open_servers({"silent": python(code)})) as servers:
        connecting = asyncio.create_task(servers.tools())
        while not note.is_symlink():
            await asyncio.sleep(0.01)
        connecting.cancel()
    assert not is_running(int(os.readlink(note)))


async def test_a_missing_extra_matters_only_when_servers_are_set_up(monkeypatch):
    monkeypatch.delitem(sys.modules, "engine.tools.mcp_connection")
    monkeypatch.setitem(sys.modules, "mcp", None)
    for settings, problems in (({}, []), ({"desk": STDIO}, [NO_EXTRA])):
        servers = open_servers(settings)
        assert await servers.tools() == [] and servers.problems == problems


@given(st.sets(st.tuples(*[st.text("a_.é", max_size=3) | st.just("long" * 20)] * 2), max_size=8))
def test_names_are_valid_for_providers_and_never_shared(pairs):
    taken = set()
    for server, tool in pairs | {("a__b", "c"), ("a", "b__c")}:
        name = _provider_name(server, tool, taken)
        assert re.fullmatch(r"[A-Za-z0-9_-]{1,64}", name) and name not in taken
        taken.add(name)


async def test_a_plain_http_server_s_headers_never_go_to_a_proxy(server, monkeypatch):
    monkeypatch.setenv("http_proxy", server.url)
    monkeypatch.setenv("no_proxy", "")
    with http_server() as port:
        desk = McpServer(url=f"http://127.0.0.1:{port}/mcp", headers={"X-Token": "a-dummy"})
        async with aclosing(open_servers({"desk": desk})) as servers:
            assert "add" in await by_name(servers)
    assert not server.requests
