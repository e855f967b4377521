import asyncio
import hashlib
import threading

import pytest

from engine.adapters.downloads import ModelMissing, download, download_size, local_path
from engine.adapters.embedded import EmbeddedSystemOne
from engine.base.errors import ModelError, UsageError
from tests.server import Raw

SPEC = "maker/tiny-GGUF/q4/tiny.gguf"
URL = "/maker/tiny-GGUF/resolve/main/q4/tiny.gguf"
DATA = b"GGUF" * 3_000_000
HEADERS = {"X-Repo-Commit": "a" * 40, "ETag": f'"{hashlib.sha256(DATA).hexdigest()}"'}
WHOLE = Raw(body=DATA, headers=HEADERS)


@pytest.fixture(autouse=True)
def no_hub_account(server, monkeypatch, tmp_path):
    monkeypatch.setenv("HF_HOME", str(tmp_path / "hub"))
    for name in ("HF_TOKEN", "HF_TOKEN_PATH", "HF_HUB_OFFLINE", "HF_HUB_CACHE"):
        monkeypatch.delenv(name, raising=False)


def files(home):
    return [path for path in home.models.rglob("*") if path.is_file()]


async def test_a_file_is_measured_and_then_fetched_in_silence(server, home, capfd):
    server.on(URL, then=WHOLE)
    assert await download_size(SPEC, home) == len(DATA)
    assert [request.method for request in server.requests] == ["HEAD"]
    assert local_path(SPEC, home) is None
    progress = []
    path = await download(SPEC, home, lambda *counts: progress.append(counts))
    assert files(home) == [path] == [local_path(SPEC, home)]
    assert path.read_bytes() == DATA
    assert progress[0][0] < progress[0][1] == progress[-1][0] == len(DATA)
    assert capfd.readouterr() == ("", "")
    server.close()
    assert await download(SPEC, home, print) == path


async def test_a_cancelled_download_leaves_nothing(server, home):
    stalled = Raw(chunks=[DATA[:-1], threading.Event()], headers=HEADERS)
    server.on(URL, then=lambda request: WHOLE if request.method == "HEAD" else stalled)
    task = asyncio.create_task(download(SPEC, home, lambda done, total: task.cancel()))
    with pytest.raises(asyncio.CancelledError):
        await task
    assert list(home.models.iterdir()) == []


async def test_a_short_file_is_not_kept(server, home):
    short = Raw(body=b"GGUF", headers=HEADERS)
    server.on(URL, then=lambda request: WHOLE if request.method == "HEAD" else short)
    with pytest.raises(ModelError, match="Cannot download"):
        await download(SPEC, home, lambda done, total: None)
    assert files(home) == []


async def test_a_file_that_the_hub_lacks_is_named(server, home):
    server.on(URL, then=Raw(404, headers={"X-Error-Code": "EntryNotFound"}))
    with pytest.raises(ModelError, match=f"does not offer {SPEC}"):
        await download(SPEC, home, print)


async def test_an_unreachable_hub_is_named(server, home):
    server.close()
    with pytest.raises(ModelError, match="Check your connection"):
        await download_size(SPEC, home)


@pytest.mark.parametrize("spec", ["tiny.gguf", "maker/tiny", "a/b/../../../c", "/a/b/c", "a/b/c d"])
async def test_only_a_well_formed_name_is_asked_for(server, home, spec):
    with pytest.raises(UsageError, match="OWNER/REPO/FILE"):
        await download(spec, home, print)
    assert server.requests == []


def test_nothing_is_downloaded_unasked(server, home):
    with pytest.raises(ModelMissing) as caught:
        EmbeddedSystemOne(SPEC, home, 512)
    assert (caught.value.spec, server.requests) == (SPEC, [])


def test_a_missing_extra_is_named(home, monkeypatch):
    monkeypatch.setattr("engine.adapters.child.find_spec", lambda name: None)
    with pytest.raises(UsageError, match=r"geode-tui\[local\]"):
        EmbeddedSystemOne(SPEC, home, 512)


def test_a_typed_path_may_start_at_a_home_folder_and_keeps_a_links_name(
    home, tmp_path, monkeypatch
):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "blob").touch()
    (tmp_path / "part-1.gguf").symlink_to("blob")
    assert local_path("~/part-1.gguf", home) == tmp_path.resolve() / "part-1.gguf"
    with pytest.raises(UsageError, match="Cannot use the path"):
        local_path("~nosuchuser/model.gguf", home)
