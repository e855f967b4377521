import pytest
from lxml import html
from rich.cells import cell_len

from engine.lab.answers import write_answers
from engine.lab.report import report
from geode_tui.views.lab import report_rows
from geode_tui.views.plots import HEIGHT, Plot, Series, plot_rows
from tests.lab.support import answer

HOSTILE = "<script>x</script>[red]\x1b[2J\u202e"


def test_names_from_a_file_stay_text_on_screen_and_in_the_page(cli, workspace):
    table = {HOSTILE: 1.0}
    fields = {"question": HOSTILE, "sample": HOSTILE, "label": HOSTILE, "probabilities": table}
    answers = [answer(1, judge, HOSTILE, **fields) for judge in (HOSTILE, "llm")]
    write_answers(path := workspace / "<img>.jsonl", answers)
    assert cli("lab", "report", path, "--html", "report.html") == 0
    text = (workspace / "report.html").read_text(encoding="utf-8")
    page = html.fromstring(text)
    assert page.xpath("//script | //img | //link | //*[@src or @href]") == []
    assert len(page.xpath("//svg")) == 2
    for shown in (cli.out, page.text_content()):
        assert "<script>x</script>[red]␛[2J<202e>" in shown and "\x1b" not in shown


def test_the_page_never_replaces_the_answers(cli, workspace):
    write_answers(path := workspace / "answers.jsonl", [answer(1)])
    assert cli("lab", "report", path, "--html", path) == 2
    assert cli.json("lab", "report", path)["judges"]["jev"]["n"] == 1


def test_a_page_replaces_an_earlier_report_and_no_other_page(cli, workspace):
    write_answers(path := workspace / "answers.jsonl", [answer(1)])
    (mine := workspace / "index.html").write_text("<h1>Mine</h1>")
    assert cli("lab", "report", path, "--html", mine) == 2
    assert mine.read_text() == "<h1>Mine</h1>"
    assert [cli("lab", "report", path, "--html", "report.html") for _ in range(2)] == [0, 0]


def test_a_judge_that_is_as_sure_of_its_errors_is_not_called_no_worse():
    labels = ["contradicted"] * 20 + ["supported"] * 80
    answers = [answer(n, j, label=label) for j in ("jev", "llm") for n, label in enumerate(labels)]
    text = "\n".join(row.text for row in report_rows(report(answers), 120))
    assert "AUROC is from 0.500 to 0.500" in text and "✓" not in text


def test_a_point_is_drawn_where_it_belongs():
    corners = [(0, 0), (1, 0.2)]
    plot = Plot("Title", "x", "y", [Series(0, "jev", corners, corners)], y_max=0.2)
    lines = [row.text for row in plot_rows([plot], 40)][2 : 2 + HEIGHT]
    assert lines[0].startswith(" 20% ┤") and lines[0].endswith("●")
    assert lines[-1].startswith("  0% ┤●")


@pytest.mark.parametrize("width", [50, 76, 136])
def test_plots_fit_the_width(width):
    figures = report([answer(1), answer(2, confidence=1, label="contradicted"), answer(1, "llm")])
    rows = report_rows(figures, width)
    assert "Risk–coverage" in "".join(row.text for row in rows)
    assert max(cell_len(row.text) for row in rows if row.clip) <= width
