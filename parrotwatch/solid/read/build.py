"""Extrusions, combined into one mesh."""

import math
import operator
from collections.abc import Sequence
from itertools import groupby

import numpy as np
from manifold3d import CrossSection, JoinType, Manifold, ManifoldError, Mesh64, OpType

from parrotwatch.errors import InputError
from parrotwatch.extrusions.record import Extrusion, Face
from parrotwatch.solid.mesh import Mesh, make_mesh
from parrotwatch.solid.read.outlines import SAG, points_along, polygon
from parrotwatch.solid.read.snap import snapped

_OPERATIONS = {"join": OpType.Add, "cut": OpType.Subtract, "intersect": OpType.Intersect}
_SLIVER = 2e-5  # of the model's size
_MAX_BODIES = 200


def build(extrusions: Sequence[Extrusion]) -> Mesh:
    size = _size(extrusions)
    try:
        solid = _combined(snapped(extrusions, _SLIVER * size), size) if len(extrusions) > 1 else Manifold()
        if solid.is_empty():  # snapping can let a cut take the whole of a thin wall
            solid = _combined(extrusions, size)
        if solid.is_empty():
            raise InputError("the model does not build: its extrusions leave no volume")
        return _mesh_of(solid)
    except ManifoldError as error:
        raise InputError(f"the model does not build: {error}") from error


def _size(extrusions: Sequence[Extrusion]) -> float:
    """Roughly: the longest side of any extrusion that adds material."""
    sides = [0.0]
    for extrusion in extrusions:
        try:
            points = np.array([point for curve in extrusion.curves() for point in points_along(curve, math.inf)])
        except ValueError, ArithmeticError:
            points = np.array([math.nan])
        if not all(np.all(np.abs(each) < 1e30) for each in (points, extrusion.plane, extrusion.span)):
            raise InputError(f"{extrusion.name} has a number that is infinite, not a number or beyond 1e30")
        if len(points) and extrusion.operation == "join":
            sides += [np.ptp(points, axis=0).max(), abs(extrusion.span[1] - extrusion.span[0])]
    if not max(sides):
        raise InputError("the model does not build: no extrusion adds material")
    return float(max(sides))


def _combined(extrusions: Sequence[Extrusion], size: float) -> Manifold:
    solid = Manifold()
    for _, run in groupby(extrusions, lambda extrusion: _sweep(extrusion, size)):
        profiles = list(run)
        solid = Manifold.batch_boolean([solid, _prism(profiles, size)], _OPERATIONS[profiles[0].operation])
    return solid.as_original().simplify(_SLIVER * size) if len(extrusions) > 1 else solid


def _sweep(extrusion: Extrusion, size: float) -> object:
    """Equal for extrusions that can be swept as one sketch. Command vectors give each profile its own."""
    if extrusion.operation == "intersect":
        return object()
    origin, *axes = extrusion.plane
    height = sum(map(operator.mul, origin, extrusion.plane.normal, strict=True))
    return extrusion.operation, axes, sorted(round((height + end) / size, 9) for end in extrusion.span)


def _prism(profiles: Sequence[Extrusion], size: float) -> Manifold:
    first = profiles[0]
    origin, *axes = np.array(first.plane)
    if abs(np.linalg.det(axes)) < 1e-6:
        raise InputError(f"the model does not build: the axes of {first.name} lie in one plane")
    faces = []
    for profile in profiles:
        x, y, _ = (profile.plane.origin - origin) @ np.linalg.inv(axes)
        faces += [_section(face, size).translate((x, y)) for face in profile.faces]
    section = CrossSection.batch_boolean(faces, OpType.Add)
    if len(faces) > 1:
        section = _without_cracks(section, max(first.rounding, SAG * size) / 2)
    low, high = sorted(first.span)
    if low == high or section.is_empty():
        return Manifold()
    return section.extrude(high - low).transform(np.column_stack([*np.round(axes, 14), origin + low * axes[-1]]))


def _section(face: Face, size: float) -> CrossSection:
    """The first loop less the others, unless it lies within one of them. A generator's hole may cross its outline."""
    loops = [np.array(points) for loop in face if len(points := polygon(loop, size)) > 2]
    outline = 0
    for number, loop in enumerate(loops[1:], 1):
        if (loop.min(axis=0) <= loops[outline].min(axis=0)).all() and (
            loop.max(axis=0) >= loops[outline].max(axis=0)
        ).all():
            outline = number
    ordered = loops[outline:] + loops[:outline]
    return CrossSection.batch_boolean([CrossSection.even_odd([loop]) for loop in ordered], OpType.Subtract)


def _without_cracks(section: CrossSection, width: float) -> CrossSection:
    """Faces that share a curve part a little, where each has rounded it or cut it into chords in its own way."""
    closed = section.offset(width, JoinType.Miter, 20).offset(-width, JoinType.Miter, 20).simplify(width / 100)
    return closed if _perimeter(closed) < _perimeter(section) - 20 * width else section


def _perimeter(section: CrossSection) -> float:
    return sum(float(np.hypot(*(each - np.roll(each, 1, axis=0)).T).sum()) for each in section.to_polygons())


def _mesh_of(solid: Manifold) -> Mesh:
    mesh = solid.to_mesh64()
    return make_mesh(np.asarray(mesh.vert_properties)[:, :3], mesh.tri_verts)


def fused(mesh: Mesh) -> Mesh:
    """Bodies that touch or overlap as one, without the walls between them. Where that fails, the mesh as it was."""
    try:
        bodies = Manifold(Mesh64(mesh.vertices, mesh.faces.astype(np.uint64))).decompose()
        if 1 < len(bodies) <= _MAX_BODIES and all(body.volume() > 0 for body in bodies):  # a cavity's is negative
            return _mesh_of(Manifold.batch_boolean(bodies, OpType.Add))
    except ManifoldError, InputError:
        pass
    return mesh
