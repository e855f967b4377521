"""The Diff tab, used by keys."""

import io
from contextlib import nullcontext

import openpyxl
from PIL import Image

from engine import tool
from engine.records import events
from engine.scripted import ScriptedDecisions, call
from engine.tools.tool import ToolContext
from tests.rig import put
from tests.workbench.contrast import assert_readable

OLD = "".join(f'step_{number} = run("{number}", 1)  # as usual\n' for number in range(1, 61))
NEW = OLD.replace('"5", 1', '"5", 2').replace('"50", 1', '"50", 2')


def write(path, content):
    return call("write_file", path=path, content=content)


async def test_a_hunk_is_left_out_and_a_comment_goes_back_with_the_run(
    bench, workspace, monkeypatch
):
    monkeypatch.setattr("geode_tui.workbench.intent.PAUSE", 0)
    put(workspace, {"steps.py": OLD, "old.py": "kept\n"})
    first = [write("steps.py", NEW), call("move_file", source="old.py", destination="new.py")]
    again = call("edit_file", path="steps.py", old='"50", 2', new='"50", 3')
    async with bench(first, "Done.", again, "Mended.", size=(140, 40)) as user:
        await user.review()
        await user.sees("old.py → new.py  renamed", '5 + step_5 = run("5", 2)', "⋯ 38 lines")
        await user.press("space")  # it only scrolls, until the person goes into the diff
        assert not user.rig.events(user.runs[0], events.Reviewed)
        await user.press("2", "home", "]", "space")
        await user.sees("[ ] left out", "[~] M steps.py")
        await user.press("]", "z")
        await user.sees("⋯ 18 lines", "hunk 2 of 2")
        await user.press("pagedown")
        await user.click_on("+ step_50")
        await user.press("c")
        await user.enter("Make it 3.")
        await user.sees("✎ Make it 3.")
        await assert_readable(user.pilot)

        await user.press("s", "enter")
        await user.sees("Mended.", "Approve")
        told = user.rig.events(user.runs[0], events.MessageReceived)[-1].text
        assert told == 'On steps.py:50:\n> step_50 = run("50", 2) # as usual\nMake it 3.'
        await user.press("2", "L")
        await user.sees('− step_50 = run("50", 2)', "file 1 of 1")
        assert "✎" not in user.screen
        await user.press("a")
        await user.sees("You approved it.")
        assert (workspace / "steps.py").read_text() == OLD.replace('"50", 1', '"50", 3')


async def test_a_file_is_edited_in_the_users_editor_and_comments_keep_their_lines(
    bench, workspace, monkeypatch, tmp_path
):
    (editor := tmp_path / "editor").write_text(
        '{ printf "top\\r\\n"; cat "$1"; } > "$1~"; mv "$1~" "$1"'
    )
    monkeypatch.setenv("VISUAL", f"sh {editor}")
    async with bench(write("a.txt", "one\r\n"), "Done.") as user:
        monkeypatch.setattr(user.app, "suspend", nullcontext)
        await user.review()
        await user.press("2", "G", "c")
        await user.enter("Why?")
        await user.press("E")
        await user.sees("Edited in review", "1 + top")
        assert [comment.line for comment in user.rig.reviews.comments(user.runs[0])] == [2]
        await user.press("a")
        await user.sees("You approved it.")
        assert (workspace / "a.txt").read_bytes() == b"top\r\none\r\n"


async def test_a_revealed_secret_stays_on_the_screen(bench, workspace):
    put(workspace, {".env": "DEBUG=0\nAPI_KEY=zq81Lk2mmw9Xc4Tt7Bn\n"})
    change = call("edit_file", path=".env", old="DEBUG=0", new="DEBUG=1")
    async with bench(change, "Done.", "Again.") as user:
        await user.review()
        await user.press("2", "G")
        await user.sees("API_KEY=")
        assert "zq81" not in user.screen
        await user.press("S")
        await user.sees("zq81Lk2mmw9Xc4Tt7Bn", "secrets shown")
        await user.press("c")
        await user.enter("Rotate this.")
        assert "zq81" not in user.rig.reviews.comments(user.runs[0])[0].quotation
        await user.press("s", "enter")
        await user.sees("Again.")
        await user.press("2")
        assert "zq81" not in user.screen + "".join(user.rig.heard)


async def test_typing_in_the_diff_leaves_nothing_out(bench, monkeypatch):
    monkeypatch.setattr("geode_tui.workbench.intent.PAUSE", 5.0)
    async with bench(write("a.txt", "new\n"), "Done.") as user:
        await user.review()
        await user.press("2", *"hi a")
        await user.is_told("looked like typing")
        assert not user.rig.events(user.runs[0], events.Reviewed)


async def test_a_false_claim_in_a_report_stands_above_its_evidence(bench, workspace):
    put(workspace, {"bank.csv": "total,2356.00\n"})
    judge = ScriptedDecisions(
        ["supported"], details={"mark_2": "contradicted", "source_2": "observation_1"}
    ).judge()
    steps = (
        call("read_file", path="bank.csv"),
        write("march.md", "The total is 2365.00.\n"),
        "Done.",
    )
    async with bench(*steps, judge=judge) as user:
        await user.review()
        await user.sees("✗ contradicted  The total is 2365.00.  in march.md")
        await user.press("2")
        await user.sees("1 + The total is 2365.00.", "│ total,2356.00")
        await user.press("tab", "enter")
        await user.sees("Observation 1")


async def test_a_workbook_and_an_image_have_previews_and_open(
    bench, workspace, monkeypatch, tmp_path
):
    def workbook(amount):
        book, data = openpyxl.Workbook(), io.BytesIO()
        book.active.append(["Birch", amount])
        book.save(data)
        return data.getvalue()

    @tool
    def update(context: ToolContext) -> str:
        Image.new("RGB", (6, 4), "red").save(picture := io.BytesIO(), "PNG")
        context.draft.write("chart.png", picture.getvalue())
        context.draft.write("march.xlsx", workbook(845))
        return "ok"

    put(workspace, {"march.xlsx": workbook(840)})
    async with bench(call("update"), "Done.", tools=[update]) as user:
        await user.review()
        await user.press("2")
        await user.sees("6×4", "▀▀▀▀▀▀", "− 1: Birch,840", "+ 1: Birch,845")

        (programs := tmp_path / "bin").mkdir()
        for name in ("open", "xdg-open"):
            (programs / name).write_text(f'#!/bin/sh\nln -s "$1" {programs}/opened')
            (programs / name).chmod(0o700)
        monkeypatch.setenv("PATH", str(programs), prepend=":")
        await user.press("O")
        await user.until((programs / "opened").exists)
        assert Image.open(programs / "opened").size == (6, 4)
