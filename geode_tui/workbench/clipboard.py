"""The system's clipboard, through whichever program the machine has for it."""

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


def clipboard_image() -> bytes:
    """The image on the clipboard, as PNG. Empty if there is none, or no program to read it."""
    programs = {
        ("pngpaste", "-"): sys.platform == "darwin",
        ("wl-paste", "--type", "image/png"): "WAYLAND_DISPLAY" in os.environ,
        ("xclip", "-selection", "clipboard", "-t", "image/png", "-o"): "DISPLAY" in os.environ,
    }
    for program, fits in programs.items():
        if fits and shutil.which(program[0]):
            with suppress(OSError, subprocess.SubprocessError):
                data = subprocess.run(program, capture_output=True, timeout=3, check=True).stdout
                if data.startswith(b"\x89PNG"):
                    return data
    return b""
