import re
import shlex
import tomllib
from pathlib import Path

import pytest

from docs.generate import every_command, pages
from engine import Settings
from geode_tui.cli.commands import dispatch

ROOT = Path(__file__).parent.parent
MANUAL = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def blocks(language, paths=MANUAL):
    pattern = re.compile(rf"^```{language}\n(.*?)^```", re.DOTALL | re.MULTILINE)
    return [
        pytest.param(block, id=f"{path.stem}-{number}")
        for path in paths
        for number, block in enumerate(pattern.findall(path.read_text()), 1)
    ]


def test_the_reference_tables_match_the_code():
    assert [path.name for path, text in pages() if path.read_text() != text] == []


@pytest.mark.parametrize("example", blocks("python", [ROOT / "docs/reference/python.md"]))
def test_a_python_example_runs_and_its_assertions_hold(example, workspace, monkeypatch):
    assert "assert " in example
    monkeypatch.chdir(workspace)
    exec(example, {"__name__": "__main__"})


@pytest.mark.parametrize(
    "example", blocks("toml", [page for page in MANUAL if page.stem != "trials"])
)
def test_a_settings_example_is_valid(example):
    assert Settings(**tomllib.loads(example)).model_fields_set


def test_every_command_in_the_manual_parses(monkeypatch):
    called = []
    for names, command in every_command():
        monkeypatch.setattr(command, "callback", lambda names=names, **_: called.append(names))
    monkeypatch.setattr("geode_tui.cli.screen.open_workbench", lambda *_: 0)
    text = "\n".join(block.values[0] for block in blocks("sh")).replace("\\\n", " ")
    commands = re.findall(r"(?:^|\| )geode-tui ([^|>\n]*)", text, re.MULTILINE)
    assert [line for line in commands if dispatch(shlex.split(line, comments=True))] == []
    assert ("run",) in called


def leads_somewhere(page, link):
    name, _, anchor = link.partition("#")
    target = page.parent / name if name else page
    if not (target.exists() and anchor):
        return target.exists()
    headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
    return anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]


def links(page):
    return re.findall(r"\]\((?!https?:)([^)]+)", page.read_text())


def test_every_link_leads_somewhere():
    broken = [(p.name, link) for p in MANUAL for link in links(p) if not leads_somewhere(p, link)]
    assert broken == []


def test_the_readme_leads_to_every_page():
    reached = {ROOT / link for link in links(ROOT / "README.md")}
    assert [page.name for page in MANUAL[1:] if page not in reached] == []


def test_ci_runs_the_readmes_test_command():
    [command] = re.findall(r"^python3 .*pytest.*$", (ROOT / "README.md").read_text(), re.MULTILINE)
    assert command in (ROOT / ".ci/run").read_text()
