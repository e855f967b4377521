import subprocess
import sys
from dataclasses import replace

import pytest

from engine.base.errors import Refused
from engine.judging.questions import VERDICT_QUESTION
from engine.judging.thresholds import (
    Threshold,
    fingerprint,
    freeze,
    frozen_thresholds,
    question_hash,
)
from engine.lab.answers import write_answers
from engine.lab.fitting import fit
from tests.lab.support import (
    JEV,
    LLM,
    always,
    answer,
    flags,
    jev,
    llm,
    right_option,
    starter_file,
    table,
)
from tests.server import Raw

CASCADE = ("run", "Say hello.", "--judgment-engine", "cascade")
HELD_OUT = sorted((f"item-{number}" for number in range(100)), key=fingerprint)[40:]


def doubtful_errors(n=100, sure=0.92, unsure=0.62):
    """Jev is wrong on every fourth item, and less sure there. The LLM judge is always right."""
    asked = {"question_hash": question_hash(VERDICT_QUESTION)}
    return [
        each
        for number in range(n)
        for each in (
            answer(
                number,
                JEV,
                *(("supported", sure) if number % 4 else ("contradicted", unsure)),
                **asked,
            ),
            answer(number, LLM),
        )
    ]


def test_a_threshold_fitted_on_a_panel_steers_the_loop(cli, judges, tmp_path):
    def unseen(state):
        return flags(state, state["answer"]) == (False, True)

    judges.judge(then=llm())
    judges.systemone(
        then=jev(
            lambda state, *asked: "supported" if unseen(state) else right_option(state, *asked),
            lambda state: 0.6 if unseen(state) else 0.9,
        )
    )
    panel, output = starter_file(tmp_path, "verdict", 25), tmp_path / "answers.jsonl"
    cli("lab", "panel", panel, "-o", output, "--yes", "--rate", "10000")
    fitted = cli.json("lab", "fit", output)
    assert (fitted["threshold"], fitted["selection"]["n"], fitted["test"]["n"]) == (0.9, 40, 60)
    assert (fitted["test"]["judge_accuracy"], fitted["test"]["cascade"]["accuracy"]) == (0.75, 1)

    judges.chat(then="Hello.")
    judges.judge(then=llm(always("supported")))
    at, below = jev(always("supported")), jev(always("contradicted"), lambda state: 0.89)
    judges.systemone(at, below, Raw(503), at, jev(always("supported"), lambda state: 0.5))
    runs = [cli.json(*CASCADE) for _ in range(3)]
    assert [(run["status"], run["verdict"]["judge"]) for run in runs] == [
        ("delivered", JEV),
        ("delivered", LLM),
        ("held", JEV),
    ]
    for _ in range(2):
        cli("run", "Say hello.", "--judgment-engine", "jev")
    [use] = cli.json("lab", "cascade")
    assert (use["stood"], use["escalated"], use["failed"]) == (1, 1, 1)
    cli("lab", "cascade")
    assert "1 of 3 verdicts escalated (33.3%)" in cli.out


@pytest.mark.parametrize(
    ("frozen", "problem"),
    [
        (None, "there is no default"),
        (Threshold("jev-1.12.0", 0.9), f"fitted for jev-1.12.0, not {JEV}"),
    ],
)
def test_the_cascade_does_not_start_without_its_own_threshold(cli, judges, home, frozen, problem):
    if frozen:
        freeze(home, frozen)
    assert cli(*CASCADE) == 2
    assert problem in cli.err and "lab fit" in cli.err and judges.requests == []


@pytest.mark.parametrize("text", ["", "3", "[{}]", f'[{{"judge": "{JEV}", "threshold": NaN}}]'])
def test_a_damaged_threshold_is_refused(cli, judges, home, text):
    freeze(home, Threshold(JEV, 0.9))
    (home.data_dir / "lab" / "thresholds.json").write_text(text)
    assert cli(*CASCADE) == 2 and "damaged" in cli.err


def test_the_test_split_has_no_say_in_the_fit():
    answers = doubtful_errors()
    spoiled = [
        replace(a, label="insufficient_evidence") if a.id in HELD_OUT else a for a in answers
    ]
    before, after = fit(answers).figures, fit(spoiled).figures
    accuracies = [figures.pop("test")["cascade"]["accuracy"] for figures in (before, after)]
    assert (accuracies, before) == ([1, 0], after)


def test_the_temperature_softens_a_judge_that_is_too_sure():
    figures = fit(doubtful_errors(sure=0.999, unsure=0.99)).figures
    assert figures["temperature"] > 2
    assert figures["test"]["tempered"]["nll"] < figures["test"]["raw"]["nll"]


@pytest.mark.parametrize(
    ("answers", "obstacle"),
    [
        (doubtful_errors(unsure=0.92), "At no threshold"),
        (
            [
                answer(a.id.removeprefix("item-"), JEV, "contradicted", 0.99)
                if a.judge == JEV and a.id in HELD_OUT
                else a
                for a in doubtful_errors()
            ],
            "On the test split",
        ),
        ([replace(a, question_hash=None) for a in doubtful_errors()], "the question that the loop"),
        (doubtful_errors(n=60), "Too little data"),
        (
            [
                replace(a, choice="contradicted", probabilities=table("contradicted"))
                for a in doubtful_errors()
            ],
            "would hold 100 of the 100 right answers",
        ),
        ([replace(a, route="llm") for a in doubtful_errors()], "is an LLM judge"),
    ],
)
def test_a_fit_that_cannot_be_trusted_is_shown_but_not_frozen(cli, home, answers, obstacle):
    write_answers(path := home.data_dir / "answers.jsonl", answers)
    assert cli("lab", "fit", path) == 1
    assert obstacle in cli.err and "Selection" in cli.out
    assert frozen_thresholds(home) == {}


def test_the_llm_judge_decides_until_an_outdated_threshold_is_refitted(cli, judges, home):
    freeze(home, Threshold(JEV, 0.9, "older"))
    judges.chat(then="Hello.")
    judges.judge(then=llm(always("supported")))
    judges.systemone(then=jev(always("supported")))
    assert cli.json(*CASCADE)["verdict"]["judge"] == LLM and "lab fit" in cli.err
    older = [replace(a, id=f"old-{a.id}", question_hash="older") for a in doubtful_errors()]
    write_answers(path := home.data_dir / "answers.jsonl", [*older, *doubtful_errors()])
    assert cli("lab", "fit", path) == 0
    assert cli.json(*CASCADE)["verdict"]["judge"] == JEV


def test_too_few_clusters_cannot_be_split():
    with pytest.raises(Refused, match="Too little data"):
        fit([replace(each, cluster=str(len(each.id))) for each in doubtful_errors()])


def test_a_frozen_threshold_is_replaced_only_on_request(cli, home):
    freeze(home, Threshold(JEV, 0.5))
    write_answers(path := home.data_dir / "answers.jsonl", doubtful_errors())
    assert (cli("lab", "fit", path), frozen_thresholds(home)[JEV].threshold) == (1, 0.5)
    assert (cli("lab", "fit", path, "--replace"), frozen_thresholds(home)[JEV].threshold) == (
        0,
        0.9,
    )


def test_the_threshold_and_the_grammar_load_without_numpy():
    code = "import sys, engine.judging.thresholds, geode_tui.cli.commands\n"
    code += "exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
