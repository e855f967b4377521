from itertools import count

import pytest

from benchmarks import learning_context
from engine.base.text import estimate_tokens
from engine.learning import EpisodeResult, Lessons
from tests.learning.support import episode, task

BLOCK, HOLD = "deny_case blocked", "escalate_case verify"


@pytest.fixture
def desk():
    """Teaches a method outcomes on one country, among ordinary transfers to others."""
    method, clock = Lessons(), count(1)

    def transfer(country, answer, reward):
        text = f"Send money to {country}"
        return episode(next(clock), text, reward, answer, country=country)

    def teach(*outcomes, country="Chile"):
        for answer, reward in outcomes:
            ordinary = [transfer(other, "approve_case", 1) for other in ("Peru", "Fiji")]
            method.update([*ordinary, transfer(country, answer, reward)])
        return method.context(task(f"Send money to {country}"), "test", 0)

    teach.method = method
    return teach


def test_what_has_failed_is_listed_until_something_works(desk):
    context = desk(*[("approve_case", 0)] * 4, (HOLD, 0))
    assert "When case.country is Chile:\n  Nothing is known to work now." in context
    assert "Already failed: escalate_case(reason=verify); approve_case()" in context


def test_an_answer_once_found_is_not_buried_by_later_failures_of_others(desk):
    context = desk((BLOCK, 1), *[("approve_case", 0)] * 20)
    assert "Works: deny_case(reason=blocked), 1× in a row, last at t=3" in context


def test_one_failure_ends_a_rule_however_often_it_worked(desk):
    context = desk(*[(BLOCK, 1)] * 12, (BLOCK, 0))
    assert "No longer works: deny_case(reason=blocked)" in context
    assert "Works: deny" not in context


def test_a_rule_is_followed_through_revision_withdrawal_and_return(desk):
    desk(*[(BLOCK, 1)] * 6)
    assert "Works: escalate_case" in desk((HOLD, 1))
    assert "Works: approve_case()" in desk((HOLD, 0), ("approve_case", 1))
    restored = desk(("approve_case", 0), (BLOCK, 1))
    assert "Works: deny_case" in restored and "No longer works: approve_case()" in restored


def test_the_lesson_that_fits_the_task_comes_first(desk):
    desk(*[(BLOCK, 1)] * 9)
    context = desk(*[(HOLD, 1)] * 5, country="Kenya")
    assert context.index("is Kenya") < context.index("is Chile")


def test_a_rule_with_a_threshold_is_found():
    method = Lessons()
    for t in range(1, 121):
        amount, shop = t * 37 % 100, ("art", "fuel", "food")[t % 3]
        answer = HOLD if shop == "art" and amount >= 50 else "approve_case"
        method.update([episode(t, "Pay", 1, answer, shop=shop, amount=amount)])
    lesson = "When case.amount is about 49 or more and case.shop is art:\n  Works: escalate_case"
    assert lesson in method.context(task("Pay"), "test", 0)


def test_a_newer_outcome_of_the_same_task_replaces_an_older_one():
    method = Lessons()
    method.update(
        [episode(1, "Name the report", 1, BLOCK), episode(2, "Name the report", 0, BLOCK)]
    )
    assert method.row_extra(task("Name the report"), "test", 0)["retrieved_timestamps"] == [2]
    assert method.context(task("Bake some bread"), "test", 0) == ""


def test_an_episode_that_never_finished_says_nothing_of_its_answer():
    method, record = Lessons(), "[step 1]\n  action: approve_case({})\n  action: x({oops})"
    method.update([EpisodeResult("a", "Send money", 1, 0.0, record)])
    assert method.context(task("Send money"), "test", 0) == ""


def test_the_context_keeps_within_its_cap(desk):
    desk.method.token_cap = 200
    for country in ("Chile", "Kenya", "Nepal", "Malta"):
        context = desk(*[(f"deny_case {country}", 1)] * 5, country=country)
        assert country in context and estimate_tokens(context) <= 200


def test_lessons_have_under_half_of_rags_misses_stale_leads_and_tokens():
    runs = [learning_context.run(seed) for seed in range(3)]
    for measure in ("missed", "stale", "tokens"):
        ours, rags = (sum(run[name][measure] for run in runs) for name in ("lessons", "rag"))
        assert ours < rags / 2
