import pytest

from screenshots.scenes import KEYS, SIZES, scene
from tests.workbench.contrast import assert_readable

ALSO_LARGE = (
    *("loop", "review", "review-contradicted", "review-diff", "reject"),
    *("waiting", "ledger", "timeline", "schedules", "help"),
)
SCREENS = [*((name, "80x24") for name in KEYS), *((name, "140x40") for name in ALSO_LARGE)]


@pytest.mark.parametrize(("name", "size"), SCREENS)
def test_screen(snap_compare, tmp_path, name, size):
    with scene(name, tmp_path.resolve()) as (app, play):

        async def play_and_check(pilot):
            await play(pilot)
            if size == "140x40":  # the larger screen shows all that the smaller does
                await assert_readable(pilot)

        assert snap_compare(app, terminal_size=SIZES[size], run_before=play_and_check)
