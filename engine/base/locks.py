"""Locks between processes. The system frees one when its holder dies, however it dies."""

import fcntl
import os
import time
from pathlib import Path

from engine.base.files import make_private_folder, storing


class Lock:
    """A lock on a file, which exists only while the lock is held."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._descriptor: int | None = None

    def acquire(self, patience: float = 0.0) -> bool:
        deadline = time.monotonic() + patience
        while not self._try():
            if time.monotonic() >= deadline:
                return False
            time.sleep(0.005)
        return True

    def is_free(self) -> bool:
        free = self.acquire()
        self.release()
        return free

    async def freed(self, patience: float) -> None:
        """Wait until the lock is free, or `patience` seconds have passed."""
        import asyncio  # which a command that only lists runs does without

        deadline = time.monotonic() + patience
        while not self.is_free() and time.monotonic() < deadline:
            await asyncio.sleep(0.01)

    def release(self) -> None:
        if self._descriptor is not None:
            self._path.unlink(missing_ok=True)
            os.close(self._descriptor)
            self._descriptor = None

    def _try(self) -> bool:
        with storing(self._path.parent):
            make_private_folder(self._path.parent)
            descriptor = os.open(self._path, os.O_RDWR | os.O_CREAT, 0o600)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            # The last holder may have unlinked the file between our open and our lock.
            if os.fstat(descriptor).st_ino == self._path.stat().st_ino:
                self._descriptor = descriptor
                return True
        except (BlockingIOError, FileNotFoundError):
            pass
        os.close(descriptor)
        return False
