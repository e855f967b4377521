"""Settings that follow `config.toml` while a program stays open."""

import threading
from collections.abc import Mapping
from typing import Any, Literal

from engine.base.errors import GeodeError, UsageError
from engine.base.home import Home
from engine.config.settings import Settings, save_settings, settings_in_environment

Origin = Literal["chosen", "flag", "variable", "file", "default"]

_BELONG_TO_A_SERVER = ("api_key", "jev_api_key", "headers")


class LiveSettings:
    """The settings in effect: flags over the environment over the file as it is now.

    While the file is broken, `current` keeps its last good value and `for_a_run` raises, since
    the broken line may be the one that was meant to make review stricter.

    Args:
        flags: Settings that beat the file and the environment.
        fixed: Settings to use in place of all three. The file is then not followed.
    """

    def __init__(
        self, home: Home, flags: Mapping[str, Any] | None = None, fixed: Settings | None = None
    ) -> None:
        self._home = home
        self._flags = dict(flags or {})
        self._chosen: dict[str, Any] = {}
        """Changes that the file alone cannot bring about. They last until the program ends."""
        self._follows_file = fixed is None
        self._lock = threading.RLock()
        self._in_file = {} if fixed else home.read_config()
        self.current = fixed or Settings.layered(home, self._in_file, self._flags)
        self.problem = ""
        """What is wrong with the file, if anything."""

    @property
    def overrides(self) -> dict[str, Any]:
        """The values that another process would not find in the file or the environment."""
        return self._flags | self._chosen

    def fix(self, settings: Settings) -> None:
        """Use these from now on, whatever the file says."""
        self.current, self.problem, self._follows_file = settings, "", False

    def refresh(self) -> None:
        """Read the file again. `current` is replaced only if the file has changed."""
        if not self._follows_file:
            return
        with self._lock:
            try:
                in_file = self._home.read_config()
                if in_file != self._in_file:
                    self._take(in_file)
            except UsageError as error:
                self.problem = f"No run starts until the settings are mended. {error}"
            else:
                self.problem = ""

    def for_a_run(self) -> Settings:
        self.refresh()
        if self.problem:
            raise UsageError(self.problem)
        return self.current

    def origin(self, name: str) -> Origin:
        sources: dict[Origin, Mapping[str, Any]] = {
            "chosen": self._chosen,
            "flag": self._flags,
            "variable": settings_in_environment(),
            "file": self._in_file,
        }
        return next((origin for origin, given in sources.items() if name in given), "default")

    def change(self, **values: Any) -> str:
        """Change settings at once, and in the file. None returns a setting to its default.

        Returns why the file could not be written, or an empty string.
        """
        with self._lock:
            self.refresh()
            changed = self._with(values)
            beat_the_file = self.overrides | settings_in_environment()
            typed = {name: getattr(changed, name) for name in values}
            saved = {name: None if values[name] is None else typed[name] for name in values}
            try:
                save_settings(self._home, **saved)
                obstacle = ""
            except GeodeError as error:
                obstacle = str(error)
            self.refresh()
            self._chosen |= {n: v for n, v in typed.items() if obstacle or n in beat_the_file}
            if not (self._follows_file or obstacle):
                self._in_file = self._home.read_config()
            self.current = self._with(values)
            return obstacle

    def _with(self, values: Mapping[str, Any]) -> Settings:
        fields = Settings.model_fields
        changed = self.current.changed(
            **{name: fields[name].default if v is None else v for name, v in values.items()}
        )
        for name in _BELONG_TO_A_SERVER:
            # Left in the file, it would be sent to the new server at the next start.
            if name not in values and getattr(changed, name) != getattr(self.current, name):
                raise UsageError(f"{name} is set for another server. Remove it first.")
        return changed

    def _take(self, in_file: dict[str, Any]) -> None:
        edited = {name for name in self._chosen if in_file.get(name) != self._in_file.get(name)}
        flags = {name: value for name, value in self._flags.items() if name not in edited}
        chosen = {name: value for name, value in self._chosen.items() if name not in edited}
        self.current = Settings.layered(self._home, in_file, flags | chosen)
        self._in_file, self._flags, self._chosen = in_file, flags, chosen
