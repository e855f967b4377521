from contextlib import asynccontextmanager

import pytest

from engine import Engine
from geode_tui.workbench.app import Workbench
from tests.rig import Rig
from tests.workbench.driver import Driver


@pytest.fixture
def bench(home, workspace, monkeypatch):
    """Opens the workbench on a scripted engine or, with `real`, on the one that settings give."""
    # Tests press keys faster than anyone decides, which would otherwise be taken for typing.
    monkeypatch.setattr("geode_tui.workbench.intent.GRACE", 0)

    @asynccontextmanager
    async def open_bench(*steps, size=(80, 24), real=False, folder=workspace, **options):
        rig = None if real else Rig(home, workspace, steps, **options)
        app = Workbench(folder, home, Engine if real else lambda: rig.engine)
        faults = []
        app.report_fault = faults.append
        async with app.run_test(size=size, notifications=True) as pilot:
            await app.connected.wait()
            await pilot.pause()
            yield Driver(pilot, rig)
        if faults:
            raise faults[0]

    return open_bench
