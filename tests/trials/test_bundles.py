import hashlib
import json
import socket
from pathlib import Path

import pytest

from engine.base.errors import ModelError, Refused, UsageError
from engine.base.redaction import Redactor
from engine.lab.bundles import SUMS, reproduce, write_bundle
from engine.lab.report import report_file
from engine.lab.report_options import ReportOptions
from engine.lab.trials.records import TrialFile
from engine.lab.trials.report import trial_report
from engine.scripted import ScriptedModel
from tests.rig import everything_in
from tests.trials.support import finish, make_trial

SECRET = "only-known-later-123"


def write_lines(path, rows):
    path.write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    return path


def answer(item, judge, choice="supported", **more):
    return {"id": item, "judge": judge, "label": "supported", "choice": choice} | more


def sha256(path):
    return hashlib.sha256(path.read_bytes()).hexdigest()


def bundle_of(sources, folder):
    return write_bundle(sources, folder, Redactor([SECRET]), ReportOptions(draws=100))


def reseal(folder):
    paths = sorted(path for path in folder.iterdir() if path.name != SUMS)
    (folder / SUMS).write_text("".join(f"{sha256(path)}  {path.name}\n" for path in paths))


@pytest.fixture
def panel(tmp_path):
    outage = answer("0", "jev", None, status="outage", error=f"{SECRET} at {Path.home()}/m.gguf")
    rows = [
        answer(str(n), judge, "supported" if n % step else "contradicted", notes="private")
        for n in range(12)
        for judge, step in (("llm", 4), ("jev", 3))
    ]
    return write_lines(tmp_path / "answers.jsonl", [outage, *rows])


@pytest.fixture
async def trial(home):
    model = ScriptedModel([ModelError("Down."), f"{SECRET}\nResult: 1", "Result: 412.5"])
    verdicts = ["contradicted", "supported"]
    made = make_trial(home, ["paid-total"], ["jev"], model=model, jev=verdicts, repeats=2)
    return (await finish(made)).path


@pytest.fixture
def folder(tmp_path, panel, trial):
    bundle_of([panel, trial], tmp_path / "bundle")
    return tmp_path / "bundle"


def test_each_part_gives_its_sources_own_figures_with_no_network(folder, panel, trial, monkeypatch):
    with monkeypatch.context() as patch:
        patch.delattr(socket, "socket")
        (_, of_panel), (_, of_trial) = reproduce(folder).reports
    assert of_panel == report_file(panel, ReportOptions(draws=100))
    assert of_trial == trial_report(TrialFile.read(trial), ReportOptions(draws=100))
    assert (of_panel["judges"]["jev"]["n"], of_trial["sections"][0]["arms"]["jev"]["runs"]) == (
        12,
        1,
    )


def test_failures_and_repairs_are_kept_and_private_things_are_not(folder, trial):
    assert json.loads((folder / "panel-1.jsonl").read_text().splitlines()[0])["status"] == "outage"
    failed, repaired = TrialFile.read(folder / "trial-2.jsonl").runs.values()
    assert (failed.ending, failed.cause) == ("outage", "Down.")
    assert [attempt.outcome for attempt in repaired.attempts] == ["contradicted", "supported"]
    assert SECRET in trial.read_text()
    for private in (SECRET, f"{Path.home()}/", '"private"'):
        assert private.encode() not in everything_in(folder)


def test_source_and_public_hashes_are_kept_apart(folder, panel):
    manifest, sums = (folder / "manifest.json").read_text(), (folder / SUMS).read_text()
    source, public = sha256(panel), sha256(folder / "panel-1.jsonl")
    assert (source in manifest, source in sums) == (True, False)
    assert (public in manifest, public in sums) == (False, True)


def test_names_that_redaction_makes_alike_stay_distinct(tmp_path):
    rows = [answer(f"ghp_{letter * 36}", "llm") for letter in "abc"]
    made = bundle_of([write_lines(tmp_path / "a.jsonl", rows)], tmp_path / "bundle")
    assert made.reports[0][1]["judges"]["llm"]["n"] == 3
    assert b"ghp_" not in everything_in(tmp_path / "bundle")


def test_any_changed_added_or_missing_byte_fails(folder):
    for path in sorted(folder.iterdir()):
        whole = path.read_bytes()
        places = range(0, len(whole), 1 if path.name == SUMS else len(whole) // 20)
        flipped = [whole[:at] + bytes([whole[at] ^ 0x20]) + whole[at + 1 :] for at in places]
        for damaged in (*flipped, whole + b"\n", whole[:-1], b"", whole.replace(b"\n", b"\r\n")):
            path.write_bytes(damaged)
            with pytest.raises(Refused, match="does not match"):
                reproduce(folder)
        path.unlink()
        with pytest.raises(Refused, match=path.name):
            reproduce(folder)
        path.write_bytes(whole)
    assert reproduce(folder).digest == sha256(folder / SUMS)


@pytest.mark.parametrize("add", [Path.touch, Path.mkdir, lambda path: path.symlink_to(SUMS)])
def test_anything_added_to_the_folder_fails(folder, add):
    add(folder / ".extra")
    with pytest.raises(Refused, match=r"\.extra"):
        reproduce(folder)


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("panel-1.report.json", '"accuracy": 0.75', '"accuracy": 0.95'),
        ("panel-1.jsonl", '"contradicted"', '"supported"'),
        ("trial-2.jsonl", '"correct": true', '"correct": false'),
    ],
)
def test_figures_are_recomputed_and_not_taken_on_trust(folder, name, old, new):
    (folder / name).write_text((folder / name).read_text().replace(old, new))
    reseal(folder)
    with pytest.raises(Refused, match="does not follow from"):
        reproduce(folder)


def test_a_published_digest_finds_a_bundle_that_was_sealed_again(folder):
    digest = reproduce(folder).digest
    (folder / "manifest.json").write_text((folder / "manifest.json").read_text() + "\n")
    reseal(folder)
    with pytest.raises(Refused, match="not the bundle with that digest"):
        reproduce(folder, digest)


def test_nothing_is_overwritten_and_a_faulty_source_leaves_nothing_behind(tmp_path, panel, trial):
    mixed = tmp_path / "mixed.jsonl"
    before = {*tmp_path.iterdir(), mixed}
    with pytest.raises(UsageError, match="exists already"):
        bundle_of([panel], panel)
    for first, second in ((panel, trial), (trial, panel)):
        mixed.write_bytes(first.read_bytes() + second.read_bytes())
        with pytest.raises(UsageError, match=r"mixed\.jsonl"):
            bundle_of([panel, mixed], tmp_path / "bundle")
    assert set(tmp_path.iterdir()) == before


def test_sums_that_an_editor_has_saved_are_named_as_the_change(panel, tmp_path):
    bundle_of([panel], folder := tmp_path / "study")
    (folder / SUMS).write_bytes((folder / SUMS).read_bytes().replace(b"\n", b" \r\n\r\n"))
    with pytest.raises(Refused, match=f"{SUMS} itself was changed"):
        reproduce(folder)
