from geode_tui.workbench.demo.tour import STOPS, GuidedTour
from tests.workbench.contrast import hard_to_read
from tests.workbench.driver import Driver

ON_SCREEN = [
    ["Payment is due in 30 days", "Delivered"],
    ["Who is Jev?", "0.91"],
    ["All 4966 tests passed", "4985 passed, 7 failed"],
    ["12.35", "comes to 24.69 euros", "Approve"],
    ["billing/totals.py", 'LATE_FEE = Decimal("0.02")'],
    ["Draft a reminder for Harbour Books"],
    ["At 08:00 on Monday through Friday"],
    ["What to do next", "Judged rightly"],
    ["? Open a reminder with thanks", "★ Never change shop.toml"],
    ["Your turn"],
]


async def test_each_stop_of_the_tour_shows_what_it_speaks_of(tmp_path):
    app = GuidedTour(tmp_path.resolve(), seconds_a_word=0)
    async with app.run_test(size=(120, 50)) as pilot:
        user = Driver(pilot)
        for stop, texts in zip(STOPS, ON_SCREEN, strict=True):
            await user.sees(stop.title, *texts)
            assert not hard_to_read(app)
            await user.press("ctrl+k")
        assert "Tour 10" not in user.screen
