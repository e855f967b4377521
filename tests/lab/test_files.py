import csv
import io
import json

import pytest

from engine.base.errors import UsageError
from engine.base.redaction import MARKER, Redactor
from engine.lab.answers import read_answers, write_answers
from engine.lab.files import LARGEST_FILE
from engine.lab.panels import panel_warnings, read_panel
from tests.lab.support import answer, table, write_lines

ITEM = {
    "id": "1",
    "request": 'Count the "café" orders;\nthen stop.',
    "observations": [{"tool": "count", "input": "orders", "output": "3"}],
    "candidate": "Three.",
    "label": "insufficient_evidence",
}
ROW = {"id": "é", "judge": "jev", "label": "supported", "choice": "supported"}


def as_csv(record, delimiter=",", header=None):
    text = io.StringIO()
    cells = [json.dumps(v) if isinstance(v, list | dict) else v for v in record.values()]
    csv.writer(text, delimiter=delimiter).writerows([header or record, cells])
    return text.getvalue()


def read(folder, text, name="panel.csv"):
    (folder / name).write_bytes(text.encode())
    return read_panel(folder / name, Redactor())


@pytest.mark.parametrize(
    "text",
    [
        as_csv(ITEM),
        as_csv(ITEM, ";"),
        as_csv(ITEM, "\t"),
        f"\ufeffMy panel,,\r\n\r\n{as_csv(ITEM)},,,,\r\n",
        as_csv(ITEM, header=[f" {name.upper()} " for name in ITEM]),
        as_csv(ITEM | {"label": " Insufficient evidence "}),
        f"\ufeff\r\n{json.dumps(ITEM | {'id': 1, 'cluster': '', 'more': 0})}\r\n\r\n",
    ],
)
def test_a_panel_reads_the_same_however_it_was_saved(tmp_path, text):
    assert read(tmp_path, text) == read(tmp_path, json.dumps(ITEM), "plain.jsonl")


@pytest.mark.parametrize(
    ("second", "problem"),
    [
        ('{"id": "2",', "not one whole JSON object"),
        (json.dumps(ITEM), "has the id 1 too"),
        (json.dumps(ITEM | {"id": 2, "label": "yes"}), "`label` is 'yes'"),
        (json.dumps(ITEM | {"id": 2, "candidate": " "}), "`candidate` is missing"),
        (json.dumps(ITEM | {"id": 2, "observations": [{}]}), "`observations.0.output` is missing"),
        (json.dumps(ITEM | {"id": 2, "candidates": ["a", "b"], "label": 0}), "not one of 1, 2"),
        (json.dumps(ITEM | {"id": 2, "intents": ["a", "b"]}), "`targets` is missing"),
        (json.dumps(ITEM | {"id": 2, "intents": ["a"]}), "at least 2"),
        ("[" * 100_000, "not one whole JSON object"),
    ],
    ids=lambda text: text[-20:],
)
def test_a_bad_item_is_refused_by_its_line(tmp_path, second, problem):
    with pytest.raises(UsageError, match=f"line 3: .*{problem}"):
        read(tmp_path, f"{json.dumps(ITEM)}\n\n{second}", "panel.jsonl")


@pytest.mark.parametrize(
    ("last", "problem"),
    [("2,a,[],b,supported,c", "more cells"), ("2,a", "fewer cells"), ('2,"a', "quotation marks")],
)
def test_a_csv_line_is_counted_past_cells_that_span_lines(tmp_path, last, problem):
    with pytest.raises(UsageError, match=f"line 4: .*{problem}"):
        read(tmp_path, as_csv(ITEM) + last)


@pytest.mark.parametrize(
    ("header", "problem"),
    [("id,request,,,ID", "the column `id` twice"), ("a," * 60_000, "100,000 characters at most")],
    ids=["repeated", "endless"],
)
def test_a_faulty_header_is_refused(tmp_path, header, problem):
    with pytest.raises(UsageError, match=f"line 1: .*{problem}"):
        read(tmp_path, header)


def test_a_file_in_another_encoding_is_refused_with_the_remedy(tmp_path):
    (path := tmp_path / "panel.csv").write_bytes(as_csv(ITEM).encode("cp1252"))
    with pytest.raises(UsageError, match=r"line 2: it is not UTF-8\. Save"):
        read_panel(path, Redactor())


def test_an_item_with_flags_and_no_label_is_asked_as_flags(tmp_path):
    item = ITEM | {"label": "", "contradiction": "FALSE", "missing_evidence": "TRUE"}
    [probe] = read(tmp_path, as_csv(item))
    assert probe.labels == {"contradiction": "false", "missing_evidence": "true"}


def test_a_secret_is_removed_from_every_item_that_repeats_it(tmp_path):
    output = json.dumps({"note": "a-known-value", "password": "Tr0ub4dor&3x"})
    items = [ITEM | {"id": n, "observations": [{"output": output}]} for n in range(2)]
    probes = read_panel(write_lines(tmp_path / "panel.jsonl", items), Redactor(["a-known-value"]))
    assert [json.dumps(probe.states).count(MARKER) for probe in probes] == [2, 2]


def test_too_many_items_are_refused_before_any_is_redacted(tmp_path, monkeypatch):
    monkeypatch.setattr("engine.lab.panels.MOST_ITEMS", 2)
    path = write_lines(tmp_path / "panel.jsonl", [ITEM | {"id": n} for n in range(3)])
    with pytest.raises(UsageError, match="over 2 items"):
        read_panel(path, redact=None)


@pytest.mark.parametrize(
    "command",
    ["lab panel", "lab report", "lab bundle", "lab trial", "lab trial-report", "learn score"],
)
def test_one_endless_line_is_refused_by_its_size(cli, workspace, monkeypatch, command):
    monkeypatch.setattr("engine.base.jsonl.LONGEST_LINE", 1000)
    with (workspace / "endless").open("wb") as file:
        file.truncate(LARGEST_FILE + 1)
    assert cli(*command.split(), "endless") == 2
    assert "the limit is" in cli.err or "line 1: it is over 1 kB" in cli.err


def test_a_misnamed_column_is_pointed_out(tmp_path):
    probes = read(tmp_path, as_csv(ITEM, header=["id", "request", "seen", "candidate", "gold"]))
    assert list(panel_warnings(probes)) == [
        "Without a label, and so not marked: 1 item.",
        "Without observations: 1 item.",
    ]


def test_answers_come_back_as_written_and_only_to_their_owner(tmp_path):
    answers = [answer(1, cost=0.5), answer(2, choice=None, status="outage", error="Down.")]
    write_answers(path := tmp_path / "answers.jsonl", answers)
    assert read_answers(path) == answers
    assert path.stat().st_mode & 0o077 == 0


def test_answers_from_elsewhere_that_end_in_mid_row_are_refused(tmp_path):
    (path := tmp_path / "answers.jsonl").write_text(f'{json.dumps(ROW)}\n{{"id": "2", "jud')
    with pytest.raises(UsageError, match="line 2: it is not one whole JSON object"):
        read_answers(path)


def test_answers_can_be_a_spreadsheet(tmp_path):
    row = ROW | {"choice": "Supported", "probabilities": table("supported"), "latency_s": 0.25}
    (tmp_path / "answers.csv").write_text(as_csv(row, ";"), encoding="utf-8")
    [found] = read_answers(tmp_path / "answers.csv")
    assert (found.choice, found.probabilities) == ("supported", table("supported"))
    assert found.latency_s == 0.25


def test_a_spreadsheets_capitals_change_no_answer(tmp_path):
    row = ROW | {"question": "contradiction", "label": "true", "choice": "true"}
    row |= {"probabilities": {"true": 0.9, "false": 0.1}, "status": "ok", "route": "llm"}
    capitals = {
        name: row[name].upper() for name in ("question", "label", "choice", "status", "route")
    }
    (tmp_path / "answers.csv").write_text(as_csv(row | capitals), encoding="utf-8")
    plain = read_answers(write_lines(tmp_path / "answers.jsonl", [row]))
    assert read_answers(tmp_path / "answers.csv") == plain


@pytest.mark.parametrize(
    ("change", "status"),
    [
        ({"probabilities": {"supported": 0.5, "contradicted": 0.475}}, "ok"),
        ({"probabilities": {"supported": 0.5, "contradicted": 0.47}}, "invalid"),
        ({"probabilities": {"supported": 0.5, "contradicted": 0.49}, "tolerance": 0}, "invalid"),
        ({"probabilities": table("contradicted")}, "invalid"),
        ({"choice": None, "latency_s": 1}, "invalid"),
        ({"choice": None, "label": None, "latency_s": 1}, "ok"),
    ],
)
def test_answers_from_elsewhere_meet_the_rules_of_admission(tmp_path, change, status):
    [found] = read_answers(write_lines(tmp_path / "answers.jsonl", [ROW | change]))
    assert found.status == status


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        ({}, "has answered é already"),
        ({"id": "e\u0301"}, "has answered é already"),
        ({"judge": "llm", "label": "contradicted"}, "another label"),
        ({"id": "2", "label": "suported"}, "not a verdict"),
        ({"id": "2", "probabilities": {"supported": 90}}, "`probabilities.supported` is 90"),
        ({"id": "2", "latency_s": "1,234"}, "write a plain number"),
        ({"id": "2", "latency_s": float("nan")}, "finite"),
    ],
)
def test_a_bad_answer_is_refused_by_its_line(tmp_path, change, problem):
    with pytest.raises(UsageError, match=f"line 2: .*{problem}"):
        read_answers(write_lines(tmp_path / "answers.jsonl", [ROW, ROW | change]))
