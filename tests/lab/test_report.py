import json
import math
import random
import statistics

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.base.errors import UsageError
from engine.lab.bootstrap import MOST_UNITS, Bootstrap, derived_seed, randrange
from engine.lab.report import report
from engine.lab.report_options import ReportOptions
from tests.lab.support import answer


def figures(answers, **method):
    return report(answers, ReportOptions(**method))["judges"]["jev"]


def paired(n, jev_wrong=0, llm_wrong=0, **fields):
    return [
        answer(number, judge, "contradicted" if number < wrong else "supported", **fields)
        for judge, wrong in (("jev", jev_wrong), ("llm", llm_wrong))
        for number in range(n)
    ]


def test_a_judges_figures_match_those_worked_by_hand():
    found = figures(
        [
            answer(1, confidence=0.8, latency_s=1, cost=0.01),
            answer(2, confidence=0.6, label="contradicted", latency_s=2, cost=0.03),
            answer(3, choice="contradicted", confidence=0.8, latency_s=9),
        ]
    )
    assert found["accuracy"] == pytest.approx(1 / 3)
    assert found["confusion"] == {
        "contradicted": {"supported": 1},
        "supported": {"contradicted": 1, "supported": 1},
    }
    assert (found["false_pass_rate"], found["false_hold_rate"]) == (1, 0.5)
    assert found["brier"] == pytest.approx((0.06 + 1.04 + 1.46) / 3)
    assert found["nll"] == pytest.approx(-math.log(0.8 * 0.2 * 0.1) / 3)
    assert found["ece"] == pytest.approx((0.6 + 0.6) / 3)
    assert found["error_auroc"] == 0.75
    assert [(p["threshold"], p["errors"]) for p in found["risk_coverage"]] == [(0.8, 1), (0.6, 2)]
    assert found["latency_s"]["median"] == 2
    assert found["cost"] == {"n": 2, "total": 0.04, "mean": 0.02}


def test_an_invalid_answer_is_wrong_and_an_outage_is_not_measured():
    found = figures(
        [
            answer(1),
            answer(2, status="invalid"),
            answer(3, choice=None, status="outage", latency_s=180),
        ]
    )
    assert (found["n"], found["accuracy"], found["invalid"]) == (2, 0.5, 1)
    assert (found["not_measured"], found["with_probabilities"], found["false_holds"]) == (1, 1, 1)
    assert found["latency_s"] is None


def test_what_cannot_be_measured_is_null_and_said():
    result = report([answer(1, choice=None, status="outage"), answer(1, "llm")])
    nothing = {
        result["judges"]["jev"][name] for name in ("accuracy", "brier", "ece", "error_auroc")
    }
    assert nothing == {None}
    assert result["judges"]["llm"]["error_auroc"] is None
    assert any(note.startswith("Too little data") for note in result["notes"])
    json.dumps(result, allow_nan=False)


def test_both_failing_verdicts_match_a_two_way_label():
    found = figures(
        [
            answer(1, choice="contradicted", confidence=0.6, label="not_supported"),
            answer(2, choice="insufficient_evidence", confidence=0.6, label="not_supported"),
        ]
    )
    assert (found["accuracy"], found["brier"], found["ece"]) == (1, 0.08, 0.2)
    assert found["risk_coverage"][0]["threshold"] == 0.6


@pytest.mark.parametrize(("closed", "start"), [("left", 0.7), ("right", 0.6)])
@pytest.mark.parametrize("confidence", [0.7, 0.7000000000000001, 0.6999999999999999])
def test_a_probability_on_an_edge_falls_on_the_closed_side(closed, start, confidence):
    found = figures([answer(1, confidence=confidence)], closed=closed)
    assert [each["from"] for each in found["reliability"]] == [start]
    assert {t["threshold"]: t["coverage"] for t in found["thresholds"]}[0.7] == 1


@given(st.lists(st.tuples(st.sampled_from([0.4, 0.5, 0.9, 1]), st.booleans()), min_size=1))
def test_error_auroc_is_the_chance_that_an_error_is_the_less_sure(items):
    labels = {True: "supported", False: "contradicted"}
    answers = [answer(n, confidence=q, label=labels[ok]) for n, (q, ok) in enumerate(items)]
    wins = [(e < r) + (e == r) / 2 for e, ok in items if not ok for r, fine in items if fine]
    expected = pytest.approx(statistics.mean(wins)) if wins else None
    assert figures(answers)["error_auroc"] == expected


@pytest.mark.parametrize(
    ("answers", "finding"),
    [
        (paired(100), "supported"),
        (paired(100, jev_wrong=4), "mixed"),
        (paired(100, jev_wrong=30), "not_supported"),
        (paired(100, llm_wrong=30), "supported"),
        (paired(100, cluster="one"), "too_little_data"),
        (paired(20), "too_little_data"),
    ],
)
def test_non_inferiority_follows_the_interval_and_needs_enough_data(answers, finding):
    [pair] = report(answers)["pairs"]
    assert (pair["judge"], pair["reference"], pair["non_inferiority"]) == ("jev", "llm", finding)


@pytest.mark.parametrize(
    ("when_wrong", "route", "interval", "finding"),
    [
        (0.6, "typesafe", [1, 1], "supported"),
        (0.9, "typesafe", [0.5, 0.5], "errors_not_ranked"),
        (0.9, "llm", None, "supported"),
    ],
)
def test_a_decision_model_must_also_doubt_its_errors(when_wrong, route, interval, finding):
    answers = [
        answer(n, judge, *(("contradicted", when_wrong) if n < 20 else ()), route=route)
        for judge in ("jev", "gpt")
        for n in range(100)
    ]
    [pair] = report(answers)["pairs"]
    assert (pair["error_auroc_interval"], pair["non_inferiority"]) == (interval, finding)


def test_a_margin_says_when_it_was_chosen():
    def margin(answers, **method):
        [pair] = report(answers, ReportOptions(**method))["pairs"]
        return pair["margin"], pair["margin_source"]

    assert margin(paired(2)) == (0.05, "usual")
    assert margin(paired(2, question="best")) == (0.1, "usual")
    assert margin(paired(2, margin=0.02)) == (0.02, "recorded")
    assert margin(paired(2, margin=0.02), margin=0.3) == (0.3, "given")


def test_a_pair_is_compared_only_where_both_were_measured():
    answers = [*paired(3), answer(7, "llm"), answer(7, choice=None, status="outage")]
    [pair] = report(answers)["pairs"]
    assert (pair["n"], pair["difference"]) == (3, 0)


def test_the_offline_cascade_passes_on_doubt_but_not_failure():
    answers = [
        answer(0, choice="contradicted", confidence=0.6),
        answer(1, choice=None, status="invalid"),
        answer(2, confidence=0.7),
        *(answer(number, "llm") for number in range(3)),
    ]
    rows = {row["threshold"]: row for row in report(answers)["pairs"][0]["cascade"]}
    assert [(rows[t]["escalated"], rows[t]["correct"]) for t in (0.6, 0.7, 1)] == [
        (0, 1),
        (1, 2),
        (2, 2),
    ]


def test_questions_and_samples_never_share_a_denominator():
    def flag(question, choice):
        return answer(1, question=question, label="true", choice=choice, probabilities=None)

    answers = [flag("contradiction", "true"), flag("missing_evidence", "false")]
    result = report([*answers, answer(2, sample="held"), answer(3, sample="spot-checked")])
    assert [
        (section["question"], section["sample"], section["judges"]["jev"]["accuracy"])
        for section in (result, *result["other_sections"])
    ] == [
        ("verdict", "held", 1),
        ("verdict", "spot-checked", 1),
        ("contradiction", None, 1),
        ("missing_evidence", None, 0),
        ("both flags", None, 0),
    ]


def test_the_order_of_rows_changes_nothing():
    answers = paired(80, jev_wrong=9, llm_wrong=3, latency_s=0.5)
    assert report(random.Random(0).sample(answers, len(answers))) == report(answers)


@pytest.mark.parametrize("stop", [10, 16, 27, 2000])
def test_draws_are_pythons_own(stop):
    chance = random.Random(2**63 + 5)
    assert randrange(2**63 + 5, stop, 900).tolist() == [chance.randrange(stop) for _ in range(900)]


@pytest.mark.parametrize("name", ["mean", "median"])
@pytest.mark.parametrize("size", [12, 61])
def test_an_interval_equals_that_of_resampling_clusters_one_by_one(name, size):
    chance = random.Random(size)
    items = [(f"c{chance.randrange(12)}", round(chance.gauss(0, 1), 1)) for _ in range(size)]
    clusters = [[v for c, v in items if c == each] for each in sorted({c for c, _ in items})]
    draw = random.Random(7).randrange
    estimates = [
        getattr(statistics, name)([v for _ in clusters for v in clusters[draw(len(clusters))]])
        for _ in range(200)
    ]
    names, values = zip(*items, strict=True)
    found = getattr(Bootstrap(names, 7, 200), name)(np.array(values))
    assert found == pytest.approx(np.quantile(estimates, [0.025, 0.975]))


@pytest.mark.parametrize(("places", "within"), [(1, 1e-9), (6, 0.002)])
def test_the_auroc_interval_equals_that_of_resampling_clusters_one_by_one(places, within):
    def auroc(items):
        errors, rights = (np.array([q for q, w in items if w == kind]) for kind in (True, False))
        return (np.sign(rights - errors[:, None]).mean() + 1) / 2

    chance, draw = random.Random(1), random.Random(7).randrange
    clusters = [
        [(q := round(chance.random(), places), chance.random() > q) for _ in range(30)]
        for _ in range(10)
    ]
    estimates = [auroc([i for _ in clusters for i in clusters[draw(10)]]) for _ in range(100)]
    sure, wrong = map(np.array, zip(*(item for items in clusters for item in items), strict=True))
    found = Bootstrap([str(n // 30) for n in range(300)], 7, 100).error_auroc(sure, wrong)
    assert found == pytest.approx(np.quantile(estimates, [0.025, 0.975]), abs=within)


def test_a_seed_is_derived_as_in_the_published_study():
    digest = "9fc1e80d9484c601776193310946a63c1870305053f9bdacf0e46662095c175c"
    assert derived_seed(digest, "paired_median_latency_delta_s") == 3613411871340909984


def test_grouping_many_clusters_keeps_the_intervals_width():
    values = np.tile([0.0, 1.0], 5 * MOST_UNITS)
    low, high = Bootstrap([f"{n:06}" for n in range(len(values))], 1, 1000).mean(values)
    assert high - low == pytest.approx(2 * 1.96 * 0.5 / len(values) ** 0.5, rel=0.1)


@pytest.mark.parametrize(
    "method", [{"bins": 0}, {"draws": 10**9}, {"margin": 5}, {"reference": "x"}]
)
def test_a_method_that_makes_no_sense_is_refused(method):
    with pytest.raises(UsageError):
        report(paired(2), ReportOptions(**method))
