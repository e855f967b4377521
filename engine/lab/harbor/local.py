"""A Harbor environment that needs no Docker, for tasks and agents that you trust.

It gives no isolation to rely on: commands share this machine's kernel, network and programs.
Bubblewrap is there so that `/app`, `/tests` and `/logs`, which tasks name, are scratch folders.
"""

import asyncio
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path
from subprocess import DEVNULL, PIPE
from typing import Any

from harbor.environments.base import BaseEnvironment, ExecResult

from engine.base.errors import Refused, UsageError
from engine.base.text import decode

BORROWED = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc")
FOLDERS = ("/tmp", "/root", "/logs/agent", "/logs/verifier", "/logs/artifacts")
VARIABLES = {"PATH": "/usr/local/bin:/usr/bin:/bin", "HOME": "/root", "LANG": "C.UTF-8"}
IMAGE_FILES = ("Dockerfile", "docker-compose.yaml")


class LocalEnvironment(BaseEnvironment):  # type: ignore[misc]
    """A Harbor environment in a scratch folder on this machine.

    The task's `environment` folder is copied to its working directory.
    """

    def __init__(self, *arguments: Any, **options: Any) -> None:
        self._scratch: tempfile.TemporaryDirectory[str] | None = None
        super().__init__(*arguments, **options)

    @staticmethod
    def type() -> str:
        return "geode-local"

    def _validate_definition(self) -> None:
        has_recipe = any((self.environment_dir / name).exists() for name in IMAGE_FILES)
        if has_recipe or self.task_env_config.docker_image:
            raise UsageError("This task needs a container image. Run it with --env docker.")
        if shutil.which("bwrap") is None:
            raise UsageError("The local environment needs Linux and bubblewrap. Install it.")

    async def start(self, force_build: bool) -> None:
        self._scratch = tempfile.TemporaryDirectory(prefix="geode-tui-harbor-")
        for folder in (*FOLDERS, self._workdir):
            self._on_host(folder).mkdir(parents=True, exist_ok=True)
        await self.upload_dir(self.environment_dir, self._workdir)
        if (tried := await self.exec("true")).return_code != 0:
            raise Refused(f"Bubblewrap cannot start: {tried.stderr}")

    async def stop(self, delete: bool) -> None:
        if scratch := self._scratch:
            self._scratch = None
            scratch.cleanup()

    async def exec(
        self,
        command: str,
        cwd: str | None = None,
        env: dict[str, str] | None = None,
        timeout_sec: int | None = None,
        user: str | int | None = None,
    ) -> ExecResult:
        """Whatever `user` is asked for, it is you. Nothing outlives the command."""
        variables = VARIABLES | (self._merge_env(env) or {})
        process = await asyncio.create_subprocess_exec(
            *("bwrap", "--unshare-all", "--share-net", "--die-with-parent", "--new-session"),
            *("--cap-drop", "ALL", "--bind", self._on_host("/"), "/"),
            *(word for folder in BORROWED for word in ("--ro-bind-try", folder, folder)),
            *("--dev", "/dev", "--proc", "/proc", "--chdir", cwd or self._workdir, "--clearenv"),
            *(word for pair in variables.items() for word in ("--setenv", *pair)),
            *("bash", "-c", command),
            stdin=DEVNULL,
            stdout=PIPE,
            stderr=PIPE,
        )
        try:
            out, errors = await asyncio.wait_for(process.communicate(), timeout_sec)
        except TimeoutError:
            return ExecResult(stderr=f"Timed out after {timeout_sec} s.", return_code=124)
        finally:
            with suppress(ProcessLookupError):
                process.kill()
            await process.wait()
        return ExecResult(
            stdout=decode(out), stderr=decode(errors), return_code=await process.wait()
        )

    async def upload_file(self, source_path: Path | str, target_path: str) -> None:
        (target := self._on_host(target_path)).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(source_path, target)

    async def upload_dir(self, source_dir: Path | str, target_dir: str) -> None:
        self._on_host(target_dir).mkdir(parents=True, exist_ok=True)
        for path in sorted(Path(source_dir).rglob("*")):
            target = f"{target_dir}/{path.relative_to(source_dir)}"
            if path.is_dir():
                self._on_host(target).mkdir(exist_ok=True)
            else:
                await self.upload_file(path, target)

    async def download_file(self, source_path: str, target_path: Path | str) -> None:
        Path(target_path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(self._on_host(source_path), target_path)

    async def download_dir(self, source_dir: str, target_dir: Path | str) -> None:
        def links(folder: str, names: list[str]) -> list[str]:
            return [name for name in names if Path(folder, name).is_symlink()]

        shutil.copytree(self._on_host(source_dir), target_dir, ignore=links, dirs_exist_ok=True)

    @property
    def _workdir(self) -> str:
        return str(self.task_env_config.workdir or "/app")

    def _on_host(self, path: str) -> Path:
        """A link that a command has left must not lead a copy to this machine's own files."""
        if self._scratch is None:
            raise Refused("The environment is not running.")
        root = Path(self._scratch.name).resolve()
        place = (root / Path(self._workdir, path).relative_to("/")).resolve()
        if not place.is_relative_to(root):
            raise Refused(f"{path} leads out of the environment.")
        return place
