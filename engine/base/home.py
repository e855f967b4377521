"""Where geode-tui keeps its settings and its data."""

import os
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from engine.base.errors import UsageError
from engine.base.files import explain, typed_path


@dataclass(frozen=True)
class Home:
    """The folders for settings and for data; they are one folder unless the platform has two."""

    config_dir: Path
    data_dir: Path

    @classmethod
    def at(cls, folder: str | Path) -> "Home":
        path = typed_path(folder)
        return cls(path, path)

    @classmethod
    def default(cls) -> "Home":
        if folder := os.environ.get("GEODE_TUI_HOME"):
            return cls.at(folder)
        return cls.platform()

    @classmethod
    def platform(cls) -> "Home":
        import platformdirs

        return cls(
            platformdirs.user_config_path("geode-tui").resolve(),
            platformdirs.user_data_path("geode-tui").resolve(),
        )

    @property
    def config(self) -> Path:
        return self.config_dir / "config.toml"

    @property
    def themes(self) -> Path:
        return self.config_dir / "themes"

    @property
    def ledger(self) -> Path:
        return self.data_dir / "ledger.db"

    @property
    def models(self) -> Path:
        return self.data_dir / "models"

    @property
    def sign_ins(self) -> Path:
        """The folder for the tokens of MCP servers."""
        return self.data_dir / "sign-ins"

    @property
    def locks(self) -> Path:
        return self.data_dir / "locks"

    def store(self, run_id: str) -> Path:
        """The folder for a run's unredacted bytes: its draft and what undo needs."""
        return self.data_dir / "drafts" / run_id

    def read_config(self) -> dict[str, Any]:
        try:
            return tomllib.loads(self.config.read_text(encoding="utf-8-sig"))
        except FileNotFoundError:
            return {}
        except UnicodeDecodeError:
            raise UsageError(f"{self.config} is not UTF-8 text. Save it as UTF-8.") from None
        except OSError as error:
            raise UsageError(f"Cannot read {self.config}: {explain(error)}") from None
        except (ValueError, RecursionError) as error:
            raise UsageError(f"Cannot read {self.config}: {error}") from None
