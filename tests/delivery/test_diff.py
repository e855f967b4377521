import re
import tempfile
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from engine.base.redaction import MARKER, Redactor
from engine.records.runs import FileChange
from engine.workspace.diff import describe
from engine.workspace.draft import Draft

lines = st.lists(st.sampled_from("abc+-"), max_size=25)


def described(folder, old, new):
    (folder / "f").write_bytes(old.encode())
    with tempfile.TemporaryDirectory(dir=folder) as store:
        draft = Draft(folder, Path(store))
        draft.write("f", new.encode())
        return next(iter(describe(draft, Redactor())), FileChange("f", "modified"))


@given(lines, lines)
def test_a_diff_turns_the_old_text_into_the_new(tmp_path_factory, old, new):
    texts = ("".join(f"{line}\n" for line in version) for version in (old, new))
    patched, done = [], 0
    for line in described(tmp_path_factory.getbasetemp(), *texts).diff.splitlines():
        if hunk := re.match(r"@@ -(\d+),(\d+)", line):
            start = int(hunk[1]) - (hunk[2] != "0")
            patched, done = patched + old[done:start], start
            continue
        if line[0] != "+":
            assert old[done] == line[1:]
            done += 1
        if line[0] != "-":
            patched.append(line[1:])
    assert patched + old[done:] == new


def test_a_changed_secret_shows_as_a_change_without_its_value(tmp_path):
    change = described(tmp_path, "API_KEY=aaaa1111\n", "API_KEY=bbbb2222\n")
    assert change.diff.split("\n")[1:] == [f"-API_KEY={MARKER}", f"+API_KEY={MARKER}"]
    assert not change.whole and "hidden" in change.note


def test_a_small_edit_to_a_huge_file_is_a_small_diff(tmp_path):
    old = "".join(f"{n}\n" for n in range(200_000))
    change = described(tmp_path, old, f"first\n{old}".replace("\n199990\n", "\nedited\n"))
    assert (change.lines_added, change.lines_removed, change.whole) == (2, 1, True)


def test_a_change_of_line_endings_is_named(tmp_path):
    assert described(tmp_path, "a\r\n", "a\n").note == "line endings changed"
