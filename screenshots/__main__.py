"""Remakes the manual's pictures from the real app: python -m screenshots"""

import asyncio
import tempfile
from pathlib import Path

from screenshots import tutorial
from screenshots.animation import animated
from screenshots.scenes import scene, standing_still

SIZE = (110, 32)
FROM_THE_DEMO = ("ledger", "light")
FROM_THE_TUTORIAL = ("typed", "caught", "ready", "diff", "undo")
SECONDS_ON_SCREEN = {
    "typed": 2,
    "edited": 1.5,
    "tested": 1.5,
    "caught": 7,
    "mended": 2,
    "ready": 4,
}


def save(name, svg):
    with_spaces = svg.replace("<svg ", '<svg xml:space="preserve" ', 1)  # some viewers drop them
    (Path(__file__).parent / f"{name}.svg").write_text(with_spaces)


async def main(scratch):
    for name in FROM_THE_DEMO:
        with scene(name, scratch / name) as (app, play):
            async with app.run_test(size=SIZE) as pilot:
                await play(pilot)
                save(name, app.export_screenshot())
    with standing_still(scratch):
        taken = await tutorial.pictures(scratch, SIZE)
    for name in FROM_THE_TUTORIAL:
        save(name, taken[name])
    frames = [(taken[name], seconds) for name, seconds in SECONDS_ON_SCREEN.items()]
    save("false-claim", animated(frames, still=taken["caught"]))


with tempfile.TemporaryDirectory() as folder:
    asyncio.run(main(Path(folder).resolve()))
