"""Uses the workbench as a person would: by keys, and by what is on the screen."""

import asyncio

from textual import events


class Driver:
    def __init__(self, pilot, rig=None):
        self.pilot, self.app, self.rig = pilot, pilot.app, rig

    @property
    def screen(self):
        return "\n".join(strip.text for strip in self.app.screen._compositor.render_strips())

    @property
    def runs(self):
        """Every run, oldest first."""
        return list(self.app.engine.ledger.runs())[::-1]

    @property
    def in_view(self):
        """The run that the conversation shows."""
        return self.app.frame.loop.run

    @property
    def typed(self):
        return self.app.frame.task_box.text

    @property
    def cursor(self):
        return next(
            found.current
            for found in self.app.frame.query("QueueList, ThreadList")
            if found.has_focus
        )

    async def until(self, condition, seconds=30):
        for _ in range(seconds * 100):
            if condition():
                return
            await asyncio.sleep(0.01)
        raise AssertionError(f"It never came about. The screen shows:\n{self.screen}")

    async def sees(self, *texts, seconds=30):
        await self.until(lambda: all(text in self.screen for text in texts), seconds)

    async def is_told(self, text):
        """By a notification, which may be wrapped on the screen."""
        await self.until(lambda: any(text in told.message for told in self.app._notifications))

    async def press(self, *keys):
        """Each once the work of the last is done, or is waiting on a dialog."""
        for key in keys:
            await self.pilot.press(key)
            await self.until(self._is_settled)
            await self.pilot.pause()

    def _is_settled(self):
        busy = [w for w in self.app.workers if not w.is_finished and w.node is self.app]
        return len(busy) < len(self.app.screen_stack)

    async def click_on(self, text, *, last=False):
        lines = list(enumerate(self.screen.split("\n")))
        y, line = [each for each in lines if text in each[1]][-1 if last else 0]
        await self.pilot.click(offset=(line.index(text), y))

    async def paste(self, text):
        self.app.post_message(events.Paste(text))
        await self.pilot.pause()

    async def burst(self, *keys):
        """Keys that arrive together, as over a slow link."""
        for key in keys:
            self.app.post_message(
                events.Key(key.replace(" ", "space"), key if len(key) == 1 else None)
            )
        await self.pilot.pause()

    async def type(self, text):
        """At a typist's pace, without waiting for the app."""
        for character in text:
            self.app.post_message(events.Key(character.replace(" ", "space"), character))
            await asyncio.sleep(0.05)

    async def enter(self, text):
        await self.paste(text)
        await self.press("enter")

    async def review(self, task="A task.", state="HELD"):
        """Give a task, and open it in the queue once it needs a person."""
        await self.enter(task)
        await self.until(lambda: self.in_view and self.in_view.status == state.lower())
        await self.press("ctrl+r")
        await self.sees("1 Summary", "Reject")
