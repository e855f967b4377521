"""Tunes the garbage collector. This is for our own process, never for one that imports us."""

import gc


def tune_for_starting() -> None:
    """Most objects are made by imports and live to the end, so collections find nothing."""
    gc.set_threshold(30_000)


def tune_for_staying_open() -> None:
    """Drawing leaves cycles behind. With the imports set aside, they are cheap to collect often."""
    gc.freeze()
    gc.set_threshold(10_000, 2, 5)


def tune_for_leaving() -> None:
    """There is no point in collecting on the way out."""
    gc.freeze()
