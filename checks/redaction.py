"""Counts the made-up secrets that redaction misses, and the lines of real text that it changes.

Each folder named is read for false alarms. Only files whose name has an odd CRC-32 are counted,
which leaves the others to tune the rules on.
"""

import base64
import gzip
import random
import string
import sys
import time
import zlib
from collections import Counter
from pathlib import Path

from checks.secret_forms import FOR_KEYS, FOR_PASSWORDS

DRAWS = 10
MOST_MISSED = 0.13
"""Just over the held-out figure in the manual, which a new set of forms should also meet."""
LARGEST_FILE = 300_000
WORDS = ["maple", "harbour", "violet", "engine", "pebble", "winter", "falcon", "copper", "meadow"]
LETTERS_AND_DIGITS = string.ascii_letters + string.digits

PASSWORDS = {
    "generated password": lambda draw: "".join(draw.choices(LETTERS_AND_DIGITS + "!*_-", k=16)),
    "word and digits": lambda draw: f"{draw.choice(WORDS).title()}{draw.randrange(10, 2030)}!",
    "plain words": lambda draw: "-".join(draw.sample(WORDS, 4)),
}
KEYS = {
    "letters and digits": lambda draw: "".join(draw.choices(LETTERS_AND_DIGITS, k=32)),
    "hexadecimal": lambda draw: draw.randbytes(20).hex(),
    "base64": lambda draw: base64.b64encode(draw.randbytes(32)).decode(),
}


def count_misses(redact):
    """A secret is missed if any eight characters of it in a row are left."""
    draw, tried, missed = random.Random(0), Counter(), Counter()
    for forms, kinds in ((FOR_PASSWORDS, PASSWORDS), (FOR_KEYS, KEYS)):
        for file, form in forms * DRAWS:
            for kind, make in kinds.items():
                secret = make(draw)
                shown = redact(form.replace("§", secret) + "\n", file)
                tried[kind] += 1
                missed[kind] += any(secret[i : i + 8] in shown for i in range(len(secret) - 7))
    print("| Made-up secret | Tried | Missed |\n|---|--:|--:|")
    for kind in tried:
        print(f"| {kind} | {tried[kind]} | {missed[kind]} |")
    print(f"| all | {tried.total()} | {missed.total()} |")
    return missed.total() / tried.total()


def texts_in(folder, parity=1):
    for path in sorted(folder.rglob("*")):
        if zlib.crc32(path.name.encode()) % 2 != parity or path.is_symlink() or not path.is_file():
            continue
        if path.stat().st_size <= LARGEST_FILE and path.suffix != ".pyc":
            data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
            if b"\0" not in data and len(data) <= LARGEST_FILE:
                yield str(path.relative_to(folder)), data.decode(errors="replace")


def count_false_alarms(redact, folders):
    """Every changed line counts, even one with a test's password or key."""
    print("\n| Folder | Files | Lines | Lines changed | CPU ms for a million characters |")
    print("|---|--:|--:|--:|--:|")
    for folder in folders:
        files = lines = changed = characters = seconds = 0
        for file, text in texts_in(folder):
            started = time.process_time()
            shown = redact(text, file)
            seconds += time.process_time() - started
            files, lines, characters = files + 1, lines + text.count("\n"), characters + len(text)
            changed += sum(a != b for a, b in zip(text.split("\n"), shown.split("\n"), strict=True))
        print(
            f"| {folder} | {files:,} | {lines:,} | {changed} | {seconds / characters * 1e9:.0f} |"
        )


if __name__ == "__main__":
    from engine.base.redaction import Redactor

    share_missed = count_misses(Redactor())
    count_false_alarms(Redactor(), map(Path, sys.argv[1:]))
    sys.exit(share_missed > MOST_MISSED)
