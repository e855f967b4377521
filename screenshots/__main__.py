"""Remakes the README's pictures from the real app: python -m screenshots"""

import asyncio
import tempfile
from pathlib import Path

from screenshots.scenes import scene

SHOWN = ("review", "review-contradicted", "loop", "ledger", "light")


async def main():
    for name in SHOWN:
        with tempfile.TemporaryDirectory() as folder, scene(name, Path(folder).resolve()) as staged:
            app, play = staged
            async with app.run_test(size=(124, 36)) as pilot:
                await play(pilot)
                (Path(__file__).parent / f"{name}.svg").write_text(app.export_screenshot())


asyncio.run(main())
