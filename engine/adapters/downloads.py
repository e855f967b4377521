"""Model files: where they are, and fetching them from Hugging Face when a person asks."""

import os
import re
import shutil
from collections.abc import Callable
from pathlib import Path

from engine.adapters.child import ChildProcess, require_extra
from engine.adapters.wire import Json
from engine.base.errors import ModelError, UsageError
from engine.base.files import make_private_folder, typed_path
from engine.base.home import Home
from engine.base.text import shorten

_HUB_FILE = re.compile(r"(\w[\w.-]*/\w[\w.-]*)/((?:\w[\w.+-]*/)*\w[\w.+-]*)", re.ASCII)


class ModelMissing(UsageError):
    """A Hugging Face file has not been downloaded."""

    def __init__(self, spec: str) -> None:
        super().__init__(f"The model is not downloaded. Get it with `geode-tui download {spec}`.")
        self.spec = spec


def local_path(spec: str, home: Home) -> Path | None:
    """The file that a GGUF path or a `REPO/FILE` names, if it is on this machine."""
    places = [home.models / spec] if _HUB_FILE.fullmatch(spec) else []
    # The file's own name is kept even if it is a link: llama.cpp finds a split model's parts by it.
    typed = Path(spec)
    places.append(typed_path(typed.parent) / typed.name)
    return next((path.absolute() for path in places if os.path.isfile(path)), None)


def require_file(spec: str, home: Home) -> Path:
    if path := local_path(spec, home):
        return path
    if _HUB_FILE.fullmatch(spec):
        raise ModelMissing(spec)
    raise UsageError(f"There is no file {spec}. Give a GGUF file's path, or OWNER/REPO/FILE.")


def downloaded(home: Home) -> list[str]:
    specs = (path.relative_to(home.models).as_posix() for path in home.models.rglob("*.gguf"))
    return sorted(filter(_HUB_FILE.fullmatch, specs))


async def download_size(spec: str, home: Home) -> int:
    """The file's size in bytes. The hub is asked only about a file that is not here."""
    if path := local_path(spec, home):
        return path.stat().st_size
    child = await _start("measure", spec)
    try:
        return int((await _report(child, spec))["size"])
    finally:
        await child.stop()


async def download(spec: str, home: Home, on_progress: Callable[[int, int], None]) -> Path:
    """Fetch a file whole or not at all. `on_progress` gets the bytes so far and in all."""
    if path := local_path(spec, home):
        return path
    scratch = home.models / f".{os.urandom(6).hex()}.partial"
    target = home.models / spec
    try:
        make_private_folder(home.models)
        child = await _start("download", spec, scratch=str(scratch))
        try:
            while "path" not in (report := await _report(child, spec)):
                on_progress(report["done"], report["total"])
            make_private_folder(target.parent)
            size = Path(report["path"]).replace(target).stat().st_size
        finally:
            await child.stop()
    except OSError as error:
        raise ModelError(f"Cannot write to {home.models}: {error.strerror}.") from None
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
    on_progress(size, size)  # a file copied from the Hugging Face cache reports no progress
    return target


async def _start(kind: str, spec: str, **details: str) -> ChildProcess:
    require_extra()
    if not (parts := _HUB_FILE.fullmatch(spec)):
        raise UsageError(f"{spec} is not a file on Hugging Face. Write it as OWNER/REPO/FILE.")
    return await ChildProcess.start(
        {"kind": kind, "repo": parts[1], "file": parts[2], **details},
        HF_HUB_DISABLE_TELEMETRY="1",
        HF_HUB_DISABLE_XET="1",  # it would keep a cache and logs outside the home
        **{name: value for name, value in os.environ.items() if name.startswith("HF_TOKEN")},
    )


async def _report(child: ChildProcess, spec: str) -> Json:
    report = await child.report()
    if "error" not in report:
        return report
    if report.get("status") in (401, 403, 404):
        raise ModelError(
            f"Hugging Face does not offer {spec} (HTTP {report['status']}). "
            "Check the name, or set HF_TOKEN if the model needs one."
        )
    cause = shorten(report["error"], 200).rstrip(".")
    raise ModelError(f"Cannot download {spec} ({cause}). Check your connection and disk space.")
