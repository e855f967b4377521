import hashlib
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine import Reply
from engine.base.redaction import MARKER, Redactor
from engine.loop import live_text
from engine.records import events
from engine.scripted import call
from tests.rig import everything_in, put

KEY_BODY = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7"
MADE = "q7Zk2LmX9vTb4RwN8cYd3HsF6gJp1AeU"
HEX = "9f8e7d6c5b4a39281706f5e4d3c2b1a0"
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
        ("STRIPE_KEY={}", MADE),
        ("WEATHER_KEY = '{}'", HEX),
        ("[user]\n\tpassword = {}\n", "tunafishes"),
        ("# password: {}\n", "oldpassphrase"),
        ("APP_KEY={}", f"base64:{MADE}="),
        ("master_key: {}", HEX),
        ("API key: {}", MADE),
        ("AccountName=a;AccountKey={};Suffix=x", f"{MADE}=="),
        ("https://maps.example/api?key={}&q=1", MADE),
        ("https://blob.example/c?sv=1&sig={}", f"{MADE}%3D"),
        ('{{"auths": {{"registry": {{"auth": "{}"}}}}}}', "dXNlcjpodW50ZXIyMDI0"),
        ("client-key-data: {}", f"LS0tLS1CRUdJTiBSU0EgUFJJVkFURSBLRVkt{MADE}=="),
        ("DB_PASSWORD_PROD={}", "hunter2024"),
        ("BACKEND_TOKEN={}", MADE),
        ("DB_PW={}", "hunter2024"),
        ("auth: {{ user: 'ann', pass: '{}' }}", "hunter2024"),
        ("db:\n  password: {}\n", "correcthorse"),
        ("db:\n  password: {}\n", "Tr0ub&dor;3x"),
        ("spring.datasource.password={}\r\n", "P@ss(w0rd)!x"),
        ("- name: DB_PASSWORD\n  value: {}", "hunter2024"),
        ('<add key="ApiKey" value="{}"/>', HEX),
        ("define('DB_PASSWORD', '{}');", "hunter2024"),
        ('os.environ["SERVICE_API_KEY"] = "{}"', HEX),
        ("ENV API_KEY {}", HEX),
        ("machine example.org login ann password {}", "hunter2024"),
        ("mysql --password {} shop", "hunter2024"),
        ("curl -s -u ann:{} https://example.org", "hunter2024"),
        ("CREATE USER ann WITH PASSWORD '{}';", "hunter2024"),
        ("CREATE USER ann IDENTIFIED BY '{}';", "hunter2024"),
        ("**Password:** {}", "Hunter2024!"),
        ("url = https://{}@example.org/a.git", HEX),
        ("https://hooks.slack.com/services/T0123ABCD/B0123ABCD/{}", MADE[:24]),
        ('"Authorization": "Basic {}"', "dXNlcjpodW50ZXIyMDI0"),
        ("Authorization: Token {}", HEX),
        ("Cookie: {}\n", f"session={HEX}; theme=dark"),
        *(("({})", start + MADE * 2) for start in ("gsk_", "xai-", "whsec_", "rk_live_", "ya29.")),
    ],
)
def test_a_secret_is_removed_and_its_surroundings_stay(shape, secret):
    redact = Redactor()
    assert redact(shape.format(secret)) == shape.format(MARKER) == redact(shape.format(MARKER))


@pytest.mark.parametrize("line", ["  password: {}", "password={}", "db.password = {}"])
@pytest.mark.parametrize(
    "prefix",
    ["+", "-", "> ", "\ufeff", "3:", "     3\t", "db.yml:", "./a/db.yml:3:", "d/" * 40 + "db-3-"],
)
def test_a_setting_stays_hidden_when_a_tool_puts_something_before_it(line, prefix):
    assert Redactor()(f"a\n{prefix}{line.format('swordfish')}\n").endswith(f"{MARKER}\n")


@given(st.uuids(), st.binary())
def test_no_id_or_hash_is_taken_for_a_key(uuid, data):
    digest = hashlib.sha1(data).hexdigest()
    text = (
        f'{{"ORDER_KEY": "{uuid}", "ROW_KEY": "{digest}", "account_key": "{uuid}"}}\n'
        f"image: acme/auth:{digest}\nS3_KEY=exports/{digest}.csv\nWHERE ROW_KEY = '{digest}'"
    )
    assert Redactor()(text) == text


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


def test_a_variable_named_like_any_key_is_known_by_its_value(monkeypatch):
    monkeypatch.setenv("STRIPE_KEY", MADE)
    monkeypatch.setenv("SSH_KEY", "/home/ann/.ssh/id_ed25519")
    assert Redactor()(f"{MADE} /home/ann/.ssh/id_ed25519") == f"{MARKER} /home/ann/.ssh/id_ed25519"


PIECES = ["password", "API_KEY", "token", "=", ": ", '"', "'", " ", "\n", "\r", "İ", "\ud800", "x"]


@given(st.lists(st.sampled_from([*PIECES, "://a:", "@", "--", MADE, PEM, MARKER])).map("".join))
def test_any_text_keeps_its_lines_and_loses_its_known_secret(text):
    redacted = Redactor([MADE])(text)
    assert MADE not in redacted and redacted.count("\n") == text.count("\n")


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
        "max_token=1000000, next_page_token: CAESBk1vcmU1, nextPageToken: CAESBk1vcmU1",
        'api_key = os.environ["OPENAI_API_KEY"]',
        "PWD=/Users/Ann/Work2",
        "PWD=/mnt/c/Users/bob",
        "Price per token: $0.00002",
        '{"input_cost_per_token": 0.0000025, "ms_per_token": 1.5e-05}',
        "time_to_first_token: 0.2345\nfirst_pass = 0.93125\nsecond_pass: 2024-05-01",
        'Token: ERC-20. The secret: 10-minute walks. Boarding pass: "BA2490"',
        "  password: process.env.DB_PASSWORD",
        "+    password = entered\napp.py:12:    password = entered",
        f"CACHE_KEY={HEX} STRIPE_PUBLISHABLE_KEY={MADE} SORT_KEY=created_at",
        f'idempotency_key: {HEX}, "key": "{HEX}", salt: {HEX}',
        "names['secret_key'] = self.SECRET_KEY",
        "PASSWORD_FILE=secrets/db2.txt\nTOKEN_LIFETIME=36000000",
        "  password: string\n  password: String!\n  password: password\n  password: args.password",
        "    password = entered",
        "PASS: test_case_12\nfirst pass: 12.5ms, bypass='route66x'",
        'fields = ("password", "username2")',
        "The password rules2024 document; use --password instead, or --starting-token Z3M3LMPX",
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


def test_a_secret_learned_later_goes_from_a_long_text_seen_before():
    text, redact = "Plain words. " * 500 + "opensesame sk-" + "Dummy1" * 5, Redactor()
    assert redact(text).endswith(f"opensesame {MARKER}")
    redact.learn(["opensesame"])
    assert redact(text).endswith(f"words. {MARKER} {MARKER}")
