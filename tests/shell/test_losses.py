"""What a tool would lose without a word: the user's unseen edits, and files' dates."""

import pytest

from engine.base.errors import ToolError
from engine.tools.files import delete_file
from engine.tools.reading import read_file
from engine.workspace.stage import dates
from tests.shell.support import write


async def test_deleting_a_folder_spares_a_file_edited_since_it_was_read(shell, workspace):
    write(workspace, {"old/notes/a": "1\n", "old/notes/b": "2\n", "old/c": "3\n"})
    await shell.call(read_file, path="old/notes/a")
    write(workspace, {"old/notes/a": "1\nmine\n"})
    with pytest.raises(ToolError, match="old/notes/a has changed"):
        await shell.call(delete_file, path="old")
    assert "old/notes/a changed after you read it" in await shell.output("rm -r old")
    assert shell.shown() == ["deleted old/c", "deleted old/notes/b"]
    assert await shell.output("find old -type f") == "old/notes/a"


async def test_a_date_that_a_command_sets_is_reported_as_lost(shell, workspace):
    write(workspace, {"a.jpg": "a", "b.jpg": "b", "c.jpg": "c", "d.jpg": "d"})
    assert await shell.output("touch c.jpg; cp -p c.jpg e.jpg; mv d.jpg f.jpg") == ""
    told = await shell.output("touch -t 200101010000 a.jpg f.jpg; chmod +x b.jpg")
    assert "a.jpg, f.jpg will not last" in told
    assert [caution.kind for caution in dates.cautions_about(shell.draft)] == ["discarded_work"]


async def test_a_copy_made_before_the_user_s_edit_does_not_come_back_over_it(shell, workspace):
    write(workspace, {"a": "2\n1\n"})
    await shell.output('sort a > "$TMPDIR/sorted"')
    write(workspace, {"a": "2\n1\nmine\n"})
    assert "a changed after you read it" in await shell.output('mv "$TMPDIR/sorted" a')
    assert shell.shown() == []
