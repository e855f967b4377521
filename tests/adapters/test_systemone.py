import json

import pytest

from engine.base.errors import ModelError, UsageError
from tests.adapters.support import KEY, open_transport
from tests.server import Raw

INVALID = [{"loc": ["body", "state"], "msg": "Wrong type", "input": "private notes"}]


@pytest.fixture
async def jev(server, home, monkeypatch):
    monkeypatch.setenv("TYPESAFE_BASE_URL", f"{server.url}/api/")
    monkeypatch.setenv("TYPESAFE_API_KEY", KEY)
    jev = open_transport(home, "typesafe")
    yield jev
    await jev.aclose()


def detail(kind, message=None):
    return {"detail": {"error_type": kind, "message": message}}


async def test_the_exact_text_goes_out_and_the_exact_text_comes_back(server, jev):
    body, reply = '{"state":  "é"}', '{"answers": {"q": {"noul": 0.10}} }'
    server.systemone(Raw(body=reply))
    assert await jev.post(body) == reply
    [request] = server.requests
    assert (request.path, request.body) == ("/api/v1/systemone", body.encode())
    assert request.headers["Authorization"] == f"Bearer {KEY}"


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        (Raw(400, detail("max_tokens_exceeded")), "too long"),
        (Raw(400, {"error": {"message": json.dumps(detail("max_tokens_exceeded"))}}), "too long"),
        (Raw(400, detail("api_usage_error", "Unknown model: x")), "Check jev_version"),
        (Raw(400, {"detail": "Too many options"}), "Too many options"),
        (Raw(401, detail("authentication_error")), "Check TYPESAFE_API_KEY"),
        (Raw(402, detail("billing_error")), "no credit"),
        (Raw(403, detail("authentication_error")), "Check TYPESAFE_API_KEY"),
        (Raw(403, "<html>private notes</html>"), "firewall"),
        (Raw(405, {"detail": "Method Not Allowed"}), "Check the base URL"),
        (Raw(413), "too long"),
        (Raw(415), "HTTP 415"),
        (Raw(422, {"detail": INVALID}), "body.state: Wrong type"),
        (Raw(422, {"error": {"message": json.dumps({"detail": INVALID})}}), "Wrong type"),
        (Raw(429), "limiting the rate"),
        (Raw(501, {"error": {"message": "Not a decision model"}}), "Choose a model"),
        (Raw(529, detail("system_overloaded")), "HTTP 529"),
        (Raw(200, {"error": {"message": "Upstream died", "code": 502}}), "Upstream died"),
        (Raw(chunks=['{"answers"'], drop=True), "broke"),
    ],
)
async def test_each_failure_is_named_after_one_attempt(server, jev, reply, words):
    server.systemone(then=reply)
    with pytest.raises(ModelError, match=words) as caught:
        await jev.post("{}")
    assert "TypeSafe" in str(caught.value)
    assert "private notes" not in str(caught.value)
    assert len(server.requests) == 1


async def test_a_server_without_a_key_gets_no_authorization(server, home):
    server.systemone(Raw(401))
    local = open_transport(home, "local", jev_base_url=server.url)
    with pytest.raises(ModelError, match=r"The decision model's server needs a key.*jev_api_key"):
        await local.post("{}")
    await local.aclose()
    assert "Authorization" not in server.requests[0].headers


def test_a_key_with_a_line_break_is_refused_without_being_quoted(server, home):
    with pytest.raises(UsageError, match="Copy it again") as caught:
        open_transport(home, "local", jev_base_url=server.url, jev_api_key=f"{KEY}\nx")
    assert KEY not in str(caught.value)
