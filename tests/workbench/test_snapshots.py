import pytest

from screenshots.scenes import KEYS, SIZES, scene


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("name", KEYS)
def test_screen(snap_compare, tmp_path, name, size):
    with scene(name, tmp_path.resolve()) as (app, play):
        assert snap_compare(app, terminal_size=SIZES[size], run_before=play)
