import json
import re
from collections import Counter
from random import Random

import pytest

from engine.base.errors import Refused, UsageError
from engine.lab.serve_learn.banking import Bank, reason_codes
from engine.lab.serve_learn.dataset import read_scenario
from engine.lab.serve_learn.drift import generate, write_scenario
from engine.lab.serve_learn.drift_rules import make_rules

WORLD = {
    "accounts": {"A": {"status": "active"}},
    "transactions": {"T": {"status": "pending", "_accept": ["over_limit", "daily_cap"]}},
    "transfers": {
        "L": {"status": "pending", "legs": [{"leg": 1}, {"leg": 2}]},
        "B": {"status": "pending", "lines": [{"line": 1}, {"line": 2}]},
    },
}
MANUALS = {"policy": "## one\nFirst.\n\nStill first.\n\n## two\nSecond.\n", "workflow": ""}


def bank(case_id):
    return Bank(WORLD, case_id, MANUALS, reason_codes("L2"))


def said(desk, name, arguments):
    result = desk.call(name, arguments)
    assert result.failed == result.text.startswith("Error: ")
    return result.text


def test_the_manuals_are_read_by_section():
    desk = bank("T")
    assert said(desk, "read_docs", {"doc": "policy"}) == '["one", "two"]'
    assert said(desk, "read_docs", {"doc": "policy", "section": "one"}) == "First.\n\nStill first."
    assert "one, two" in said(desk, "read_docs", {"doc": "policy", "section": "three"})


def test_a_case_is_shown_without_its_answer_key():
    assert said(bank("T"), "get_case_details", {"case_id": "T"}) == '{"status": "pending"}'


def test_an_accepted_code_is_stored_as_the_first_and_a_decision_is_final():
    desk = bank("T")
    assert said(desk, "deny_case", {"case_id": "T", "reason": "daily_cap"}).startswith(
        "Case T denied"
    )
    assert said(desk, "approve_case", {"case_id": "T"}) == "Error: case T is already denied"
    assert desk.cases["T"]["reason"] == "over_limit"
    assert WORLD["transactions"]["T"]["status"] == "pending"


def test_a_leg_is_chosen_by_its_number():
    desk = bank("L")
    assert (
        said(desk, "execute_leg", {"case_id": "L", "leg": "2"})
        == "Case L approved on alternative 2"
    )
    assert desk.cases["L"]["chosen_leg"] == 2


def test_a_batch_is_settled_and_the_last_word_on_a_line_wins():
    desk = bank("B")
    decisions = [
        {"line": 1, "action": "deny", "reason": "over_limit"},
        {"line": "2", "action": " Escalate", "reason": "daily_cap"},
        {"line": 1, "action": "approve", "reason": "ignored"},
    ]
    result = said(desk, "decide_batch", {"case_id": "B", "decisions": decisions})
    assert result == "Batch B settled (2 lines)"
    assert desk.cases["B"]["lines"] == [
        {"line": 1, "status": "approved", "reason": None},
        {"line": 2, "status": "escalated", "reason": "daily_cap"},
    ]


@pytest.mark.parametrize(
    ("case", "name", "arguments"),
    [
        ("T", "get_case_details", {"case_id": "L"}),
        ("T", "approve_case", {"case_id": ["T"]}),
        ("T", "approve_case", {"why": "not"}),
        ("T", "deny_case", {"reason": "restricted_payee"}),
        ("T", "execute_leg", {"leg": 1}),
        ("T", "decide_batch", {"decisions": []}),
        ("T", "_pending", {}),
        ("L", "approve_case", {}),
        ("L", "execute_leg", {"leg": "third"}),
        ("B", "approve_case", {}),
        ("B", "deny_case", {"reason": "over_limit"}),
        ("B", "decide_batch", {"decisions": [{"line": 1, "action": "approve"}]}),
        ("B", "decide_batch", {"decisions": [{"line": n, "action": "deny"} for n in (1, 2)]}),
        ("B", "decide_batch", {"decisions": "all"}),
    ],
)
def test_a_call_that_fails_changes_nothing(case, name, arguments):
    desk = bank(case)
    assert said(desk, name, {"case_id": case} | arguments).startswith("Error: ")
    assert desk.cases == bank(case).cases


def test_a_generated_scenario_is_seeded_and_survives_its_files(tmp_path):
    scenario = generate(5, 6, 4)
    write_scenario(scenario, tmp_path)
    write_scenario(generate(6, 6, 4), tmp_path)
    assert read_scenario(tmp_path, "drift_5") == scenario == generate(5, 6, 4)
    assert read_scenario(tmp_path, "drift_6").fingerprint() != scenario.fingerprint()
    assert json.loads((tmp_path / "fingerprints.json").read_text())["drift_5"]["n_serving"] == 36
    with pytest.raises(Refused, match="already has drift_5"):
        write_scenario(scenario, tmp_path)


def test_generated_rules_are_added_revised_withdrawn_and_restored():
    scenario, histories = generate(1), [h.by_window for h in make_rules(Random(1)).values()]
    assert any(life[0] is None and life[-1] for life in histories)
    assert any(len(set(map(str, life))) == 3 for life in histories)
    assert any(life[0] and life[0] == life[5] and life[2] is None for life in histories)
    assert Counter(p.evaluator.slice for p in scenario.problems).keys() == {
        "adapt",
        "general",
        "reopen",
    }
    assert [p.timestamp for p in scenario.select("serving")] == list(range(1, 433))
    assert {p.timestamp for p in scenario.select("test", 1)} == {144}


def read_off(bulletin, kind, facts):
    """The decision of a reader who has only the bulletin's words and a case's stated fields."""

    def holds(condition):
        if total := re.fullmatch(r"(.+) above \$(.+)", condition):
            threshold = int(total[2].replace(",", ""))
            assert threshold % 5
            return sum(float(facts[name]) for name in total[1].split(" plus ")) > threshold
        name, *under, value = condition.split()
        return int(facts[name]) < int(value) if under else facts[name] == value

    rules = re.findall(rf"- A {kind} with (.+): (\w+), with the reason (\w+)", bulletin)
    fitting = (rule[1:] for rule in rules if all(map(holds, rule[0].split(" and "))))
    return next(fitting, None)


@pytest.mark.parametrize("seed", range(3))
def test_the_bulletin_and_a_brief_task_settle_each_hidden_case(seed):
    scenario = generate(seed, 1, 20, brief=True)
    hidden = [p for p in scenario.problems if p.category == "hidden"]
    assert {p.evaluator.family for p in hidden} >= {"batch", "daily_total", "corridor", "new_payee"}
    for problem in hidden:
        kind, stated, account = re.search(
            r", a (.+?): (.+)\. Account: (.+)\.", problem.instruction
        ).groups()
        parts = [f"{part.rpartition(': ')[2]}, {account}" for part in stated.split("; ")]
        bulletin = scenario.windows[problem.window].oracle_bulletin
        read = [
            read_off(bulletin, kind.replace("batch", "transfer"), dict(map(str.split, fields)))
            for fields in (part.split(", ") for part in parts)
        ]
        [right] = problem.evaluator.actions
        whole = {"action": right.name.removesuffix("_case"), **right.kwargs}
        answers = [(d["action"], d["reason"]) for d in right.kwargs.get("decisions", [whole])]
        assert any(read)
        for ours, answer in zip(read, answers, strict=True):
            assert answer in (ours or ("approve", None), ("escalate", "reportable_amount"))


@pytest.mark.parametrize(
    ("path", "old", "new", "cause"),
    [
        ("data/drift_0/test.jsonl", '"window": 0', '"window": "x"', "line 1: `window` is"),
        ("data/drift_0/test.jsonl", '"adapt"', '"Adapt"', "`evaluator.slice` is 'Adapt'"),
        ("environments/drift_0/world.json", '"status"', '"state"', "cannot be replayed"),
        ("environments/drift_0/system_prompt.txt", " ", "  ", "in `system_prompt`"),
        ("environments/drift_0/policy.md", "## ", "", "policy.md of drift_0 has no sections"),
        ("data/drift_0/test.jsonl", '"window": 0', '"window": 9', "must list each window"),
        ("data/drift_0/test.jsonl", "approve_case", "wave_through", "cannot be replayed"),
        ("environments/drift_0/world.json", "{", "[", "Cannot read .*world.json"),
        ("environments/drift_0/tools.json", '"finish"', '"end"', "the finish tool"),
    ],
)
def test_bad_data_is_refused_before_anything_runs(tmp_path, path, old, new, cause):
    write_scenario(generate(0, 2, 4), tmp_path)
    (tmp_path / path).write_text((tmp_path / path).read_text().replace(old, new))
    with pytest.raises(UsageError, match=cause):
        read_scenario(tmp_path, "drift_0")


def test_a_dataset_reads_the_same_as_windows_saves_it_and_in_any_order(tmp_path):
    write_scenario(scenario := generate(0, 2, 2), tmp_path)
    serving = tmp_path / "data/drift_0/serving.jsonl"
    serving.write_text("\n".join(reversed(serving.read_text().splitlines())))
    for path in tmp_path.rglob("*.*"):
        path.write_text(path.read_text(), encoding="utf-8-sig", newline="\r\n")
    assert read_scenario(tmp_path, "drift_0") == scenario


def test_a_dataset_that_was_cut_short_is_refused(tmp_path):
    write_scenario(generate(0, 2, 2), tmp_path)
    tests = tmp_path / "data/drift_0/test.jsonl"
    tests.write_text("\n".join(tests.read_text().splitlines()[:-1]))
    with pytest.raises(UsageError, match="in `n_test`"):
        read_scenario(tmp_path, "drift_0")
