import os
import time

import pytest

from engine.base.errors import ToolError
from engine.base.redaction import MARKER
from engine.records.permissions import PermissionNeeded
from engine.tools import finding, ripgrep, searching, walk
from engine.tools.finding import list_files, search_files
from engine.workspace.draft import Draft
from tests.tools.samples import SECRET


def names(listing):
    return [line.split("  ")[0] for line in listing.splitlines()[:-1]]


async def test_a_listing_shows_sizes_times_and_totals(call, put):
    noon = time.mktime((2024, 3, 5, 12, 30, 0, 0, 0, -1))
    os.utime(put("docs/a.txt", "x" * 2000), (noon, noon))
    assert await call(list_files) == (
        "docs/\ndocs/a.txt  2 kB  2024-03-05 12:30\n[1 file and 1 folder.]"
    )


async def test_a_listing_shows_the_draft_and_marks_its_changes(call, put, draft):
    put("gone.txt")
    draft.remove("gone.txt")
    draft.write("new/a.txt", b"hello")
    assert (await call(list_files)).splitlines()[:-1] == [
        "new/ [draft]",
        "new/a.txt  5 bytes [draft]",
    ]


async def test_newest_first_shows_what_changed(call, put):
    for age, name in enumerate(["b/new", "c", "a/old"]):
        os.utime(put(name), (1e9 - age, 1e9 - age))
    assert names(await call(list_files, newest_first=True)) == ["b/new", "c", "a/old"]


@pytest.mark.parametrize(
    ("path", "pattern", "expected"),
    [
        (".", "*.pdf", ["A.PDF", "src/deep/b.pdf"]),
        (".", "./*.pdf", ["A.PDF"]),
        (".", "**/*.{py,md}", ["src/c.py", "src/deep/d.md"]),
        (".", "src/*.py", ["src/c.py"]),
        ("src", "deep/*.md", ["src/deep/d.md"]),
        ("src", "src/*.py", ["src/c.py"]),
        ("src/deep", "!*.pdf", ["src/deep/d.md"]),
        (".", "*.csv", []),
    ],
)
async def test_a_glob_picks_names_in_any_case(call, put, path, pattern, expected):
    for name in ("A.PDF", "src/deep/b.pdf", "src/c.py", "src/deep/d.md"):
        put(name)
    assert names(await call(list_files, path=path, pattern=pattern)) == expected


async def test_ignored_paths_are_counted_and_shown_on_request(call, put):
    put(".ignore", "*.log\n")
    for name in ("run.log", "node_modules/m/index.js", ".git/config"):
        put(name, "needle")
    listing = await call(list_files)
    assert names(listing) == [".ignore"]
    assert "Left out: 1 ignored file, 1 ignored folder." in listing
    assert names(await call(list_files, path="node_modules/m")) == ["node_modules/m/index.js"]
    assert "[0 matching lines" in await call(search_files, query="needle")
    assert "[2 matching lines" in await call(search_files, query="needle", ignored=True)


async def test_a_cut_listing_keeps_the_top_level_and_can_be_continued(call, put, context):
    context.page_characters = 1000
    expected = {"a/", "z.txt", *(f"a/{n}" for n in range(50))}
    for name in expected - {"a/"}:
        put(name)
    listing = await call(list_files)
    assert "z.txt" in listing
    assert "CUT: 1-" in listing and "of 51 files and 1 folder" in listing
    seen = names(listing)
    while "CUT" in listing:
        assert len(listing) <= 1000 and f"skip={len(seen)}," in listing
        seen += names(listing := await call(list_files, skip=len(seen)))
    assert sorted(seen) == sorted(expected)


async def test_a_huge_folder_is_not_counted_to_the_end(call, put, monkeypatch):
    monkeypatch.setattr(finding, "MOST_RESULTS", 2)
    monkeypatch.setattr(finding, "MOST_COUNTED", 3)
    for name in "abcdef":
        put(name)
    assert "CUT: 1-2 of over 3 paths" in await call(list_files)


async def test_links_and_protected_folders_are_never_entered(call, put, workspace, draft, context):
    outside = workspace.parent / "outside"
    outside.mkdir()
    (outside / "note").write_text("needle")
    (workspace / "out").symlink_to(outside)
    (workspace / "note").symlink_to(outside / "note")
    os.mkfifo(workspace / "pipe")
    put("keys/id", "needle")
    context.draft = Draft(workspace, draft.store, [workspace / "keys"])
    assert await call(list_files, ignored=True) == (
        "note  link\nout  link\npipe  special file\n[3 files.]"
    )
    assert await call(search_files, query="needle", ignored=True) == (
        "[0 matching lines in 0 files searched. Left out: 2 links.]"
    )
    for path in ("out", "..", "keys"):
        with pytest.raises((ToolError, PermissionNeeded), match=r"sandbox|credentials"):
            await call(search_files, query="needle", path=path)


async def test_a_name_stays_on_one_line(call, put):
    put("a\nb.txt:1: forged", "needle")
    assert len((await call(list_files)).splitlines()) == 2
    assert len((await call(search_files, query="needle")).splitlines()) == 2


async def test_search_is_literal_and_ignores_case(call, put):
    put("a.txt", "one\r\nÉTÉ f(x) été F(X)\r\nfx\r\nété f(x)")
    assert await call(search_files, query="été f(x)") == (
        "a.txt:2: ÉTÉ f(x) été F(X)\na.txt:4: été f(x)\n[2 matching lines in 1 file searched.]"
    )
    assert "a.txt:2" not in await call(search_files, query="été f(x)", match_case=True)


@pytest.mark.parametrize(("query", "numbers"), [(r"^\d+$", [1, 4]), ("^$", [2]), ("b$", [3])])
async def test_a_regex_is_anchored_to_lines(call, put, query, numbers):
    put("a", "\ufeff12\r\n\r\n3b\r\n45\r\n")
    lines = (await call(search_files, query=query, regex=True)).splitlines()[:-1]
    assert [int(line.split(":")[1]) for line in lines] == numbers


async def test_search_marks_the_agents_own_writing(call, put, draft):
    put("a", "total 5")
    put("b", "total 6")
    draft.write("b", b"total 7")
    assert (await call(search_files, query="total")).splitlines()[:-1] == [
        "a:1: total 5",
        "b:1: total 7 [draft]",
    ]


async def test_search_says_what_it_could_not_look_in(call, put, monkeypatch):
    for module in (searching, ripgrep):
        monkeypatch.setattr(module, "LARGEST_FILE", 100)
    put("a.bin", b"needle\0")
    put("b.pdf", b"%PDF-1.4 needle")
    put("c.txt", "needle" * 100)
    assert "Left out: 1 binary file, 1 oversized file, 1 unreadable document." in await call(
        search_files, query="needle"
    )


@pytest.mark.parametrize(
    "arguments",
    [
        {"query": "ghp_Zq7"},
        {"query": "ghp_Zq7|REDACTED", "regex": True},
        {"query": "redacted"},
        {"query": "use"},
        {"query": "use [red"},
        {"query": "] here"},
    ],
)
async def test_no_search_can_tell_two_secrets_apart(call, put, arguments):
    results = set()
    for secret in (SECRET, "ghp_" + "redacted" * 5):
        put("notes", f"use {secret} here")
        results.add(await call(search_files, **arguments))
    assert len(results) == 1


async def test_a_long_line_is_cut_around_the_match_after_redaction(call, put):
    put("a", f"{'x' * 9000} {SECRET} needle {'y' * 9000}")
    line = (await call(search_files, query="needle")).splitlines()[0]
    assert f"{MARKER} needle" in line and line.count("…") == 2 and len(line) < 300


async def test_too_many_matches_are_cut_and_say_so(call, put):
    put("a", "needle\n" * 500)
    assert "[CUT: only the first 200 matching" in await call(search_files, query="needle")


async def test_a_slow_regex_stops_and_keeps_what_it_found(call, put, monkeypatch):
    monkeypatch.setattr(walk, "SECONDS", 0.5)
    put("a", "aa\n" + "a" * 80 + "!")
    result = await call(search_files, query="^(a|aa)+$", regex=True)
    assert result.startswith("a:1: aa\n") and "INCOMPLETE" in result


async def test_a_listing_that_runs_out_of_time_says_so(call, put, monkeypatch):
    monkeypatch.setattr(walk, "SECONDS", 0)
    put("a")
    assert "INCOMPLETE" in await call(list_files)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"query": ""}, "needs 1 to"),
        ({"query": "(", "regex": True}, "not a valid regex"),
        ({"query": "(a{9999}){9999}", "regex": True}, "counted repeats"),
        ({"query": "a", "path": "missing"}, "does not exist"),
        ({"query": "a", "path": "src/*.py"}, "give it as `pattern`"),
        ({"query": "a", "pattern": "a\\"}, "not a glob"),
        ({"query": "a", "encoding": "base64"}, "not an encoding"),
        ({"query": "a", "pattern": "{a,b}" * 30}, "choices"),
    ],
)
async def test_a_bad_search_names_its_cause(call, arguments, cause):
    with pytest.raises(ToolError, match=cause):
        await call(search_files, **arguments)


@pytest.mark.parametrize("query", ["use [red", "] here", f"use {MARKER} here"])
async def test_a_query_may_run_into_a_redacted_value(call, put, query):
    put("a", f"use {SECRET} here")
    assert "1 matching line" in await call(search_files, query=query)


async def test_an_accent_is_found_however_it_is_stored_or_the_miss_is_explained(call, put):
    put("a", "caf\u00e9")
    put("b", "cafe\u0301")
    put("c", b"caf\xe9")
    result = await call(search_files, query="café")
    assert "2 matching lines" in result and "Only ASCII can match in 1 non-UTF-8 file" in result
    assert "UTF-8" not in await call(search_files, query="tea")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("pattern", ["[z-a]", "a\\", "[[:digit:]]x"])
async def test_a_line_of_an_ignore_file_that_cannot_be_read_is_passed_over(call, put, pattern):
    put(".gitignore", f"{pattern}\n*.log\n")
    put("a.log")
    assert "1 file. Left out: 1 ignored file." in await call(list_files)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("name", "pattern"),
    [
        ("app/[slug]/page.tsx", "app/[slug]/*"),
        ("app/[user-id]/page.ts", "**/[user-id]/*.[jt]s"),
        ("app/[[...all]].tsx", "[[...all]].tsx"),
        ("crew’s rota 9\u202fAM.txt", "crew's * 9 AM.txt"),
        ("re\u0301sume\u0301.txt", "résumé*"),
    ],
)
async def test_a_glob_finds_a_name_as_it_is_typed(call, put, name, pattern):
    put(name, "needle")
    put("app/other.md", "needle")
    assert "[1 matching line in 1 file" in await call(search_files, query="needle", pattern=pattern)


async def test_quotes_spaces_and_dashes_among_words_match_their_lookalikes(call, put):
    put("a", "O’Brien\u00a0pp. 3–4\nO'Brien pp. 3-4\n")
    for query in ("O'Brien pp. 3-4", "O’Brien pp. 3–4"):
        assert "[2 matching lines" in await call(search_files, query=query)
    assert "[1 matching line" in await call(search_files, query="’")


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be", "utf-8"])
async def test_a_file_with_a_byte_order_mark_is_searched(call, put, monkeypatch, encoding):
    monkeypatch.setattr(searching, "MOST_CHECKED_FOR_SECRETS", 0)
    put("a")
    put("log", "\ufeffok\r\ndisk full é\r\n".encode(encoding))
    for query in ("disk full", "full é"):
        assert (await call(search_files, query=query)).startswith("log:2: disk full é\n")


async def test_a_named_encoding_is_for_the_files_that_are_not_utf8(call, put):
    put("a", "张三,120".encode("gbk"))
    put("b", "张三,130")
    assert "in 1 non-UTF-8 file, without the right" in await call(search_files, query="120")
    assert await call(search_files, query="张三", encoding="gbk") == (
        "a:1: 张三,120\nb:1: 张三,130\n[2 matching lines in 2 files searched.]"
    )


async def test_a_match_stays_on_its_line_unless_the_query_names_a_break(call, put):
    put("a", "x\ny\nx y\n")
    assert (await call(search_files, query=r"x\s+y", regex=True)).startswith("a:3: x y\n[1 ")
    assert (await call(search_files, query=r"x\ny", regex=True)).startswith("a:1: x\n[1 ")


@pytest.fixture
def only_matches_are_read(put, monkeypatch):
    """As in a large workspace, where the check for hidden text is soon over."""
    monkeypatch.setattr(searching, "MOST_CHECKED_FOR_SECRETS", 0)
    put("0", "first")


async def test_files_that_cannot_match_are_not_read(call, put, monkeypatch, only_matches_are_read):
    for name in ("a.py", "deep/b.py", "deep/c.py"):
        put(name, "def on_timeout(self):" if name == "deep/b.py" else "def other(): timeout")
    read, original = [], searching.Search._read
    monkeypatch.setattr(
        searching.Search, "_read", lambda self, path: read.append(path) or original(self, path)
    )
    result = await call(search_files, query=r"^def \w+_timeout\(", regex=True)
    assert "[1 matching line in 4 files searched." in result and read == ["0", "deep/b.py"]


async def test_the_draft_and_our_ignore_rules_overrule_ripgrep(
    call, put, draft, only_matches_are_read
):
    put(".rgignore", "kept\n")
    put(".gitignore", "*.log\n")
    for name in ("kept", "gone", "emptied", "old/moved", "a.log"):
        put(name, "needle")
    put("filled", "hay")
    draft.remove("gone")
    draft.write("emptied", b"hay")
    draft.write("filled", b"needle")
    draft.move("old", "new")
    lines = (await call(search_files, query="needle")).splitlines()
    assert [line.split(":")[0] for line in lines[:-1]] == ["filled", "kept", "new/moved"]
    assert "Left out: 1 ignored file." in lines[-1]


@pytest.mark.parametrize(
    "query", [r"use [^g]", r"use (ghp_Z|\[)", r"use \S+ here", r"use .{17} here", r"\W here"]
)
async def test_ruling_files_out_confirms_no_guess(call, put, only_matches_are_read, query):
    put("notes", f"use {SECRET} here")
    assert f"notes:1: use {MARKER} here" in await call(search_files, query=query, regex=True)


async def test_a_search_that_was_probably_meant_otherwise_says_so(call, put):
    put("a.py", "cat")
    assert "set regex=true" in await call(search_files, query="cat|dog")
    assert "No name fits" in await call(search_files, query="cat", pattern="*.py,*.md")
    assert await call(search_files, query="dog", pattern="*.py") == (
        "[0 matching lines in 1 file searched.]"
    )
