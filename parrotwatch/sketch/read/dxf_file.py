"""The bytes of a DXF file as a drawing, forgiving what viewers forgive."""

import io
import logging
import re
from collections import Counter
from itertools import islice

from ezdxf import recover
from ezdxf.document import Drawing
from ezdxf.lldxf.const import DXFError
from ezdxf.lldxf.tagger import binary_tags_loader

from parrotwatch.errors import InputError
from parrotwatch.sketch.record import MAX_ROWS

MAX_LINES = 24_000_000
_BINARY = b"AutoCAD Binary DXF"
_TRUNCATED = "truncated, or not a DXF file: it ends with neither EOF nor a whole section"
# A group code and its value, with another code to follow. This leaves out a text with a line break in it.
_TAG = re.compile(rb"^[ \t]*+(-?\d{1,4})[ \t]*+\n([^\n]*+)$(?=\s*+(?:-?\d{1,4}[ \t]*\n|\x1a|\Z)|(?<=EOF))", re.M)
_ENTITY = re.compile(rb"\n *0 *\n(LINE|ARC|CIRCLE|ELLIPSE|VERTEX|LWPOLYLINE|SPLINE|INSERT|3DFACE|SOLID)\b")
_VERSION = b"0\nSECTION\n2\nHEADER\n9\n$ACADVER\n1\nAC1015\n0\nENDSEC\n"
logging.getLogger("ezdxf").addHandler(logging.NullHandler())


def open_drawing(data: bytes, skipped: Counter[str]) -> Drawing:
    if data.startswith(_BINARY):
        if b"EOF" not in data[-4096:]:
            raise InputError(_TRUNCATED)
        return Drawing.load(binary_tags_loader(data))
    text = _tidied(data)
    try:
        return Drawing.read(io.TextIOWrapper(io.BytesIO(text), "utf-8", "surrogateescape"))
    except DXFError, ValueError:  # slower, and it deletes whatever it finds irregular
        # It takes a file without a version for R12, which had no splines or light polylines.
        is_newer = b"$ACADVER" not in text and b"AcDb" in text
        drawing = recover.read(io.BytesIO(_VERSION + text if is_newer else text))[0]
    listed = Counter(found[1].decode() for found in _ENTITY.finditer(text))
    kept = Counter(each.dxftype() for each in drawing.entitydb.values())
    skipped.update({f"malformed {kind}": count for kind, count in (listed - kept).items()})
    return drawing


def _tidied(data: bytes) -> bytes:
    """ezdxf would take padded section names for unknown ones, and drop those sections."""
    data = data.removeprefix(b"\xef\xbb\xbf").replace(b"\r", b"" if b"\n" in data else b"\n")
    if data.count(b"\n") > MAX_LINES:
        raise InputError(f"more than {MAX_LINES:,} lines")
    if next(islice(_ENTITY.finditer(data), MAX_ROWS, None), None):
        raise InputError(f"more than {MAX_ROWS:,} entities")
    text = bytearray()
    for tag in _TAG.finditer(data):
        text += b"%b\n%b\n" % (tag[1], tag[2].strip())
        if text.endswith(b"\n0\nEOF\n"):
            return bytes(text)
    if not text.endswith(b"\n0\nENDSEC\n") or b"\n2\nENTITIES\n" not in text:
        raise InputError(_TRUNCATED)
    return bytes(text + b"0\nEOF\n")
