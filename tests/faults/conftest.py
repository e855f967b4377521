import pytest

from tests.cli.conftest import cli
from tests.rig import put
from tests.server import call

__all__ = ["cli"]

EDITS = [
    call("write_file", path="a.txt", content="new"),
    call("delete_file", path="b.txt"),
    call("edit_file", path="large.txt", old="first", new="FIRST"),
]


@pytest.fixture
def editing(server, workspace):
    """An agent that changes three files, and tries again if an outcome was unknown."""
    put(workspace, {"a.txt": "old", "b.txt": "b", "large.txt": "first\n" + "line\n" * 400_000})

    def agent(request):
        results = [m["content"] for m in request.json["messages"] if m["role"] == "tool"]
        return [*EDITS, "Done."][sum("unknown" not in text for text in results)]

    server.chat(then=agent)


@pytest.fixture
def held(cli, editing):
    return cli.json("run", "Edit.", "--reflection", "off")["id"]
