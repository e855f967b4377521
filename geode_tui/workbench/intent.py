"""Tells a key that was meant as a decision from one that was typing, held down, or too early."""

import asyncio
from time import monotonic

GRACE = 0.3
"""Seconds after a deciding key within which another letter shows that it began a word."""
PAUSE = 1.0
"""Seconds without a key that end a spell of typing, or that something new must be in view."""


class Intent:
    """Watches the pace of keys, and says whether one was meant as a decision."""

    def __init__(self) -> None:
        self._typing_until = self._unseen_until = 0.0
        self._last_decision = (0.0, "")

    def saw_key(self, character: str, role: str | None) -> None:
        """`role` is `decide`, `move` (to another run), `other`, or None for an unbound key."""
        now, (decided_at, decided_with) = monotonic(), self._last_decision
        in_a_word = now - decided_at < GRACE and character != decided_with and role != "move"
        if role is None or in_a_word or self.is_typing:
            self._typing_until = now + PAUSE
        if role == "decide":
            self._last_decision = now, character
            if self.is_unseen:  # a key that is held down never gets through
                self.changed()

    def changed(self) -> None:
        """What is under the cursor has changed, and not because the person moved."""
        self._unseen_until = monotonic() + PAUSE

    @property
    def is_typing(self) -> bool:
        return monotonic() < self._typing_until

    @property
    def is_unseen(self) -> bool:
        return monotonic() < self._unseen_until

    async def was_meant(self) -> bool:
        """For a decision that no dialog stands before."""
        await asyncio.sleep(GRACE)
        return not self.is_typing
