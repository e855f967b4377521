import pytest

from engine.adapters.markup import VisibleText, is_leaked_call

CALL = '{"name": "read_file", "arguments": {"path": "a"}}'


@pytest.mark.parametrize("size", [1, 3, 1000])
@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("<think>a < b</think>\n\nYes.", "Yes."),
        ("\n<think>a</think><think>b</think>Yes.", "Yes."),
        ("First.\n<think>`a</think>Second.", "First.\nSecond."),
        ("Qwen writes <think> and </think>\naround its thoughts.", None),
        ("Like this:\n```\n<think>a</think>\n```", None),
        ("    indented, 1 <2 and <thin", None),
    ],
)
def test_thoughts_are_removed_and_talk_of_them_is_not(written, shown, size):
    text = VisibleText((seen := []).append)
    for start in range(0, len(written), size):
        text.add(written[start : start + size])
    assert text.finish() == "".join(seen) == (shown or written)


def test_a_thought_that_the_template_opened_is_left_out_of_the_reply():
    text = VisibleText(lambda piece: None)
    text.add("Perhaps 5?\n</think>\n\nIt is 4.")
    assert text.finish() == "It is 4."


@pytest.mark.parametrize(
    "text",
    [
        CALL,
        f"[{CALL}]",
        f"```json\n{CALL}\n```",
        f"I will read it.\n{CALL}",
        f"I will read it. <tool_call>{CALL}</tool_call>",
        '<tool_call>\n{"name": "made_up"',
        "<function=read_file>\n<parameter=path>a</parameter>",
        f"[TOOL_REQUEST]{CALL}[END_TOOL_REQUEST]",
        '[TOOL_CALLS]read_file[ARGS]{"path": "a"}',
    ],
)
def test_an_attempt_to_call_a_tool_is_a_leak(text):
    assert is_leaked_call(text, ["read_file"])


@pytest.mark.parametrize(
    "text",
    [
        '{"name": "Ada", "arguments": ["for", "against"]}',
        '{"name": "read_file", "description": "Reads.", "parameters": {"type": "object"}}',
        f"A call looks like this:\n```json\n{CALL}\n```",
        f"The log's last line is:\n{CALL}",
        f"The log has {CALL} in it.",
        "Qwen wraps a call to read_file in `<tool_call>`, as in `<tool_call>read_file`.",
        "The parser looks for <tool_call> tags.",
        "",
    ],
)
def test_an_answer_that_quotes_json_or_a_call_is_no_leak(text):
    assert not is_leaked_call(text, ["read_file"])
