"""What the wheel holds. `checks/release.py` installs and runs it."""

import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
INSTALLED_AS = {"engine": "engine", "geode_tui": "geode_tui", "themes": "geode_tui_themes"}


def test_the_wheel_holds_every_source_and_data_file_and_nothing_else(tmp_path):
    builders = pytest.importorskip("hatchling.builders.wheel")
    [path] = builders.WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    with zipfile.ZipFile(path) as wheel:
        shipped = {name for name in wheel.namelist() if ".dist-info/" not in name}
        [scripts] = (wheel.read(n) for n in wheel.namelist() if n.endswith("entry_points.txt"))
    assert shipped == {
        f"{installed}/{file.relative_to(ROOT / folder)}"
        for folder, installed in INSTALLED_AS.items()
        for file in (ROOT / folder).rglob("*")
        if file.is_file() and "__pycache__" not in file.parts and not file.name.startswith(".")
    }
    assert {
        "geode_tui/workbench/app.tcss",
        "geode_tui_themes/geode-dark.toml",
        "engine/py.typed",
    } <= shipped
    assert b"geode-tui = geode_tui.__main__:main" in scripts
