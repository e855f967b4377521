import json
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.judging.admission import NotAdmitted, admit_tables, admit_weights, parse_reply
from engine.judging.contracts import Choice, ChoiceAnswer, Noul, Score

COLOUR = Choice("Which colour?", {"red": "", "green": "", "blue": ""})
ALL_THREE = {"colour": COLOUR, "wet": Noul("Is it wet?"), "size": Score("Size?", ("s", "m", "l"))}

json_values = st.recursive(
    st.none()
    | st.booleans()
    | st.floats()
    | st.integers()
    | st.sampled_from(["red", "choice", ""]),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(
            st.sampled_from(["q", "type", "choice", "probabilities", "weights", *COLOUR.options]),
            inner,
        )
    ),
    max_leaves=12,
)


def admit(red, green, blue, choice="red", tolerance=1e-5, **changes):
    table = {"blue": blue, "green": green, "red": red}
    answer = {"type": "choice", "choice": choice, "probabilities": table} | changes
    return admit_tables(parse_reply(json.dumps({"q": answer})), {"q": COLOUR}, tolerance)["q"]


def admit_stated(weights, **extra):
    reply = json.dumps({"q": {"reason": "r", "weights": weights}} | extra)
    return admit_weights(parse_reply(reply), {"q": COLOUR})["q"]


def test_all_three_contracts_are_admitted_and_unknown_fields_ignored():
    answers = admit_tables(
        {
            "colour": {
                "type": "choice",
                "choice": "red",
                "probabilities": {"red": 1, "green": 0, "blue": 0},
            },
            "wet": {"type": "noul", "noul": 0.25, "stats": {}},
            "size": {"type": "score", "score": 1.51, "probabilities": {"0": 0, "1": 0.5, "2": 0.5}},
        },
        ALL_THREE,
    )
    assert (answers["colour"].choice, answers["wet"].probability, answers["size"].expected) == (
        "red",
        0.25,
        1.5,
    )


def test_an_llm_answers_all_three_contracts_with_weights_that_code_normalises():
    reply = {
        "colour": {"reason": "It is.", "weights": {"red": 6, "green": 3, "blue": 1}},
        "wet": {"weights": {"true": 1, "false": 3}},
        "size": {"weights": {"0": 0, "1": 50, "2": 50}},
        "note": "an extra field",
    }
    answers = admit_weights(parse_reply(f"```json\n{json.dumps(reply)}\n```"), ALL_THREE)
    assert answers["colour"] == ChoiceAnswer(
        "red", {"red": 0.6, "green": 0.3, "blue": 0.1}, "It is."
    )
    assert (answers["wet"].probability, answers["size"].expected) == (0.25, 1.5)


@pytest.mark.parametrize(
    ("table", "changes", "cause"),
    [
        ((0.93, 0.04, 0.02), {}, "sum to 0.99, not 1 .red 0.93, green 0.04, blue 0.02"),
        ((0.5, 0.3, 0.20002), {}, "sum to 1.00002"),
        ((0, 0, 0), {}, "sum to 0"),
        ((True, 0, 0), {}, "true, not a number"),
        (("1", 0, 0), {}, "not a number"),
        ((float("nan"), 0, 0), {}, "out of range"),
        ((1.5, -0.5, 0), {}, "out of range"),
        ((0.44, 0.45, 0.11), {}, "chose red at 0.44, but green has 0.45"),
        ((1, 0, 0), {"choice": "pink"}, "was not offered"),
        ((1, 0, 0), {"type": "refusal"}, 'its type is "refusal"'),
        ((1, 0, 0), {"probabilities": None}, "is missing"),
        ((1, 0, 0), {"probabilities": {"red": 1}}, "leaves out options"),
    ],
)
def test_a_bad_table_is_refused_with_its_cause(table, changes, cause):
    with pytest.raises(NotAdmitted, match=cause):
        admit(*table, **changes)


def test_the_bound_is_compared_as_decimals():
    assert admit(0.5, 0.3, 0.19999).choice == "red"
    assert admit(0.88, 0.04, 0.06999999999999999, tolerance=0.01).choice == "red"


@pytest.mark.parametrize("answers", [{}, [], {"q": {"type": "noul", "noul": 1}, "other": {}}])
def test_the_questions_must_be_those_asked(answers):
    with pytest.raises(NotAdmitted):
        admit_tables(answers, {"q": Noul("?")})


@pytest.mark.parametrize("text", ["supported", "[]", '{"q": 1, "q": 2}', '{"q": ', "[" * 99_999])
def test_what_is_not_one_json_object_is_refused(text):
    with pytest.raises(NotAdmitted):
        parse_reply(text)


@pytest.mark.parametrize("red", [0, -1, True, "9", None, float("inf")])
def test_bad_weights_are_refused(red):
    with pytest.raises(NotAdmitted):
        admit_stated({"red": red, "green": 0, "blue": 0})


@given(st.lists(st.integers(0, 100), min_size=3, max_size=3), st.sampled_from(list(COLOUR.options)))
def test_hundredths_are_admitted_exactly_when_they_sum_to_one_and_the_choice_is_top(parts, choice):
    parts[2] = max(min(100 - parts[0] - parts[1] + parts[2] % 3 - 1, 100), 0)
    valid = sum(parts) == 100 and parts[list(COLOUR.options).index(choice)] == max(parts)
    try:
        admitted = admit(*(part / 100 for part in parts), choice).choice == choice
    except NotAdmitted:
        admitted = False
    assert admitted == valid


@given(json_values, json_values)
def test_whatever_is_admitted_is_a_distribution_over_the_options(whole, value):
    table = {"red": value, "green": 0, "blue": 0}
    for answer in (
        whole,
        {"type": "choice", "choice": "red", "probabilities": table, "weights": table},
    ):
        for admission in (admit_tables, admit_weights):
            try:
                admitted = admission(parse_reply(json.dumps({"q": answer})), {"q": COLOUR})["q"]
            except NotAdmitted:
                continue
            assert list(admitted.probabilities) == list(COLOUR.options)
            assert abs(sum(map(Decimal, admitted.probabilities.values())) - 1) < 2e-5
            assert admitted.choice in admitted.top_options
