"""Which reader a file goes to. Whatever goes wrong in one costs a row."""

import codecs
import io
import lzma
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import PurePosixPath
from typing import IO, Any, NamedTuple, cast

import orjson

from parrotwatch.errors import InputError
from parrotwatch.extrusions import formats as extruded
from parrotwatch.extrusions.formats import Design, member_name
from parrotwatch.extrusions.record import Extrusion
from parrotwatch.extrusions.suffixes import model_of
from parrotwatch.judging.items import Item, Unreadable
from parrotwatch.rows import Document
from parrotwatch.runtime.text import cause_of
from parrotwatch.solid.mesh import Mesh
from parrotwatch.solid.read.build import build
from parrotwatch.solid.read.meshes import read_mesh
from parrotwatch.solid.read.step import read_step
from parrotwatch.solid.read.suffixes import (
    MAX_BYTES,
    MESH_SUFFIXES,
    STEP_SUFFIXES,
    SUFFIXES,
    holds_lines,
    require_size,
    suffix_of,
)
from parrotwatch.storage.lines import Line, filled_lines

_MAX_EXPANSION = 200
_MODEL_WORDS = re.compile(rb'"parts"|"extent_one"|<curve_end>')
_NOT_A_MODEL = "not a 3D model: expected DeepCAD's, Fusion 360's or Text2CAD's JSON, command vectors or token strings"


class Solid(NamedTuple):
    mesh: Mesh
    extrusions: list[Extrusion]  # how it was made, where the file says. Only the study's edits use it.


Found = Item[Solid] | Unreadable


def read_documents(documents: Iterable[Document]) -> Iterator[Found]:
    """In order, but that a folder's SkexGen models come after its other files."""
    for _, folder in groupby(documents, lambda document: document.path.rpartition("/")[0]):
        models = defaultdict(list)
        for document in folder:
            if model := model_of(*document):
                models[model].append(document)
            else:
                yield from _guarded(document.path, _read(document))
        for model, files in models.items():
            yield from _guarded(model, _skexgen(model, files))


def _guarded(path: str, reading: Iterator[Found]) -> Iterator[Found]:
    try:
        first = next(reading, None)
        yield first or Unreadable(path, "the file is empty", foreign=True)
        yield from reading
    except ImportError, MemoryError:
        raise
    except Exception as error:  # parsers of foreign files fail in ways that no list foresees
        yield Unreadable(path, cause_of(error))


def _read(document: Document) -> Iterator[Found]:
    path, data = document
    suffix = suffix_of(path)
    if suffix == ".py":
        yield Unreadable(path, "CadQuery source is never run: run it yourself, and export STEP")
    elif holds_lines(path):
        for line in lines_of(path, io.BytesIO(data)):
            yield read_line(document, line.text, f"{path}:{line.number}", line.number)
    elif suffix not in SUFFIXES:
        yield Unreadable(path, f"not a 3D format: expected {', '.join(SUFFIXES)}", foreign=True)
    elif data:
        require_size(len(data), path)
        yield from _whole(document, suffix)


def _whole(document: Document, suffix: str) -> Iterator[Found]:
    path, data = document
    if suffix in STEP_SUFFIXES:
        yield Item(path, document, Solid(read_step(data), []))
    elif suffix in MESH_SUFFIXES:
        yield Item(path, document, Solid(read_mesh(data, suffix), []))
    elif suffix == ".json":
        yield from _json(document)
    elif designs := extruded.from_file(document):
        yield from (_built(design, document) for design in designs)
    else:
        yield Unreadable(path, _NOT_A_MODEL, foreign=True)


def _json(document: Document) -> Iterator[Found]:
    try:
        values = orjson.loads(document.data.removeprefix(codecs.BOM_UTF8))
    except orjson.JSONDecodeError as error:
        yield _invalid_json(document.path, document.data, error)
        return
    members = values if isinstance(values, list) and any(map(extruded.holds, values)) else [values]
    for number, each in enumerate(members):
        yield _from_json(each, member_name(document.path, number, len(members)), document)


def _invalid_json(path: str, text: bytes, error: Exception, line: int | None = None) -> Unreadable:
    """It counts as an invalid model, and not only as an invalid sketch, if it has a model's words."""
    return Unreadable(path, f"not valid JSON in UTF-8: {error}", line=line, foreign=not _MODEL_WORDS.search(text))


def lines_of(path: str, stream: IO[bytes]) -> Iterator[Line]:
    """Of a JSON Lines file, which may be compressed."""
    if suffix_of(path) != ".xz":
        yield from filled_lines(stream, MAX_BYTES)
        return
    limit = max(_MAX_EXPANSION * stream.seek(0, io.SEEK_END), MAX_BYTES)
    stream.seek(0)
    try:
        with lzma.open(stream) as unpacked:
            if unpacked.seek(limit + 1) > limit:
                raise InputError(f"it unpacks to more than {_MAX_EXPANSION} times its size")
            unpacked.seek(0)
            yield from filled_lines(cast(IO[bytes], unpacked), MAX_BYTES)
    except (lzma.LZMAError, EOFError) as error:
        raise InputError(f"damaged or truncated: {error}") from error


def read_line(document: Document, text: bytes, name: str, number: int | None = None) -> Found:
    if not text:
        return Unreadable(document.path, f"longer than the limit of {MAX_BYTES >> 20} MiB", line=number)
    try:
        values = orjson.loads(text.removeprefix(codecs.BOM_UTF8))
    except orjson.JSONDecodeError as error:
        return _invalid_json(document.path, text, error, number)
    return _from_json(values, name, document, number)


def _from_json(values: Any, name: str, document: Document, line: int | None = None) -> Found:
    if not extruded.holds(values):
        return Unreadable(document.path, _NOT_A_MODEL, line=line, foreign=True)
    return _built(extruded.from_json(values, name), document, line)


def _skexgen(model: str, files: list[Document]) -> Iterator[Found]:
    # An archive may list them in any order, and 10 comes after 9.
    files = sorted(files, key=lambda file: (len(file.path), file.path))
    data = b"\n".join(file.data for file in files)
    require_size(len(data))
    extrusions: list[Extrusion] = []
    for file in files:
        (design,) = extruded.from_file(file) or []
        if design.fault:
            raise InputError(f"{PurePosixPath(file.path).name}: {design.fault}")
        extrusions += design.extrusions
    yield _built(extruded.parsed(model, lambda: extrusions), Document(model, data))


def _built(design: Design, document: Document, line: int | None = None) -> Found:
    try:
        if design.fault:
            raise InputError(design.fault)
        mesh = build(design.extrusions)
    except InputError as error:
        return Unreadable(document.path, str(error), design.id, line, foreign=design.fault == extruded.ONLY_SKETCHES)
    return Item(design.id, document, Solid(mesh, design.extrusions), mesh.content, design.group, line)
