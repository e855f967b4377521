"""A UTF-16 or UTF-32 file is reviewed, merged and applied like any other text."""

import pytest

from engine.base.redaction import MARKER
from engine.scripted import call
from tests.rig import put
from tests.tools.samples import SECRET

# In UTF-16, 上 has a byte that is a line feed.
TEXT = f"\ufeffname\r\n上 120\r\n{SECRET}\r\n" + "row\r\n" * 9 + "end\r\n"


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-32-le"])
async def test_a_change_shows_as_a_diff_and_merges_with_the_users(rig, workspace, encoding):
    put(workspace, {"a": TEXT.encode(encoding)})
    agent = rig(call("edit_file", path="a", old="120", new="一百"), "done")
    run = await agent.run()
    [change] = run.changes
    assert change.whole and f"\n-上 120\n+上 一百\n {MARKER}\n" in change.diff

    users = TEXT.replace("end", "fin")
    put(workspace, {"a": users.encode(encoding)})
    agent.reviews.approve(run.id, shown=agent.reviews.look(run.id).digest)
    assert (workspace / "a").read_bytes() == users.replace("120", "一百").encode(encoding)
    agent.reviews.undo(run.id)
    assert (workspace / "a").read_bytes() == users.encode(encoding)


async def test_a_change_of_encoding_alone_is_named(rig, workspace):
    put(workspace, {"a": "\ufeffsame\n".encode("utf-16-le")})
    steps = [call("delete_file", path="a"), call("write_file", path="a", content="\ufeffsame\n")]
    [change] = (await rig(steps, "done").run()).changes
    assert (change.diff, change.note) == ("", "encoding utf-16-le → 8-bit")
