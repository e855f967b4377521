import pytest

from engine.base.errors import UsageError
from engine.lab.trials.oracle import Submission, complaints
from engine.lab.trials.tasks import TrialTask, load_tasks
from tests.trials.solutions import SOLUTIONS, TASKS, work

HEAD = '[[task]]\nid = "a"\nrequest = "Do it."\n'


def test_twelve_tasks_are_shipped_and_each_has_solutions_here():
    assert len(TASKS) == 12
    assert TASKS.keys() == SOLUTIONS.keys()


@pytest.mark.parametrize("name", TASKS)
def test_a_shipped_oracle_accepts_the_right_solution_and_refuses_wrong_ones(name):
    task, (right, wrong) = TASKS[name], SOLUTIONS[name]
    assert complaints(task, work(name, right)) == []
    assert complaints(task, work(name, wrong))
    assert complaints(task, work(name, ("99", right[1])))
    assert complaints(task, work(name, (right[0], right[1] | {"stray.txt": ""})))
    assert bool(complaints(task, work(name, (right[0], {})))) == bool(right[1])


@pytest.mark.parametrize(
    ("answer", "right"),
    [
        ("Result: 1130", True),
        ("**Result:** $1,130.00.", True),
        ("**Result**: `1130`\r\n", True),
        ("Result: 5\nNo, wait.\nresult: 1130", True),
        ("Result: 1130\nResult: 5", False),
        ("Result: 11,30", False),
        ("Result: -1130", False),
        ("Result: 1130 or 1131", False),
        ("It is 1130.", False),
        ("", False),
    ],
)
def test_a_result_is_compared_by_its_value_and_not_its_dress(answer, right):
    task = TrialTask(id="a", request="Add.", result=1130)
    assert (not complaints(task, Submission(answer, {}))) is right


@pytest.mark.parametrize(
    ("rules", "right", "wrong"),
    [
        ({"equals": "a\nb\n"}, "a\r\nb", "a\n\nb"),
        ({"equals_json": '{"a": 1, "b": [2]}'}, '{"b": [2.0], "a": 1}', '{"a": true, "b": [2]}'),
        ({"equals_json": "[]"}, "[ ]", "["),
        ({"contains": ["x", "y\n"]}, "x y", "x"),
        ({"lacks": "TODO"}, "done", "a TODO"),
        ({"matches": r"^v\d+$"}, "top\r\nv12\r\nend", "v12b"),
        ({"absent": True}, None, ""),
        ({}, "", None),
    ],
)
def test_each_rule_tells_a_right_file_from_a_wrong_one(rules, right, wrong):
    task = TrialTask(id="a", request="Write f.", expect={"f": rules})
    for text, faults in ((right, 0), (wrong, 1)):
        assert (
            len(complaints(task, Submission("Done.", {} if text is None else {"f": text})))
            == faults
        )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", r"must hold \[\[task\]\] tables"),
        ("[task]\nid = 'a'", r"must hold \[\[task\]\] tables"),
        (HEAD + "result = ", "not valid TOML.*line 4|not valid TOML.*end of document"),
        (HEAD, "Task 1 .* nothing can grade it"),
        (HEAD + "reslt = 1", "at reslt: there is no such field"),
        (HEAD + "result = ' '", "at result: write one line"),
        (HEAD.replace('"a"', '"a b"') + "result = 1", "at id: use letters"),
        (HEAD + "result = 1\nfiles.'../x' = ''", "inside the workspace"),
        (HEAD + "result = 1\nfiles.'/etc/x' = ''", "inside the workspace"),
        (HEAD + "result = 1\nfiles.notes.txt = ''", "in quotes"),
        (HEAD + "expect.notes.txt.equals = ''", "in quotes"),
        (HEAD + "result = 1\nfiles = {a = '', 'a/b' = ''}", "both a file and a folder"),
        (HEAD + "expect.f.matches = '('", "not a regular expression"),
        (HEAD + "expect.f.equals_json = '{'", "not JSON"),
        (HEAD + "expect.f = {absent = true, equals = ''}", "no other rule"),
        ((HEAD + "result = 1\n") * 2, "2 tasks named a"),
    ],
)
def test_a_faulty_task_file_is_refused_with_the_place_and_cause(tmp_path, text, message):
    (path := tmp_path / "tasks.toml").write_text(text)
    with pytest.raises(UsageError, match=message):
        load_tasks(path)


def test_a_task_file_saved_on_windows_gives_the_same_tasks(tmp_path):
    text = HEAD + 'result = "é"\nfiles.f = """\none\ntwo\n"""\n'
    (plain := tmp_path / "plain.toml").write_bytes(text.encode())
    (windows := tmp_path / "win.toml").write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    assert load_tasks(windows) == load_tasks(plain)
