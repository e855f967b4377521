"""From a method's name, file or entry point to an instance of it."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.machinery import SourceFileLoader
from importlib.util import module_from_spec, spec_from_loader
from pathlib import Path
from zlib import crc32

from engine.base.errors import GeodeError, UsageError
from engine.base.files import typed_path
from engine.learning.baselines import RAG, Blind, Oracle
from engine.learning.lessons import Lessons
from engine.learning.method import Method

ENTRY_POINTS = "geode_tui.methods"
METHODS: dict[str, type[Method]] = {kind.name: kind for kind in (Blind, Oracle, RAG, Lessons)}


def load_method(name: str, folder: Path | None = None) -> Method:
    """A new instance. A relative `FILE.py:CLASS` is refused unless its `folder` is given.

    The current folder is usually a workspace, whose code must never run unasked.
    """
    if name in METHODS:
        return METHODS[name]()
    path, _, class_name = name.rpartition(":")
    with blamed_on(name):
        if path.endswith(".py"):
            kind = _from_file(path, folder, class_name)
        else:
            kind = _from_entry_point(name)
        if not (isinstance(kind, type) and issubclass(kind, Method)):
            raise UsageError(f"{name} is not a subclass of engine.learning.Method.")
        method = kind()
    if not isinstance(method.block_size, int) or method.block_size < 1:
        raise UsageError(f"The block_size of {name} must be a whole number above 0.")
    return method


@contextmanager
def blamed_on(name: str) -> Iterator[None]:
    """Turn whatever a user's method raises into one sentence that says where."""
    try:
        yield
    except GeodeError:
        raise
    except (Exception, SystemExit) as error:
        from traceback import extract_tb

        last = extract_tb(error.__traceback__)[-1]
        raise GeodeError(
            f"The method {name} failed with {type(error).__name__}: {error} "
            f"({Path(last.filename).name}, line {last.lineno}). Fix it, or choose another."
        ) from error


def _from_file(typed: str, folder: Path | None, class_name: str) -> object:
    if folder is None and not typed.startswith(("/", "~")):
        raise UsageError(f"Give the full path of {typed} in learning_method.")
    path = typed_path(typed, folder)
    # The loader is named because a link may lead to a file whose name does not end in `.py`.
    loader = SourceFileLoader(f"geode_method_{crc32(bytes(path)):x}", str(path))
    spec = spec_from_loader(loader.name, loader)
    if not (path.is_file() and spec):
        raise UsageError(f"There is no file {path}. Check the method's path.")
    module = sys.modules[spec.name] = module_from_spec(spec)  # dataclasses look it up there
    loader.exec_module(module)
    if not hasattr(module, class_name):
        raise UsageError(f"{path} has no class {class_name}. Write the method as FILE.py:CLASS.")
    return getattr(module, class_name)


def _from_entry_point(name: str) -> object:
    from importlib.metadata import entry_points

    installed = entry_points(group=ENTRY_POINTS)
    if name not in installed.names:
        known = ", ".join([*METHODS, *sorted(installed.names)])
        raise UsageError(f"There is no method {name}. Use FILE.py:CLASS, or one of {known}.")
    return installed[name].load()
