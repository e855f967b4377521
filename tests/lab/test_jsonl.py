import json

import pytest

from engine.base.errors import GeodeError, Refused
from engine.base.jsonl import JsonlFile

ROW = {"text": 'é 😀 "}\n', "numbers": [-1.5e-07, 10], "inner": {"yes": True, "none": None}}


@pytest.fixture
def file(tmp_path):
    return JsonlFile(tmp_path / "rows.jsonl")


def rows_in(file):
    return [json.loads(text) for _, text in file.lines()]


@pytest.mark.parametrize("ensure_ascii", [True, False])
def test_a_row_cut_at_any_byte_is_skipped_and_then_written_over(file, ensure_ascii):
    line = json.dumps(ROW, ensure_ascii=ensure_ascii).encode()
    for end in range(len(line)):
        for zeros in (b"", b"\0\0"):
            saved = b'{"n": 1}\n' + line[:end] + zeros
            file.path.write_bytes(saved)
            assert rows_in(file) == [{"n": 1}], saved
            assert file.path.read_bytes() == saved
            file.append({"n": 2})
            assert file.path.read_bytes() == b'{"n": 1}\n{"n": 2}\n'


@pytest.mark.parametrize("saved", [b'{"n": 1}', b'\xef\xbb\xbf{"n": 1} ', b'\r\n{"n": 1}\r\n '])
def test_a_whole_last_row_with_no_newline_is_kept(file, saved):
    file.path.write_bytes(saved)
    assert rows_in(file) == [{"n": 1}]
    assert file.path.read_bytes() == saved
    file.append({"n": 2})
    assert rows_in(file) == [{"n": 1}, {"n": 2}]


@pytest.mark.parametrize("saved", [b"My notes", b'{"n": 1,}', b'{"n": 1}\r{"n": 2}', b"[1, "])
def test_a_faulty_line_that_no_crash_explains_is_never_dropped(file, saved):
    file.path.write_bytes(saved)
    assert list(file.lines()) == [(1, saved.strip())]
    file.append({"n": 3})
    assert file.path.read_bytes() == saved + b'\n{"n": 3}\n'


def test_a_new_file_and_its_folder_are_private(tmp_path):
    file = JsonlFile(tmp_path / "new" / "rows.jsonl")
    assert file.is_empty() and not file.path.parent.exists()
    file.append(ROW, ROW)
    assert rows_in(file) == [ROW, ROW]
    assert file.path.stat().st_mode & 0o077 == file.path.parent.stat().st_mode & 0o077 == 0


def test_a_file_has_one_writer_and_the_lock_leaves_nothing_behind(file):
    before = list(file.path.parent.iterdir())
    with file.locked(), pytest.raises(Refused, match="Another process"), file.locked():
        pass
    assert list(file.path.parent.iterdir()) == before


def test_a_place_that_cannot_be_written_is_named(file):
    file.path.touch()
    inside = JsonlFile(file.path / "inner.jsonl")
    with pytest.raises(GeodeError, match=r"Cannot write .*inner\.jsonl"), inside.locked():
        pass
