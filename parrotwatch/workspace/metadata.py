"""What is known about an output besides its content: from a manifest.csv, a sidecar JSON file, or a PNG's text."""

import io
import json
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import PurePosixPath

from parrotwatch.rows import Document
from parrotwatch.runtime.text import storable
from parrotwatch.storage.archives import printable
from parrotwatch.storage.manifest import is_manifest

Metadata = dict[str, str]
MAX_SIDECAR_BYTES = 2**20
_MAX_FIELDS, _MAX_CHARACTERS = 64, 4000


def as_metadata(values: Mapping[str, object]) -> Metadata:
    def text(value: object) -> str:
        written = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        return storable(written[:_MAX_CHARACTERS])

    filled = [(name, value) for name, value in values.items() if value is not None]
    return {text(name).lower(): text(value) for name, value in filled[:_MAX_FIELDS]}


def embedded(document: Document) -> Metadata:
    """The text chunks in which generators record a prompt and seed."""
    if not document.data.startswith(b"\x89PNG"):
        return {}
    from PIL import PngImagePlugin

    with suppress(OSError, SyntaxError, ValueError):  # judging it gives the reason
        info = PngImagePlugin.PngImageFile(io.BytesIO(document.data)).info
        return as_metadata({str(name): value for name, value in info.items() if isinstance(value, str)})
    return {}


def _stem(name: str) -> str:
    return str(PurePosixPath(name).with_suffix("")) if PurePosixPath(name).name else name


def _is_json(name: str) -> bool:
    return name.lower().endswith(".json")


def sidecar_names(names: Iterable[str]) -> set[str]:
    """The JSON files named after another file: `a.json` or `a.png.json` beside `a.png`."""
    names = list(names)
    candidates = [name for name in names if _is_json(name)]
    stems = {each for name in names if not _is_json(name) for each in (name, _stem(name))} if candidates else set()
    return {name for name in candidates if _stem(name) in stems}


class Companions:
    """The manifest rows and sidecars among some files, by the names that those files have among each other."""

    def __init__(self, rows: Mapping[str, Metadata]) -> None:
        self._rows, self._sidecars, self._taken = rows, dict[str, Metadata](), set[str]()

    def offer(self, document: Document, is_item: Callable[[Document], bool]) -> None:
        """Takes one of `sidecar_names`, unless it is an output itself, as a model saved beside its mesh is."""
        with suppress(ValueError, RecursionError):
            values = json.loads(document.data) if len(document.data) <= MAX_SIDECAR_BYTES else None
            if isinstance(values, dict) and not is_item(document._replace(path=printable(document.path))):
                self._sidecars[_stem(document.path)] = as_metadata(values)
                self._taken.add(document.path)

    def holds(self, name: str) -> bool:
        return name in self._taken or is_manifest(name)

    def about(self, name: str) -> Metadata:
        sidecar = self._sidecars.get(name) or self._sidecars.get(_stem(name), {})
        return sidecar | as_metadata(self._rows.get(name, {}))
