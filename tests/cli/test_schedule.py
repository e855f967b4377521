import plistlib
import time


def test_a_schedule_is_added_run_by_a_worker_paused_and_removed(cli, server, workspace):
    server.chat(then="The digest.")
    added = cli("schedule", "add", "Sum up", "--every", "1s", "--append-to", "digest.md")
    assert "will wait for review" in added.out and added.out.count(time.strftime("%Y-")) == 3
    time.sleep(1)
    assert cli("worker", "--once").out.endswith(" delivered\n")
    assert cli("schedule", "run", "1").out == "The digest.\n"
    assert (workspace / "digest.md").read_text().count("The digest.") == 2
    [listed] = cli.json("schedule", "list")
    assert (listed["last_run"]["status"], len(listed["upcoming"])) == ("delivered", 3)
    assert cli.json("schedule", "pause", "1")["state"] == "paused"
    assert cli("worker", "--once").out == ""
    assert cli.json("schedule", "resume", "1")["state"] == "active"
    assert (cli("schedule", "remove", "1").returncode, cli("schedule", "run", "1").returncode) == (
        0,
        1,
    )


def test_a_bad_expression_is_refused_with_its_field(cli):
    refused = cli("schedule", "add", "x", "--cron", "0 8 * 13 *")
    assert refused.returncode == 2 and "month field" in refused.err


def test_service_files_name_the_worker_and_the_home_but_no_key(cli, monkeypatch):
    monkeypatch.setenv("GEODE_TUI_HOME", '/data/my "100%" home')
    monkeypatch.setenv("OPENAI_API_KEY", "a-dummy-key")
    unit = cli("worker", "--print-service", "systemd").out
    assert 'Environment="GEODE_TUI_HOME=/data/my \\"100%%\\" home"' in unit and "dummy" not in unit
    launchd = plistlib.loads(cli("worker", "--print-service", "launchd").out.encode())
    assert launchd["ProgramArguments"][-2:] == ["geode_tui", "worker"]
