"""Every name here leads to a server that the test starts. None is really looked up."""

import asyncio
import gzip
import json
import ssl
import subprocess

import pytest
from ddgs.ddgs import DDGS
from ddgs.exceptions import DDGSException

from engine.base.errors import ToolError
from engine.records.permissions import PermissionNeeded
from engine.tools import download
from engine.tools.download import is_public, look_up
from engine.tools.web import PRIVATE_MARK, fetch_url, web_search
from tests.tools.samples import SECRET, pdf, png

LOOPBACK = "127.0.0.1"
LOOPBACK_AGAIN = "::ffff:127.0.0.1"


class Site:
    def __init__(self):
        self.replies, self.requests, self.looked_up = {}, [], []

    async def start(self, tls=None):
        self.server = await asyncio.start_server(self.answer, LOOPBACK, 0, ssl=tls)
        self.port = self.server.sockets[0].getsockname()[1]
        self.origin = f"http{'s' if tls else ''}://site.test:{self.port}"

    def serve(self, path, body=b"text", status=200, **headers):
        headers = {"content_type": "text/plain", "connection": "close", **headers}
        head = "".join(f"{name.replace('_', '-')}: {value}\r\n" for name, value in headers.items())
        self.replies[path] = f"HTTP/1.1 {status} X\r\n{head}\r\n".encode() + body
        return self.origin + path

    async def answer(self, reader, writer):
        self.requests.append(request := (await reader.read(65536)).decode())
        if reply := self.replies.get(request.split()[1]):
            writer.write(reply)
        else:
            await reader.read()
        writer.close()


@pytest.fixture(autouse=True)
async def site(monkeypatch):
    """`site.test` counts as public, and `inner.test` as private."""

    async def scripted(host):
        site.looked_up.append(host)
        return [{"site.test": LOOPBACK, "inner.test": LOOPBACK_AGAIN, LOOPBACK: LOOPBACK}[host]]

    site = Site()
    monkeypatch.setattr(download, "look_up", scripted)
    monkeypatch.setattr(download, "is_public", lambda ip: ip == LOOPBACK or is_public(ip))
    monkeypatch.setattr(DDGS, "text", lambda *_, **__: pytest.fail("An unscripted search"))
    await site.start()
    yield site
    site.server.close()


@pytest.fixture
def fetch(context):
    """Fetch a URL that the user gave."""

    async def fetch(url, **arguments):
        context.user_texts = [url]
        return await fetch_url.run(context, {"url": url, **arguments})

    return fetch


async def test_a_page_is_read_from_the_address_that_was_judged(site, fetch, monkeypatch):
    monkeypatch.setenv("http_proxy", f"http://{LOOPBACK}:{site.port}")
    html = gzip.compress("<p>Café <a href=next>Next</a>".encode("latin-1"))
    final = site.serve(
        "/b/", html, content_type="text/html;charset=latin1", content_encoding="gzip"
    )
    result = await fetch(site.serve("/a", status=302, location="/b/#top"))
    assert result.text == f"Read {final}\nCafé [Next]({final}next)"
    assert (result.source, result.failed) == ("page", False)
    assert site.requests[1].startswith(f"GET /b/ HTTP/1.1\r\nHost: site.test:{site.port}\r\n")


@pytest.mark.parametrize(
    ("body", "kind", "text"),
    [
        (b'{"a": ["<b>"]}', "application/json", '{"a": ["<b>"]}'),
        (b"plain", "text/plain; charset=unheard-of", "plain"),
        (b"5 \x80", "text/plain; charset=ISO-8859-1", "5 €"),
        ("wide".encode("utf-16"), "text/plain; charset=utf-16", "wide"),
        (pdf("Total 42"), "application/octet-stream", "[Page 1 of 1]\nTotal 42"),
    ],
    ids=["json", "unknown charset", "latin-1", "utf-16", "pdf"],
)
async def test_text_json_and_pdf_are_read(site, fetch, body, kind, text):
    url = site.serve("/", body, content_type=kind)
    assert (await fetch(url)).text == f"Read {url}\n{text}"


async def test_a_documents_later_pages_come_from_the_same_download(site, fetch):
    url = site.serve("/", pdf("one", "two"), content_type="application/pdf")
    await fetch(url)
    assert (await fetch(url, pages="2")).text == f"Read {url}\n[Page 2 of 2]\ntwo"
    assert len(site.requests) == 1


async def test_a_site_is_given_the_users_contact(site, fetch, context):
    context.settings = context.settings.changed(web_contact="ada@example.com")
    await fetch(site.serve("/"))
    assert "(compatible; geode-tui; ada@example.com)\r\n" in site.requests[0]


async def test_a_certificate_is_checked_against_the_name(site, fetch, tmp_path, monkeypatch):
    pem = tmp_path / "site.pem"
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=site.test -addext"
    subprocess.run(
        [*request.split(), "subjectAltName=DNS:site.test", "-keyout", f"{pem}.key", "-out", pem],
        check=True,
        capture_output=True,
    )
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    tls.load_cert_chain(pem, f"{pem}.key")
    site.server.close()
    await site.start(tls)
    url = site.serve("/")
    assert "CERTIFICATE_VERIFY_FAILED" in (await fetch(url)).text
    monkeypatch.setenv("SSL_CERT_FILE", str(pem))
    assert not (await fetch(url.removeprefix("https://"))).failed
    assert "mismatch" in (await fetch(url.replace("site.test", LOOPBACK))).text


async def test_later_pages_come_from_the_same_redacted_copy(site, context, call, asked):
    context.page_characters = 500
    url = site.serve("/", f"{SECRET} row\n".encode() * 100)
    first, last = await call(fetch_url, url=url), await call(fetch_url, url=url, line=99)
    assert len(first) <= 500 and "Go on with line=" in first and "Zq7" not in first + last
    assert last.startswith(f"Read {url}\n") and last.endswith("[Lines 99-100 of 100.]")
    assert len(site.requests) == len(asked) == 1


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ({"status": 403}, "HTTP 403 Forbidden"),
        ({"body": b""}, "empty"),
        ({"body": png(), "content_type": "image/png"}, "image/png"),
        ({"body": b"<script>x</script>", "content_type": "text/html"}, "JavaScript"),
        ({"content_length": 100}, "connection failed"),
        ({"content_length": 10**12}, "larger than 10 kB"),
        ({"body": b"x" * 10_001}, "larger than 10 kB"),
        ({"body": gzip.compress(b"x" * 10**6), "content_encoding": "gzip"}, "larger than 10 kB"),
        ({"body": gzip.compress(b"x" * 999)[:-9], "content_encoding": "gzip"}, "damaged"),
        ({"status": 302, "location": "/"}, "redirects more than 2"),
        ({"status": 302, "location": "ftp://site.test/a"}, "Only http and https"),
        ({"status": 302, "location": "http://site.test:port/"}, "port"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
async def test_a_failure_says_that_the_page_was_not_read(site, fetch, monkeypatch, reply, cause):
    monkeypatch.setattr(download, "LARGEST_BODY", 10_000)
    monkeypatch.setattr(download, "MOST_REDIRECTS", 2)
    result = await fetch(site.serve("/", **reply))
    assert result.failed and result.source != "page"
    assert "NOT read" in result.text and cause in result.text


async def test_a_server_that_never_answers_is_given_up_on(site, fetch, monkeypatch):
    monkeypatch.setattr(download, "SECONDS", 0.2)
    assert "took too long" in (await fetch(f"{site.origin}/silent")).text


@pytest.mark.parametrize(
    "url", ["", "file:///a", "data:text/plain,a", "http://", "http://a.test:99999", "http://xn--/"]
)
async def test_a_bad_url_fails_with_no_question_and_no_look_up(site, context, url):
    assert (await fetch_url.run(context, {"url": url})).failed
    assert not site.looked_up


async def test_an_invented_url_is_not_even_looked_up_without_permission(site, call):
    url = site.serve("/?data=1")
    with pytest.raises(PermissionNeeded) as needed:
        await call(fetch_url, url=url)
    permission = needed.value.permission
    assert (permission.kind, permission.subject) == ("fetch", site.origin)
    assert url in permission.question and not site.looked_up


@pytest.mark.parametrize("redirected", [False, True])
async def test_a_private_address_gets_no_request_without_permission(site, fetch, redirected):
    inner = site.serve("/inner").replace("site.test", "inner.test")
    with pytest.raises(PermissionNeeded, match="private address") as needed:
        await fetch(site.serve("/", status=307, location=inner) if redirected else inner)
    assert needed.value.permission.subject == f"http://inner.test:{site.port}"
    assert not any("/inner" in request for request in site.requests)


async def test_one_question_covers_both_reasons_and_the_sites_redirects(
    site, call, asked, monkeypatch
):
    monkeypatch.setattr(download, "look_up", look_up)  # the real ones, on a literal address
    monkeypatch.setattr(download, "is_public", is_public)
    site.serve("/b", b"inside")
    url = site.serve("/a", status=302, location="/b").replace("site.test", LOOPBACK)
    assert (await call(fetch_url, url=url)).endswith(f"/b{PRIVATE_MARK}\ninside")
    (permission,) = asked
    assert "Neither you" in permission.question and "is a private address" in permission.question


async def test_a_loopback_url_that_the_user_typed_needs_no_question(
    site, context, call, asked, monkeypatch
):
    monkeypatch.setattr(download, "is_public", is_public)
    site.serve("/b", b"inside")
    url = site.serve("/a", status=302, location="/b").replace("site.test", LOOPBACK)
    context.user_messages = context.user_texts = [f"Check {url.removeprefix('http://')}."]
    assert (await call(fetch_url, url=url)).endswith("inside") and asked == []
    await call(fetch_url, url=url.replace("/a", "/b"))
    context.user_messages = []  # only the task rules name it now
    await call(fetch_url, url=url)
    assert len(asked) == 2


async def test_a_refusal_passes_through(site, context, call):
    def refuse(permission):
        raise ToolError("The user said no.")

    context.require = refuse
    with pytest.raises(ToolError, match="said no"):
        await call(fetch_url, url=site.serve("/"))


async def test_a_keyless_search_only_lists_pages_and_sends_no_secret(context, monkeypatch):
    def text(self, query, max_results):
        return [{"title": query, "href": "https://a.test/", "body": "Boils\nfast"}]

    monkeypatch.setattr(DDGS, "text", text)
    result = await web_search.run(context, {"query": "kettles"})
    assert result.source == "listing" and "only listed, NOT read" in result.text
    assert result.text.endswith("1. kettles\nhttps://a.test/\nBoils fast")
    queries = []
    monkeypatch.setattr(DDGS, "text", lambda self, query, **_: queries.append(query) or [])
    await web_search.run(context, {"query": f"whose is {SECRET}"})
    assert queries == ["whose is [REDACTED:secret]"]


@pytest.mark.parametrize("message", ["No results found.", "Connection refused"])
async def test_a_keyless_outage_is_a_failure(context, monkeypatch, message):
    def text(*_, **__):
        raise DDGSException(message)

    monkeypatch.setattr(DDGS, "text", text)
    result = await web_search.run(context, {"query": "kettles"})
    assert result.failed and "FAILED" in result.text and "No results found" not in result.text


@pytest.mark.parametrize(
    ("status", "body", "failed", "text"),
    [
        (200, {"results": [{"title": "K", "url": "u", "content": "c"}]}, False, "1. K\nu\nc"),
        (200, {"results": []}, False, "found no pages"),
        (200, {"error": "down"}, True, "not a list of results"),
        (401, {}, True, "Check TAVILY_API_KEY"),
        (503, {}, True, "HTTP 503"),
    ],
)
async def test_tavily_is_used_when_it_has_a_key(
    site, context, monkeypatch, status, body, failed, text
):
    monkeypatch.setenv("TAVILY_API_KEY", "a-test-key")
    monkeypatch.setenv("TAVILY_BASE_URL", f"http://{LOOPBACK}:{site.port}")
    monkeypatch.setenv("no_proxy", "*")
    site.serve("/search", json.dumps(body).encode(), status)
    result = await web_search.run(context, {"query": "kettles"})
    assert result.failed is failed and text in result.text
    assert "Authorization: Bearer a-test-key" in site.requests[0]
