"""A secret that was recognised once stays hidden, for the rest of its thread."""

import stat

import pytest

from engine.base.errors import Refused
from engine.base.redaction import MARKER, Redactor
from engine.base.secrets import memory
from engine.scripted import call
from engine.workspace.draft import Draft
from engine.workspace.secret_files import learn_secrets, redact_output
from tests.rig import everything_in, put

MADE = "Zq7vLm2x9Kp4Wb8nRt5c"


@pytest.fixture
def redact(tmp_path):
    return Redactor().for_run(tmp_path / "store")


@pytest.fixture
def draft(workspace, tmp_path):
    return Draft(workspace, tmp_path / "store")


@pytest.mark.parametrize("others", [0, 2 * memory.MOST_SEARCHED_SINGLY])
def test_a_generated_value_is_found_again_wherever_it_stands(redact, others):
    redact("".join(f"token=a1B2c3D4{n:03}e5F6g7H8\n" for n in range(others)))
    assert redact(f"{MADE}\napi_key: {MADE}") == f"{MARKER}\napi_key: {MARKER}"
    assert redact(f"-p{MADE}x %3D{MADE}") == f"-p{MARKER}x %3D{MARKER}"
    assert redact(MADE[:-1] + "!") == MADE[:-1] + "!"


def test_the_memory_is_private_holds_no_value_and_outlives_a_cut_line(redact, tmp_path):
    file = tmp_path / "store" / memory.FILE_NAME
    put(tmp_path, {"earlier/secrets.jsonl": '\n["abc", 2'})
    redact(f"token={MADE}")
    assert stat.S_IMODE(file.stat().st_mode) == 0o600 and MADE[7:12] not in file.read_text()
    later = Redactor().for_run(tmp_path / "later", [tmp_path / "earlier", tmp_path / "store"])
    assert later(MADE) == MARKER
    assert Redactor().for_run(tmp_path / "another thread")(MADE) == MADE


def test_a_run_learns_what_another_process_added_meanwhile(redact, tmp_path):
    assert redact(MADE) == MADE
    Redactor().for_run(tmp_path / "store")(f"token={MADE}")
    assert redact(MADE) == MARKER


def test_a_password_that_is_a_word_is_hidden_only_in_its_place(redact, draft, workspace):
    put(workspace, {"api/.env": "DB_PASSWORD_RO=postgres\nLOGIN=hunter2024\n"})
    put(workspace, {".pgpass": "db:5432:shop:ann:tiger\n"})
    learn_secrets(draft, redact)
    shown = redact(
        "api/.env:1:DB_PASSWORD_RO=postgres\ndb:5432:shop:ann:tiger\npostgres hunter2024"
    )
    assert (
        shown == f"api/.env:1:DB_PASSWORD_RO={MARKER}\ndb:5432:shop:ann:{MARKER}\npostgres {MARKER}"
    )


@pytest.mark.parametrize(
    ("command", "output"),
    [
        (". .hidden/deep/.env && echo $MAPS", "{}"),
        ("git show HEAD~2:old.env", "OLD={}"),
        ("git log -p", "diff --git a/.env b/.env\nindex 9fceb02..1a2b3c4\n@@ -1 +1 @@\n-OLD={}\n"),
    ],
)
def test_a_command_shows_which_file_its_output_is_from(redact, draft, workspace, command, output):
    if "deep" in command:
        put(workspace, {".hidden/deep/.env": f"MAPS={MADE}\n"})
    assert redact_output(output.format(MADE), command, draft, redact) == output.format(MARKER)


async def test_a_value_that_nobody_read_is_hidden_in_the_request_and_in_results(
    rig, home, workspace
):
    put(workspace, {"api/.env": f"MAPS={MADE}\n", "app.log": f"refused ({MADE})\n"})
    agent = rig(call("read_file", path="app.log"), "It was refused.")
    await agent.run(f"Why is {MADE} refused?", piped=MADE)
    assert f"refused ({MARKER})" in agent.heard[-1]
    assert MADE not in str([agent.model.requests, agent.decisions.requests])
    assert MADE.encode() not in everything_in(home.data_dir)


async def test_a_value_stays_hidden_after_a_send_back_and_later_in_the_thread(rig, home, workspace):
    put(workspace, {"a.yml": f"token: {MADE}\n", "app.log": f"refused ({MADE})\n"})
    run = await rig(call("read_file", path="a.yml"), "Read.", review="always").run()
    (workspace / "a.yml").unlink()
    for _ in ("sent back", "followed up"):
        agent = rig(call("read_file", path="app.log"), "Refused.", review="always")
        run = await agent.work(agent.engine.follow_up(run.id, f"Is {MADE} in the log?"))
        assert f"refused ({MARKER})" in agent.heard[-1]
        agent.reviews.approve(run.id)
    assert MADE.encode() not in everything_in(home.data_dir)


async def test_a_worker_knows_the_keys_of_a_run_that_it_did_not_queue(rig, workspace):
    put(workspace, {"notes.txt": "a plain-looking-value\n"})
    agent = rig(call("read_file", path="notes.txt"), "Read.")
    queued = agent.engine.submit("Read it.", workspace)
    agent.engine.settings = agent.engine.settings.changed(api_key="plain-looking-value")
    await agent.work(queued)
    assert f"a {MARKER}" in agent.heard[-1]


async def test_tools_say_when_hidden_text_may_have_kept_them_from_a_match(rig, workspace):
    put(workspace, {"a/.env": "STAGE=staging\nDB_PASSWORD=staging-db\n", "b/notes": "staging\n"})
    results = []
    for step in (
        call("edit_file", path="a/.env", old="staging", new="prod", replace_all=True),
        call("search_files", query="staging-db", path="a"),
        call("search_files", query="a wrong guess", path="a"),
        call("edit_file", path="b/notes", old="staging", new="prod", replace_all=True),
        call("search_files", query="staging", path="b"),
    ):
        agent = rig(step, "Done.")
        await agent.run()
        results.append(agent.heard[-1])
    assert ["hidden" in result for result in results] == [True, True, True, False, False]
    assert results[1] == results[2]


async def test_a_reviewer_can_reveal_a_drafted_line_and_nothing_records_it(rig, home):
    agent = rig(call("write_file", path=".env", content=f"MAPS={MADE}\n"), "Written.")
    run = await agent.run()
    assert run.changes[0].diff.endswith(f"+MAPS={MARKER}")
    assert agent.reviews.reveal(run.id)[0].diff.endswith(f"+MAPS={MADE}")
    agent.reviews.approve(run.id)
    assert MADE.encode() not in b"".join(p.read_bytes() for p in home.data_dir.glob("ledger.db*"))
    with pytest.raises(Refused, match="no draft at rest"):
        agent.reviews.reveal(run.id)
