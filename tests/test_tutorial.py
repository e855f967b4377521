"""What the tutorial says of its pictures is what the product does."""

import html
import re

from screenshots import tutorial
from screenshots.scenes import standing_still
from tests.shell.support import require_mode


def text_of(svg):
    pieces = re.findall(r"<text[^>]*>([^<]*)", svg)
    return " ".join(html.unescape(" ".join(pieces)).split())


async def test_the_false_claim_is_caught_mended_approved_and_can_be_undone(tmp_path):
    require_mode("copy")
    with standing_still(tmp_path):
        taken = await tutorial.pictures(tmp_path, (110, 32))
    assert "contradicted All 5 tests pass." in text_of(taken["caught"])
    assert "FAILED (failures=1)" in text_of(taken["caught"])
    assert "3 files +6 −1 · 2 of 2 claims shown" in text_of(taken["ready"])
    assert "file 1 of 3" in text_of(taken["diff"])
    assert "This puts back 3 files" in text_of(taken["undo"])
