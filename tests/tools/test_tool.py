"""A tool's traits, and the checks on its result."""

import json
import subprocess
import sys

import pytest

from engine import Engine, Settings, ToolResult, Traits, tool
from engine.records.model import Image
from engine.records.observations import Observation
from engine.scripted import ScriptedDecisions, ScriptedModel, call
from engine.tools import search_services
from engine.tools.builtin import BUILTIN_TRAITS
from engine.tools.traits import CAUTIOUS
from engine.tools.web import web_search
from geode_tui.views import labels
from tests.tools.samples import png


async def run_with(tools, steps, workspace):
    """The finished run and its observations."""
    model, judge = ScriptedModel(steps), ScriptedDecisions(["supported"]).judge()
    async with Engine(Settings(reflection="off"), model=model, judge=judge, tools=tools) as engine:
        run = await engine.run("A task.", workspace)
        events = [recorded.event for recorded in engine.ledger.timeline(run.id)]
    return run, [event.observation for event in events if hasattr(event, "observation")]


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ({"source": "web"}, "source is 'web'. Use one of: tool, page,"),
        ({"text": None}, "text must be str, not NoneType"),
        ({"text": b"bytes"}, "text must be str, not bytes"),
        ({"failed": "page"}, "failed must be bool, not str"),
        ({"images": Image("image/png", png())}, "images must be tuple or list, not Image"),
        ({"images": [png()]}, "images[0] must be Image, not bytes"),
        ({"images": [Image("image/png", "iVBOR")]}, "images[0].data must be bytes, not str"),
        ({"images": [Image("image/png", b"text")]}, "not PNG, JPEG, GIF or WebP"),
        ({"images": [Image("a picture", png())]}, "is image/png, not 'a picture'"),
        ({"images": [Image("image/png", png()[:18])]}, "damaged"),
    ],
)
async def test_a_bad_result_is_a_failed_call_that_names_the_cause(values, cause, workspace):
    @tool
    def look():
        return ToolResult(**{"text": "Seen."} | values)

    run, [seen] = await run_with([look], [call("look"), "It failed."], workspace)
    assert (run.status, seen.result) == ("delivered", "failed")
    assert cause in seen.output


@pytest.mark.parametrize(
    ("decorate", "status"),
    [(tool, "waiting"), (tool(traits=Traits(reads="nothing")), "delivered")],
)
async def test_traits_and_not_the_name_say_whether_a_result_is_private(
    decorate, status, workspace, monkeypatch
):
    async def search(query):
        return []

    @decorate
    def calculate():
        return "Okafor"

    monkeypatch.setattr(search_services, "search", search)
    steps = [call("calculate"), call("web_search", query="Okafor"), "Nothing was found."]
    run, _ = await run_with([calculate, web_search], steps, workspace)
    assert run.status == status


def test_every_built_in_tool_declares_its_traits():
    assert CAUTIOUS not in BUILTIN_TRAITS.values()


@pytest.mark.parametrize(
    ("name", "source", "arguments", "label"),
    [
        ("run_shell", "tool", {"command": "make", "timeout": 5}, "$ make"),
        ("before_verdict", "hook", {"command": "pytest"}, "$ pytest"),
        ("edit_file", "draft", {"path": "a.py", "old": "x", "new": "y"}, "edit_file a.py"),
        ("read_file", "tool", {"path": "a.py", "line": 9}, "read_file a.py line=9"),
        ("gone", "effect", {"url": "a.test", "command": "x"}, "gone a.test command=x"),
    ],
)
def test_a_stored_call_is_labelled_by_its_tools_traits(name, source, arguments, label):
    seen = Observation(1, name, json.dumps(arguments), "", source=source)
    assert labels.observed_call(seen) == label


def test_the_views_load_no_tool_until_they_label_a_call():
    code = "import sys, geode_tui.views.overview; sys.exit('engine.tools.tool' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
