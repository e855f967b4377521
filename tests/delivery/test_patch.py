import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.workspace.patch import Patch, applied, hunks_of

texts = st.lists(st.sampled_from([b"a\n", b"b\n", b"c\r\n", b"\xe9\n", b"d"])).map(b"".join)
quick = settings(derandomize=True, deadline=None)


def lines(words):
    return "".join(f"{word}\n" for word in words.split()).encode()


@pytest.mark.parametrize(
    ("drafted", "current", "merged"),
    [
        ("A b c", "a b C", "A b C"),
        ("A b c", "a B c", "A B c"),
        ("a b C", "a b c d", "a b C d"),
        ("A b c", "A b C", "A b C"),
        ("b c", "a b", "b"),
        ("A b c", "X b c", None),
        ("a b c d", "a b c e", None),
        ("a c", "a B c", None),
        ("a B x c", "a b x c", None),
    ],
)
def test_edits_merge_unless_they_collide(drafted, current, merged):
    patch = Patch(lines("a b c"), lines(drafted), lines(current))
    assert (bool(patch.conflicts()), patch.result()) == (not merged, lines(merged or current))


@quick
@given(texts, texts, texts)
def test_the_laws_of_merging(base, drafted, current):
    assert Patch(base, drafted, base).result() == drafted
    assert Patch(base, base, current).result() == current
    assert Patch(base, current, current).result() == current
    patch = Patch(base, drafted, current)
    assert patch.result({edit.hunk for edit in patch.edits}) == current
    new = applied(patch.lines, patch.edits)
    assert all(line.endswith(b"\n") for line in new[:-1]) or patch.conflicts()
    for hunk in hunks_of(patch):
        assert [old for old, _ in hunk.rows() if old is not None] == list(hunk.old)
        assert all(patch.lines[a] == new[b] for a, b in hunk.rows() if None not in (a, b))


@settings(quick, max_examples=40)
@given(*[st.dictionaries(st.integers(0, 29), st.integers(0, 2), max_size=4)] * 2)
def test_what_git_merges_is_merged_the_same(tmp_path_factory, by_draft, by_user):
    def version(who, edits):
        return lines(" ".join(f"{who}{n} " * edits[n] if n in edits else str(n) for n in range(30)))

    folder = tmp_path_factory.mktemp("merge")
    files = {"u": version("u", by_user), "b": version("", {}), "d": version("d", by_draft)}
    for name, data in files.items():
        (folder / name).write_bytes(data)
    git = subprocess.run(["git", "merge-file", "-p", *files], cwd=folder, capture_output=True)
    patch = Patch(files["b"], files["d"], files["u"])
    if git.returncode == 0:
        assert (patch.conflicts(), patch.result()) == ([], git.stdout)
    elif any(by_draft[n] or by_user[n] for n in by_draft.keys() & by_user.keys()):
        assert patch.conflicts()
