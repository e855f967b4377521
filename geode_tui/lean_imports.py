"""Imports two libraries without the optional parts that would double their cost."""

import sys
from importlib import import_module

from engine.base.home import Home


def preload() -> None:
    """sqlite-utils imports numpy and pandas if it can, and httpx its own command line.

    Both go on without them when the import fails, which a None in `sys.modules` arranges. This is
    for our own process only; a program that imports the engine keeps both libraries whole.
    """
    sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]
    if Home.default().ledger.exists():
        return  # only making or upgrading a ledger needs sqlite-utils
    unloaded = [name for name in ("numpy", "pandas") if name not in sys.modules]
    sys.modules.update(dict.fromkeys(unloaded))  # type: ignore[arg-type]
    try:
        import_module("sqlite_utils")
    finally:
        for name in unloaded:
            del sys.modules[name]
