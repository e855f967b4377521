"""The files that have the system keep a worker running."""

import plistlib
import sys
from collections.abc import Mapping

# -P keeps the starting folder off the import path, where an `engine` of the user's could be.
COMMAND = (sys.executable, "-P", "-m", "geode_tui", "worker")


def systemd_unit(environment: Mapping[str, str]) -> str:
    def quoted(text: str) -> str:
        for plain, escaped in (("\\", "\\\\"), ('"', '\\"'), ("%", "%%"), ("\n", "\\n")):
            text = text.replace(plain, escaped)
        return f'"{text}"'

    variables = "".join(f"Environment={quoted(f'{k}={v}')}\n" for k, v in environment.items())
    return (
        "[Unit]\nDescription=geode-tui worker\n\n"
        f"[Service]\nExecStart={' '.join(map(quoted, COMMAND))}\n{variables}"
        "Restart=always\nRestartSec=30\n\n"
        "[Install]\nWantedBy=default.target\n"
    )


def launchd_file(environment: Mapping[str, str]) -> str:
    return plistlib.dumps(
        {
            "Label": "geode-tui.worker",
            "ProgramArguments": COMMAND,
            "EnvironmentVariables": dict(environment),
            "KeepAlive": True,
            "ThrottleInterval": 30,
        }
    ).decode()
