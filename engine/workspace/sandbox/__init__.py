"""The system's sandbox: finding it, and running a process tree inside it."""

from engine.workspace.sandbox.detection import Sandbox, probe

__all__ = ["Sandbox", "probe"]
