import json

import pytest

from engine import Reply, events
from engine.judging.redaction import MARKER, Redactor
from engine.loop import live_text
from engine.scripted import call
from tests.rig import everything_in, put

KEY_BODY = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7"
PEM = f"-----BEGIN RSA PRIVATE KEY-----\n{KEY_BODY}\n{KEY_BODY}\n-----END RSA PRIVATE KEY-----"


@pytest.mark.parametrize(
    ("shape", "secret"),
    [
        ("key is {} ok", "sk-" + "a1B2" * 8),
        ("{}", "ghp_" + "x9" * 18),
        ("id={}", "AKIA" + "Z7" * 8),
        ("{}", "eyJhbGciOiJI.eyJzdWIiOiIx.c2lnbmF0dXJl"),
        ("postgres://app:{}@db/main", "s3cret!"),
        ("Authorization: Bearer {}", "abcDEF123456abcDEF123"),
        ("DB_PASSWORD={}\n", "correcthorse"),
        ("DB_PASS={}\r\n", "abc123;def456"),
        ('export SECRET_KEY_BASE="{}"', "two words 99"),
        ('{{"api_key": "{}"}}', "9f8e7d6c5b4a"),
        ('{{\\"client_secret\\": \\"{}\\"}}', "9f8e7d6c5b4a"),
        ("password: {}", "hunter2024"),
        ("AWS_SECRET_ACCESS_KEY={}", "/JalrXUtnFEMI7K7MDENGbPxRfiCY"),
        ("DB_PASSWORD={} # old", "Tr0ub(4dor&3xyz"),
        ("  POSTGRES_PASSWORD: {}", "supersecretpassword"),
        ('api_key: str = "{}"', "Dummy1234xabcdef"),
        ("'password' => '{}',", "Dummy1234x"),
        ('password := "{}"', "correct horse battery 9"),
        ("SECRET_KEY = '{}'", "%x9(k=2)z$!a"),
        ("<password>{}</password>", "Dummy1234x"),
        ("Server=db;Pwd={};", "Dummy1234x"),
        ("accessToken: {}", "xKfPqzRwLmNb"),
        ("postgres://u:{}@host/db", "p@ss9word"),
    ],
)
def test_a_secret_is_removed_and_its_surroundings_stay(shape, secret):
    redact = Redactor()
    assert redact(shape.format(secret)) == shape.format(MARKER) == redact(shape.format(MARKER))


def test_a_private_key_is_removed_without_moving_later_lines():
    redacted = Redactor()(f"{PEM}\nnext")
    assert KEY_BODY not in redacted and redacted.split("\n")[4] == "next"


@pytest.mark.parametrize(
    "shown",
    [
        "\n".join(f"cfg/a.pem:{n}:{line}" for n, line in enumerate(PEM.split("\n"))),
        PEM.partition("\n")[2],
        PEM.rpartition("\n")[0],
        json.dumps({"pem": PEM}),
    ],
    ids=["grep", "tail", "head", "json"],
)
def test_part_of_a_private_key_is_removed_too(shown):
    assert KEY_BODY[5:] not in Redactor()(shown)


def test_a_password_that_is_a_plain_word_stays_a_word_elsewhere(monkeypatch):
    monkeypatch.setenv("PGPASSWORD", "postgres")
    assert Redactor()("postgresql PGPASSWORD=postgres") == f"postgresql PGPASSWORD={MARKER}"


def test_one_secret_does_not_uncover_another():
    assert "Dummy2024" not in Redactor(["password"])("password = Dummy2024real")


@pytest.mark.parametrize(
    "text",
    [
        "commit 9fceb02d0ae598e95dc970b74767f19372d61af8",
        "sha256:" + "ab12" * 16,
        "id 123e4567-e89b-12d3-a456-426614174000",
        "IBAN DE89370400440532013000, reference RF18539007547034",
        "risk-assessment-framework-for-2027-budgets",
        "password = get_password(user)",
        "token = self.next_token",
        "connect(api_key=settings.api_key)",
        "api_key: str | None = None",
        '"jsonwebtoken": "^8.5.1", "csrf-token": "~1.2.3"',
        "sk-hynix-q3-2024-earnings.txt",
        "token = Token::Ident; password = form.password1; token = self.oauth2_token",
        "render_pass: wgpu::RenderPass, password: string|null",
        '"password": "Enter your password", "secret": "Secret"',
        "The secret: well-rested people.",
        "A key starts with -----BEGIN PRIVATE KEY----- and then\nhas many lines of text in it.",
        "PWD=/home/ann/work",
        'API_KEY="${API_KEY}"',
        "max_token=1000000, next_page_token: CAESBk1vcmU1",
        'api_key = os.environ["OPENAI_API_KEY"]',
    ],
)
def test_hashes_ids_bank_references_and_code_are_not_secrets(text):
    assert Redactor()(text) == text


async def test_a_secret_reaches_neither_model_judge_listener_nor_ledger(
    rig, home, workspace, monkeypatch
):
    monkeypatch.setenv("OPENAI_API_KEY", secret := "plain-looking-value")
    put(workspace, {"notes.txt": f"a {secret} b\n", "AGENTS.md": f"Use {secret}."})
    agent = rig(
        call("read_file", path="notes.txt"),
        call("run_shell", command="env; cat notes.txt"),
        call("edit_file", path="notes.txt", old="a ", new="c "),
        f"It is {secret} indeed",
    )
    heard = []
    agent.engine.listen(heard.append)
    run = await agent.run(f"Find {secret}", piped=secret)
    while run.status == "waiting":
        run = await agent.work(agent.engine.answer(run.id, "once", secret))
    assert f"+c {MARKER} b" in run.changes[0].diff
    agent.reviews.approve(run.id)
    assert (workspace / "notes.txt").read_text() == f"c {secret} b\n"
    assert secret not in str([agent.model.requests, agent.decisions.requests, heard])
    assert secret.encode() not in b"".join(p.read_bytes() for p in home.data_dir.glob("ledger.db*"))
    assert secret.encode() in everything_in(home.store(run.id))


async def test_reasoning_is_redacted_but_its_signature_is_not(rig):
    signature = f"{'A' * 200}-sk-{'a1B2' * 8}"
    agent = rig(Reply("ok", reasoning={"parts": [f"I saw sk-{'z9Y8' * 8}", signature]}))
    [replied] = agent.events(await agent.run(), events.ModelReplied)
    assert replied.reasoning == {"parts": [f"I saw {MARKER}", signature]}


def test_live_text_never_shows_part_of_a_secret(monkeypatch):
    monkeypatch.setattr(live_text, "SECONDS_BETWEEN_REPORTS", 0)
    reports = []
    live = live_text.LiveText("run", Redactor(), reports.append)
    for character in f"The key sk-{'a1B2' * 8} and\n{PEM}\nare hidden now ":
        live.add(character)
    assert "a1B2" not in str(reports) and "MIIE" not in str(reports)
    assert reports[-1] == events.Progress("run", "writing", (), "are hidden now ")
