import csv
import io
import json
import time

import pytest

from engine.judging.pacing import RateLimit
from tests.decide.support import TICKETS, WHICH_TEAM, states, team
from tests.lab.support import JEV, LLM, jev
from tests.rig import everything_in, put
from tests.server import Raw

IN_TURN = ["--concurrency", "1"]


def table(**probabilities):
    choice = max(probabilities, key=probabilities.get)
    answer = {"type": "choice", "choice": choice, "probabilities": probabilities}
    return {"model": JEV, "answers": {"answer": answer}, "usage": {"input_tokens": 1000}}


def column(rows, name="answer"):
    return [row[name] for row in rows]


def test_results_keep_the_order_and_the_columns(desk, cli):
    desk.systemone(lambda request: Raw(body=jev(team)(request), delay=0.1))
    assert cli("decide", "tickets.csv", *WHICH_TEAM) == 0
    rows = list(csv.DictReader(io.StringIO(cli.out)))
    assert [list(row.values())[:3] for row in rows] == [
        ["1", "I was charged twice", "billing"],
        ["2", "It crashes, often", "tech"],
        ["3", "Hello", "other"],
    ]
    assert json.loads(rows[0]["probabilities"]) == {"billing": 0.9, "tech": 0.05, "other": 0.05}
    assert column(rows, "answer_status") == ["decided", "decided", "doubtful"]
    assert "3 calls to http" in cli.err and "other: 1 (33.3%; 1 doubtful)" in cli.err


def test_a_noul_and_a_score(desk, cli):
    rows = cli.json("decide", "tickets.csv", "--noul", "About money?", "--yes")
    assert column(rows) == ["true", "false", None]
    assert rows[2]["answer_note"] == "A tie."
    levels = ["--level", "low", "--level", "mid", "--level", "high=work has stopped"]
    rows = cli.json("decide", "tickets.csv", "--score", "Urgent?", *levels, "--yes")
    assert column(rows) == ["low", "mid", "high"]
    assert column(rows, "answer_expected_level") == [0.15, 1.0, 1.25]
    assert desk.requests[-1].json["questions"]["answer"]["criteria"][2] == "high: work has stopped"


def test_nothing_is_sent_without_consent(desk, cli):
    assert cli("decide", "tickets.csv", *WHICH_TEAM[:-1]) == 1
    assert "about <$0.0001" in cli.err and "--yes" in cli.err
    [estimate] = cli.json("decide", "tickets.csv", *WHICH_TEAM, "--estimate")
    assert estimate["calls"] == 3 and desk.requests == []


def test_a_table_that_sums_to_099_is_marked_and_can_be_rechecked(desk, cli):
    desk.systemone(table(billing=0.97, tech=0.01, other=0.01))
    first = cli.json("decide", "tickets.csv", *WHICH_TEAM, *IN_TURN)[0]
    assert (first["answer"], first["probabilities"]) == (None, None)
    assert first["answer_status"] == "not_admitted" and "0.99" in first["answer_note"]
    rows = cli.json("decide", "tickets.csv", *WHICH_TEAM, "--recheck")
    assert column(rows) == ["billing", "tech", "other"]
    assert column(rows, "answer_judge") == [LLM, JEV, LLM]
    assert len(desk.requests) == 3 + 2


def test_it_resumes_and_asks_only_what_failed_or_changed(desk, cli, workspace, home):
    desk.systemone(Raw(500))
    rows = cli.json("decide", "tickets.csv", *WHICH_TEAM, *IN_TURN)
    assert column(rows, "answer_status")[0] == "failed" and len(desk.requests) == 3
    put(workspace, {"tickets.csv": f"{TICKETS}4,A crash\n"})
    rows = cli.json("decide", "tickets.csv", *WHICH_TEAM)
    assert column(rows) == ["billing", "tech", "other", "tech"] and len(desk.requests) == 5
    cli.json("decide", "tickets.csv", *WHICH_TEAM, "--fresh")
    assert len(desk.requests) == 9
    assert b"charged" not in everything_in(home.data_dir)


def test_the_cap_stops_it_with_nothing_printed(desk, cli):
    assert cli("decide", "tickets.csv", *WHICH_TEAM, *IN_TURN, "--max-cost", "0.00005") == 1
    assert cli.out == "" and "max" in cli.err and "resumes" in cli.err
    assert len(desk.requests) == 2


def test_an_outage_stops_it(desk, cli, workspace):
    put(workspace, {"many.csv": "text\n" + "".join(f"ticket {n}\n" for n in range(50))})
    desk.systemone(then=Raw(401))
    assert cli("decide", "many.csv", *WHICH_TEAM, *IN_TURN) == 1
    assert len(desk.requests) == 5 and "refused the key" in cli.err


def test_a_call_that_the_rate_limit_turned_away_is_made_again(desk, cli):
    desk.systemone(Raw(429, headers={"retry-after-ms": "20"}))
    assert column(cli.json("decide", "tickets.csv", *WHICH_TEAM)) == ["billing", "tech", "other"]
    desk.systemone(then=Raw(429, headers={"retry-after": "3600"}))
    assert cli("decide", "tickets.csv", *WHICH_TEAM, "--fresh") == 1


async def test_a_rate_limit_allows_so_many_calls_in_any_period(monkeypatch):
    now, starts, limit = [0.0], [], RateLimit(2, 60)

    async def sleep(seconds):
        now[0] += seconds

    with monkeypatch.context() as patch:
        patch.setattr(time, "monotonic", lambda: now[0])
        patch.setattr("asyncio.sleep", sleep)
        for number in range(5):
            if number == 3:
                limit.pause(5)
            await limit.take_turn()
            starts.append(now[0])
    assert starts == [0, 0, 60, 65, 120]


def test_secrets_are_not_sent_and_stay_in_the_results(desk, cli, workspace):
    logins = "url,password,notes\nshop.example,Tr0ub4dor&3x,recovery is blue-heron\n"
    put(workspace, {"logins.csv": logins})
    [row] = cli.json("decide", "logins.csv", *WHICH_TEAM)
    assert row["password"] == "Tr0ub4dor&3x"
    assert "Tr0ub" not in str(states(desk)) and "heron" not in str(states(desk))


def test_a_formula_stays_text_and_a_number_a_number(desk, cli, workspace):
    put(workspace, {"t.csv": "text;amount\n=1+1;-12,50\n"})
    cli("decide", "t.csv", *WHICH_TEAM)
    assert cli.out.splitlines()[1].startswith("'=1+1;-12,50;other")


def test_a_second_question_adds_to_the_first(desk, cli, workspace):
    cli("decide", "tickets.csv", *WHICH_TEAM)
    put(workspace, {"teams.csv": cli.out})
    assert cli("decide", "teams.csv", "--noul", "Money?", "--yes") == 2 and "`name`" in cli.err
    rows = cli.json("decide", "teams.csv", "--noul", "Money?", "--yes", "--name", "money")
    assert (rows[0]["answer"], rows[0]["money"]) == ("billing", "true")
    assert list(states(desk)[-1]) == ["id", "text", "answer"]
    assert "billing: true 1" in cli.err


def test_each_file_of_a_glob(desk, cli, workspace):
    files = {"a.txt": "A crash", "b.txt": b"\0\1", "c.txt": " ", "d.txt": "charged " * 30_000}
    put(workspace / "mail", files)
    rows = cli.json("decide", "mail/*.txt", *WHICH_TEAM)
    assert column(rows, "file") == [f"mail/{name}" for name in files]
    assert column(rows, "answer_status") == ["decided", "skipped", "skipped", "failed"]
    assert states(desk) == [{"file": "mail/a.txt", "text": "A crash"}]


def test_labelled_rows_go_to_the_lab_without_the_judge_seeing_labels(desk, cli, workspace):
    put(workspace, {"t.csv": "text,right\ncharged,Billing\ncrash,other\nunlabelled,\n"})
    to_the_lab = ["decide", "t.csv", *WHICH_TEAM, "--label", "right", "--lab", "a.jsonl"]
    assert len(cli.json(*to_the_lab, "--sample", "5")) == 2
    assert all(list(state) == ["text"] for state in states(desk))
    cli.json(*to_the_lab, "--judgment-engine", "llm")
    recorded = [json.loads(line) for line in (workspace / "a.jsonl").read_text().splitlines()]
    assert [(row["judge"], row["label"], row["choice"]) for row in recorded] == [
        (judge, *pair) for judge in (JEV, LLM) for pair in [("billing",) * 2, ("other", "tech")]
    ]
    assert cli("lab", "report", "a.jsonl") == 0 and "50.0%" in cli.out


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "one question"),
        (["--choice", "Q", "--option", "a"], "2 to 255"),
        (["--choice", "Q", "--option", "a", "--option", "a=again"], "twice"),
        (["--noul", "Q", "--level", "a"], "goes with"),
        (["--noul", "Q", "--column", "body"], "id, text"),
        (["--noul", "Q", "--label", "text", "--lab", "a.jsonl"], "line 2"),
        (["--noul", "Q", "--recheck", "--judgment-engine", "llm"], "decision model"),
    ],
)
def test_a_wrong_request_is_refused_before_any_call(desk, cli, arguments, cause):
    assert cli("decide", "tickets.csv", "--yes", *arguments) == 2
    assert cause in cli.err and desk.requests == []
