"""Send calls of a guarded thread to a handler, and leave all other threads alone.

Also runs on executors.
"""

import glob
import pkgutil
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import update_wrapper, wraps
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from rowsift.dryrun.state import thread

Handler = Callable[..., Any]
"""Gets the guard, the function that the job called, and then the job's arguments."""

# The standard library keeps a few of the functions under other names.
_ALIASES = {"bltn_open", "_builtin_open", "_fork_exec"}
# Imports use these directly, and must not see the overlay.
_PRIMITIVE = {"posix", "_io"}


class _Routed:
    """Like the built-in that it stands for, it does not bind to an instance, and pickles."""

    def __init__(self, name: str, original: Any, handler: Handler) -> None:
        update_wrapper(self, original)
        self._name, self.original, self._handler = name, original, handler

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        guard = thread.guard
        if guard is None or thread.is_trusted:
            return self.original(*args, **kwargs)
        thread.is_trusted = True
        try:
            return self._handler(guard, self.original, *args, **kwargs)
        finally:
            thread.is_trusted = False

    def __eq__(self, other: object) -> bool:
        return other is self or other is self.original  # For the sets `os.supports_...`.

    def __hash__(self) -> int:
        return hash(self.original)

    def __reduce__(self) -> tuple[Any, ...]:
        return pkgutil.resolve_name, (self._name,)


class Patches(ExitStack):
    """Closing it puts everything back, also in modules that were imported meanwhile."""

    def __init__(self) -> None:
        super().__init__()
        self._names: set[str] = set(_ALIASES)
        self._on_import: dict[str, Callable[[ModuleType], None]] = {}
        self._routed: dict[int, _Routed] = {}
        self.callback(self._rebind, lambda v: v.original if id(v) in self._routed else v)
        sys.meta_path.insert(0, self)
        self.callback(sys.meta_path.remove, self)

    def functions(self, handlers: Mapping[str, Handler]) -> None:
        """By `module:name`, wherever they have been imported to. The handlers are trusted."""
        routed = {}
        for name, handler in handlers.items():
            module, _, function = name.partition(":")
            if original := getattr(sys.modules[module], function, None):
                routed[id(original)] = _Routed(name, original, handler)
                self._names.add(function)
        self._routed |= {id(each): each for each in routed.values()}
        self._rebind(lambda value: routed.get(id(value), value))

    def method(self, owner: Any, name: str, handler: Handler) -> None:
        """The handler is called also where the guard itself is at work."""
        original = getattr(owner, name)

        @wraps(original)
        def routed(*args: Any, **kwargs: Any) -> Any:
            guard = thread.guard
            if guard is None:
                return original(*args, **kwargs)
            return handler(guard, original, *args, **kwargs)

        self.enter_context(replaced(owner, name, routed))

    def when_imported(self, name: str, patch: Callable[[ModuleType], None]) -> None:
        """For libraries that are optional, or slow to import."""
        if module := sys.modules.get(name):
            patch(module)
        else:
            self._on_import[name] = patch

    def find_spec(self, name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        if name not in self._on_import:
            return None
        others = (
            f for f in sys.meta_path if not isinstance(f, Patches) and hasattr(f, "find_spec")
        )
        spec: Any = next(filter(None, (f.find_spec(name, path, target) for f in others)), None)
        if spec is None or spec.loader is None:
            return None
        loader, execute = spec.loader, spec.loader.exec_module

        def execute_and_patch(module: ModuleType) -> None:
            del loader.exec_module
            execute(module)
            self._on_import.pop(name, lambda _: None)(module)

        loader.exec_module = execute_and_patch
        return spec  # type: ignore[no-any-return]

    def _rebind(self, replacement: Callable[[Any], Any]) -> None:
        for name, module in list(sys.modules.items()):
            if isinstance(module, ModuleType) and name not in _PRIMITIVE:
                names = object.__getattribute__(module, "__dict__")  # Wakes no lazy module.
                for found in self._names & names.keys():
                    names[found] = replacement(names[found])
        # Since Python 3.13, `Path.glob` has its functions as static methods of a class there.
        for owner in [each for each in vars(glob).values() if isinstance(each, type)]:
            for found in self._names & vars(owner).keys():
                if isinstance(method := vars(owner)[found], staticmethod):
                    setattr(owner, found, staticmethod(replacement(method.__func__)))


@contextmanager
def replaced(owner: Any, name: str, value: Any) -> Iterator[None]:
    is_own, original = name in vars(owner), vars(owner).get(name)
    setattr(owner, name, value)
    try:
        yield
    finally:
        if is_own:
            setattr(owner, name, original)
        else:
            delattr(owner, name)
