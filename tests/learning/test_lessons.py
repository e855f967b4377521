from types import SimpleNamespace

import pytest

from engine.base.text import estimate_tokens
from engine.learning import EpisodeResult, Lessons
from engine.learning.record import EpisodeStep, write_record
from tests.learning.support import episode, task

BLOCK = "deny_case blocked"
RULE = "## Rules\n- Chile above 812 (fine at 790.5): deny_case(blocked)"


class Writer:
    """Stands in for the bundle's model. None is a reply that was cut off."""

    def __init__(self, replies):
        self.replies, self.shown = list(replies), []

    def complete(self, messages):
        self.shown.append(messages[-1]["content"])
        reply = self.replies.pop(0)
        return SimpleNamespace(content="## Rul" if reply is None else reply, is_whole=bool(reply))


def with_writer(*replies, **options):
    method, writer = Lessons(**options), Writer(replies)
    method.setup({"meta": {"system_prompt": "Work the desk."}, "model": writer})
    return method, writer


def context(method, text="Send money to Chile"):
    return method.context(task(text), "test", 0)


def test_each_block_rewrites_the_notebook_from_the_last_one():
    method, writer = with_writer(RULE, "## Withdrawn\n- Chile")
    assert context(method) == ""
    method.update([episode(1, "Send money to Chile", 1, BLOCK, amount=812.25)])
    assert context(method, "Anything").endswith(RULE) and "t=1" not in context(method)
    method.update([episode(2, "Send money to Chile", 0, BLOCK)])
    first, second = writer.shown
    assert "Work the desk." in first and '"amount": 812.25' in first
    assert RULE in second and "t=2" in second and "t=1" not in second
    assert "Withdrawn" in context(method) and RULE not in context(method)


def test_the_writer_sees_partial_rewards_every_argument_and_a_long_result_once():
    manual, lines = "Be fair.\n\n" * 30 + "The end.", [{"line": 2, "action": "deny"}]
    steps = [
        EpisodeStep("tool", "read_docs", {}, manual, reasoning="Let me see."),
        EpisodeStep("tool", "decide", {"lines": lines, "refund_to_id": "card_7"}, "Done"),
        EpisodeStep("finish", "finish"),
    ]
    method, writer = with_writer(RULE)
    record = write_record("Decide", steps, 2 / 3)
    method.update([EpisodeResult("a", "Decide", t, 2 / 3, record) for t in (1, 2)])
    [shown] = writer.shown
    assert shown.count("Score: 66.6667/100.") == shown.count(f"{lines}, refund_to_id=card_7") == 2
    assert shown.count("The end.") == 1 and "as at t=1" in shown and "Let me see" not in shown


@pytest.mark.parametrize("unusable", [None, " "])
def test_an_unusable_reply_loses_neither_the_notebook_nor_the_block(unusable):
    method, writer = with_writer(RULE, unusable, RULE)
    method.update([episode(1, "Send money to Peru", 1)])
    method.update([episode(2, "Send money to Chile", 0)])
    assert RULE in context(method) and "Already failed: approve_case" in context(method)
    method.update([episode(3, "Send money to Fiji", 1)])
    assert "t=2" in writer.shown[-1] and "Already failed" not in context(method)


def test_a_long_notebook_is_cut_between_lines_to_the_cap():
    method, _ = with_writer("\n".join(f"- Rule {n} ends here" for n in range(99)), token_cap=200)
    method.update([episode(1, "Send money to Chile", 1)])
    assert estimate_tokens(context(method)) <= 200 and context(method).endswith("ends here")


def test_without_a_model_the_latest_outcome_of_a_similar_task_is_shown():
    method = Lessons()
    method.update([episode(1, "Name the report", 1), episode(2, "Name the report", 1, BLOCK)])
    method.update([episode(3, "Name the chart", 0.67)])
    assert method.row_extra(task("Name the report"), "test", 0)["retrieved_timestamps"] == [2, 3]
    assert "Scored 67 of 100" in context(method, "Name the chart")
    assert context(method, "Bake some bread") == ""


def test_an_episode_that_never_finished_says_nothing_of_its_answer():
    record = "[step 1]\n  action: approve_case({})\n  action: x({oops})"
    method, writer = with_writer(None)
    method.update([EpisodeResult("a", "Send money", 1, 0.0, record)])
    assert context(method, "Send money") == "" and "never called finish" in writer.shown[0]
