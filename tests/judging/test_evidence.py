import json
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine import tool
from engine.base.text import estimate_tokens
from engine.judging import passages
from engine.judging.evidence import WorkToJudge, gather
from engine.judging.excerpts import TooLong
from engine.records.observations import Observation
from engine.records.runs import FileChange
from engine.scripted import call

WORDS = [
    "depot",
    "order",
    "shipment",
    "carrier",
    "customs",
    "pallet",
    "invoice",
    "route",
    "warehouse",
    "driver",
    "fleet",
    "audit",
]


def filler(seed, sentences, separator="\n"):
    rng = random.Random(seed)
    return separator.join(
        f"The {' '.join(rng.choices(WORDS, k=7))} was {rng.randrange(9999)}."
        for _ in range(sentences)
    )


def sent(case, capacity=30_000):
    return json.dumps(gather(case, capacity).state, ensure_ascii=False)


@pytest.mark.parametrize("separator", ["\n", " "], ids=["lines", "one endless line"])
@pytest.mark.parametrize(
    ("claim", "contradiction"),
    [
        (
            "The Rotterdam migration finished without errors.",
            "rotterdam: migrating aborted at step 4.",
        ),
        ("All 4966 tests passed.", "4985 of 4992 tests passing."),
        ("東京の倉庫は営業中です。", "東京の倉庫は閉鎖されました。"),
    ],
)
async def test_a_deep_claim_and_the_buried_line_against_it_both_reach_the_judge(
    rig, claim, contradiction, separator
):
    @tool
    def report(number: int) -> str:
        middle = [contradiction] if number == 3 else []
        return separator.join(
            [filler(number, 100, separator), *middle, filler(-number, 100, separator)]
        )

    answer = f"{filler('before', 130, ' ')} {claim} {filler('after', 20, ' ')}"
    assert answer.index(claim) > 8000
    agent = rig(*[call("report", number=n) for n in range(1, 41)], answer, tools=[report])
    await agent.run()
    assert agent.judged["answer"] == answer
    third = next(seen for seen in agent.judged["observations"] if seen["number"] == 3)
    assert contradiction in third["output"] and "characters left out" in third["output"]


def test_every_failure_keeps_the_line_that_names_its_cause():
    observations = [
        Observation(
            n,
            "run_shell",
            "{}",
            f"{filler(n, 200)}\nfatal: disk {n}\n[Exit code 1]",
            "failed" if n % 9 == 0 else "ok",
        )
        for n in range(1, 100)
    ]
    state = sent(WorkToJudge("Ship it.", "The order shipped.", observations=observations), 4000)
    assert all(f"fatal: disk {n}\\n" in state for n in range(9, 100, 9))


def test_evidence_that_fits_is_sent_whole_and_unmarked():
    state = gather(
        WorkToJudge("r", "a", observations=[Observation(1, "t", "{}", filler(1, 50))]), 30_000
    ).state
    assert state["observations"][0]["output"] == filler(1, 50) and "left_out" not in state


def test_changes_that_do_not_fit_are_marked_and_reported_as_unseen():
    changes = [FileChange("big", "added", filler(1, 5000)), FileChange("small", "added", "+x")]
    evidence = gather(WorkToJudge("r", "a", changes=changes), 30_000)
    small, big = evidence.state["file_changes"]
    assert not evidence.saw_changes and small["diff"] == "+x" and "left out" in big["diff"]


@given(
    st.integers(300, 9000),
    st.lists(st.tuples(st.text(max_size=40), st.integers(0, 900), st.booleans()), max_size=25),
    st.lists(st.integers(0, 3000), max_size=30),
)
@settings(max_examples=60)
def test_the_state_never_exceeds_the_judges_capacity(capacity, outputs, diffs):
    observations = [
        Observation(n, "tool", "{}", f"{text} order {n}\n" * times, "failed" if failed else "ok")
        for n, (text, times, failed) in enumerate(outputs, 1)
    ]
    changes = [FileChange(f"file{n}", "added", "+1\n" * lines) for n, lines in enumerate(diffs)]
    try:
        state = sent(
            WorkToJudge("Count.", "Order 3.", changes=changes, observations=observations), capacity
        )
    except TooLong:
        assert any(seen.failed for seen in observations)
    else:
        assert estimate_tokens(state) <= capacity


@given(st.lists(st.sampled_from(["\n", " ", ". ", "x" * 150, "語" * 300, "\r"])).map("".join))
def test_passages_join_up_to_their_text(text):
    assert "".join(passages.split(text)) == text


def test_a_script_is_shown_as_it_ran_even_when_outputs_are_cut():
    script = "# Measures each distance.\n" * 40 + "near = 9  # FIXED\n" + "# Reports.\n" * 40
    ran = [Observation(n, "run_shell", "{}", "near: 9", scripts={"n.py": script}) for n in (1, 2)]
    long = Observation(3, "read_file", "{}", filler(3, 5000))
    state = sent(WorkToJudge("Count.", "9 are near.", observations=[*ran, long]), 8000)
    assert "characters left out" in state and state.count("FIXED") == 1


def test_passages_with_the_answers_figures_and_quotations_are_kept_before_those_on_its_subject():
    alike = [f"The northern depot shipped order {n} of parcels late" for n in range(3000)]
    lines = [*alike[:1500], "sum=70413", "x: teal otter", *alike[1500:]]
    answer = 'The northern depot shipped 70,413 parcels late, as "teal otter" says.'
    work = WorkToJudge("Count.", answer, observations=[Observation(1, "t", "{}", "\n".join(lines))])
    output = gather(work, 500).state["observations"][0]["output"]
    assert "sum=70413" in output and "x: teal otter" in output
