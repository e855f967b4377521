"""The entry point of `geode-tui` and of `python -m geode_tui`."""

import os
import sys

from geode_tui import gc_tuning


def main() -> None:
    _put_our_engine_first()
    gc_tuning.tune_for_starting()
    from geode_tui.cli.commands import dispatch

    code = dispatch(sys.argv[1:])
    gc_tuning.tune_for_leaving()
    sys.exit(code)


def _put_our_engine_first() -> None:
    """`engine` is a common name, and `python -m` or PYTHONPATH can put the user's on the path."""
    ours = os.path.dirname(os.path.dirname(os.path.realpath(__file__)))
    sys.path[:] = [
        folder
        for folder in sys.path
        if os.path.realpath(folder) == ours
        or not any(os.path.exists(os.path.join(folder, name)) for name in ("engine", "engine.py"))
    ]


if __name__ == "__main__":
    main()
