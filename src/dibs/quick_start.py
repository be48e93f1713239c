"""Lazy imports for a process that runs one hook or one command, so that no other module has to care about starting.

One job uses about half of dibs, so each module runs when one of its names is first used. The server loads all of
dibs, and uses this only to leave out parts of its libraries.
"""

import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

# The modules of the standard library that dibs, or ``dataclasses``, imports for a rare case.
_SELDOM_USED = {
    "ast",
    "copy",
    "glob",
    "inspect",
    "shutil",
    "subprocess",
    "tempfile",
    "tomllib",
    "urllib.parse",
}
_running = threading.RLock()  # held while a module runs


def import_lazily() -> None:
    """From now on, importing a module of dibs does not run it yet. This is not for a process that lives long."""
    sys.meta_path.insert(0, _LazyFinder(lambda name: name.startswith("dibs.") or name in _SELDOM_USED))


def import_alone(modules: Sequence[str], packages: Sequence[str]) -> None:
    """Import libraries' ``modules`` without running their ``packages`` yet, since those import all the rest.

    If that fails, as it may with another version of a library, the next import is an ordinary one.
    """
    finder, before = _LazyFinder(lambda name: name in packages), set(sys.modules)
    sys.meta_path.insert(0, finder)
    try:
        for name in modules:
            import_module(name)
    except Exception:
        for name in sys.modules.keys() - before:
            if name.partition(".")[0] in packages:
                del sys.modules[name]
    finally:
        sys.meta_path.remove(finder)


class _LazyFinder:
    def __init__(self, is_lazy: Callable[[str], bool]) -> None:
        self._is_lazy = is_lazy

    def find_spec(self, name: str, path: Sequence[str] | None, _: object = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if self._is_lazy(name) else None
        if spec:
            spec.loader = _LazyLoader(spec.loader)  # type: ignore[assignment]
        return spec


class _RunningModule(ModuleType):
    """A module that one thread is running. Another must not call its first function before its last is defined."""

    def __getattribute__(self, name: str) -> object:
        with _running:
            return ModuleType.__getattribute__(self, name)  # by now it may be a plain module again


class _LazyLoader:
    """Unlike with ``importlib.util.LazyLoader``, importing a module a second time does not run it."""

    def __init__(self, loader: Any) -> None:
        self._loader = loader

    def create_module(self, _: ModuleSpec) -> None:
        return None

    def get_resource_reader(self, name: str) -> object:
        """By this, ``importlib.resources`` finds a package's data files."""
        return self._loader.get_resource_reader(name)

    def exec_module(self, module: ModuleType) -> None:
        names, pending = vars(module), [self._loader]

        def on_first_use(name: str) -> object:
            if pending and "__path__" in names:  # a package need not run for the sake of a module in it
                with suppress(ModuleNotFoundError):
                    return import_module(f"{module.__name__}.{name}")
            with _running:  # another thread waits until the module has run, and does not run it again
                if pending:
                    module.__class__ = _RunningModule
                    try:
                        pending.pop().exec_module(module)
                    finally:
                        module.__class__ = ModuleType
            if name not in names:
                raise AttributeError(f"module {module.__name__!r} has no attribute {name!r}")
            return names[name]

        names["__getattr__"] = on_first_use
