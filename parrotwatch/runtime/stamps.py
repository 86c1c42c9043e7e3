"""Fingerprints of installed code, which neither DVC nor Numba's cache can see for themselves.

A stamp covers a module, and each function, class and constant of ours that it uses at any remove. Comments, docstrings
and layout are no part of it.
"""

import json
import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path

from parrotwatch.runtime import syntax
from parrotwatch.runtime.atomic import atomic
from parrotwatch.runtime.digests import digest, file_key
from parrotwatch.runtime.syntax import ALWAYS, Definition, Summary

_LIBRARY = Path(__file__).parents[1]
# These lead to everything, as does each kind's class. A stamp covers only the members that its code names.
_HUBS = ("Params", "Stage", "Layout")


@cache
def code_cache(folder: Path, chosen: str = "") -> Path | None:
    """Where to keep what is derived from the modules in `folder`, if anywhere can be written to."""
    places = [Path(chosen)] if chosen else []
    places.append(folder / "__pycache__")
    with suppress(RuntimeError):  # the user has no home
        user = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
        places.append(user / "parrotwatch" / digest(str(folder)))
    for place in places:
        with suppress(OSError):
            place.mkdir(parents=True, exist_ok=True)
            if os.access(place, os.W_OK):
                return place
    return None


@cache
def _state(path: str) -> list[int]:
    found = Path(path).stat()
    return [found.st_size, found.st_mtime_ns, found.st_ctime_ns]


def _remembered[Value](module: Path, what: str, compute: Callable[[], tuple[Value, Iterable[Path]]]) -> Value:
    """`compute` also gives the files that it read, and is called again only when one of them has changed."""
    if not (folder := code_cache(module.parent)):
        return compute()[0]
    stored = folder / f"{module.stem}.{what}.json"
    value: Value
    with suppress(OSError, ValueError):
        value, states = json.loads(stored.read_bytes())
        if str(module) in states and all(_state(path) == state for path, state in states.items()):
            return value
    value, files = compute()
    states = {path: _state(path) for path in (*map(str, files), str(module), __file__, syntax.__file__)}
    with suppress(OSError), atomic(stored) as scratch:
        scratch.write_text(json.dumps([value, states]))
    return value


@cache
def _summary(module: Path) -> Summary:
    _state(str(module))  # before reading it, so that an edit in between is seen next time
    return _remembered(module, "syntax", lambda: (syntax.summarise(module.read_bytes()), []))


@cache
def _located(folder: Path, dotted: str) -> tuple[Path, str | None] | None:
    """The module of ours that an absolute or relative name leads into, and the name there."""
    package, *parts = dotted.split(".")
    if package not in ("parrotwatch", ""):
        return None
    folder = _LIBRARY if package else folder
    for part, following in zip(parts, [*parts[1:], None], strict=False):
        if (module := folder / f"{part}.py").is_file():
            return module, following
        if not (folder / part).is_dir():
            return (folder / "__init__.py", part) if (folder / "__init__.py").is_file() else None
        folder = folder / part if part else folder.parent
    return None


@cache
def _data_files(folder: Path) -> list[Path]:
    return [each for each in folder.iterdir() if each.suffix != ".py" and each.is_file()]


_file_key = cache(file_key)


class _Reach:
    def __init__(self) -> None:
        self.digests: set[str] = set()
        self.files: set[Path] = set()  # with their folders, to which others may be added
        self._seen: set[tuple[Path, str]] = set()
        self._waiting: list[tuple[Path, str]] = []
        self._attributes: set[str] = set()
        self._hub_members: list[tuple[Path, str]] = []

    def follow(self, module: Path) -> None:
        self._use(module, None)
        while self._waiting:
            self._visit(*self._waiting.pop())
            if not self._waiting:
                for owner, member in self._hub_members:
                    if self._is_named(member):
                        self._queue(owner, member)

    def _queue(self, module: Path, name: str) -> None:
        if (module, name) not in self._seen and module != Path(__file__):
            self._seen.add((module, name))
            self._waiting.append((module, name))

    def _use(self, module: Path, dotted: str | None) -> None:
        """A name as the module's own code would spell it, or the whole module."""
        summary = _summary(module)
        name, dot, rest = (dotted or "").partition(".")
        self._queue(module, ALWAYS)
        for each in summary["definitions"] if dotted is None or name == "__file__" else [name]:
            if each in summary["definitions"] and "." not in each:
                self._queue(module, each)
        for target in summary["imports"].get(name, ()):
            self.digests.add(digest(module.name, name, target))
            if (found := _located(module.parent, target + dot + rest)) and found != (module, name):
                self._use(*found)

    def _visit(self, module: Path, name: str) -> None:
        definitions = _summary(module)["definitions"]
        for order, definition in enumerate(definitions.get(name, ())):
            self.digests.add(digest(module.parent.name, module.name, name, order, definition["digest"]))
            self._include(module, name, definition)
        if name == ALWAYS:
            self.files.update((module, module.parent), _data_files(module.parent))
            self.digests.update(_file_key(each) for each in _data_files(module.parent) if each.stem == module.stem)
            return
        members = [each for each in definitions if each.startswith(f"{name}.")]
        if name in _HUBS or (module.name == "kind.py" and name.endswith("Kind")):
            self._hub_members += [(module, each) for each in members]
        else:
            for member in members:
                self._queue(module, member)

    def _include(self, module: Path, name: str, definition: Definition) -> None:
        in_params = name.startswith("Params.")
        self._attributes.update(
            each.replace("self.", "params.") if in_params else each for each in definition["attributes"]
        )
        for each in definition["names"]:
            self._use(module, each)
        for text in definition["strings"]:
            if text.startswith("parrotwatch.") and (found := _located(module.parent, text)):
                self._use(*found)  # a module that is run by its name
        self.digests.update(
            _file_key(each) for each in _data_files(module.parent) if each.name in definition["strings"]
        )

    def _is_named(self, member: str) -> bool:
        """Sections have everyday names, such as `match` and `select`, so they count only after `params.`."""
        owner, _, name = member.partition(".")
        if owner == "Params":
            return not self._attributes.isdisjoint((f"params.{name}", "params.*"))
        return name in self._attributes or name.startswith("__")


@cache
def source_stamp(module: Path) -> str:
    def compute() -> tuple[str, set[Path]]:
        reach = _Reach()
        reach.follow(module)
        return digest(sorted(reach.digests)), reach.files

    return _remembered(module, "stamp", compute)
