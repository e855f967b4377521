"""Copies text, and knows whether it did."""

import os
import shutil
import subprocess
import sys
from contextlib import suppress


def copy_natively(text: str) -> bool:
    """True only if a clipboard program took the text."""
    programs = {
        ("pbcopy",): sys.platform == "darwin",
        ("wl-copy",): "WAYLAND_DISPLAY" in os.environ,
        ("xclip", "-selection", "clipboard"): "DISPLAY" in os.environ,
        ("xsel", "--clipboard", "--input"): "DISPLAY" in os.environ,
    }
    for program, fits in programs.items():
        if fits and shutil.which(program[0]):
            with suppress(OSError, subprocess.SubprocessError):
                quiet = subprocess.DEVNULL
                subprocess.run(
                    program, input=text.encode(), stdout=quiet, stderr=quiet, timeout=3, check=True
                )
                return True
    return False
