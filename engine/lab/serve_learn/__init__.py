"""ServeLearnBench's protocol, run on the product's own loop. See docs/reference/benchmark.md.

Names load on first use, which keeps start-up short.
"""

from typing import TYPE_CHECKING

from engine.base.lazy import load_on_use

if TYPE_CHECKING:
    from engine.lab.serve_learn.launch import run as run
    from engine.lab.serve_learn.model_config import ModelConfig as ModelConfig

_MODULES = {"run": "launch", "ModelConfig": "model_config"}
__all__ = list(_MODULES)
__getattr__ = load_on_use(__name__, _MODULES)
