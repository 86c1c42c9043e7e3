"""The curves of each kind of DXF entity, in space."""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from ezdxf.math import BSpline, Matrix44, Vec3, bulge_to_arc, fit_points_to_cad_cv

from parrotwatch.sketch.record import STEPS_PER_SPAN, Row, conic, line, polyline

FILLS = ("HATCH", "MPOLYGON", "SOLID", "TRACE")
_TEXT_BOX, _SPLINE_FRAME = 8, 16  # flags of a hatch's boundary, and of a polyline's vertex


class Chain(NamedTuple):
    """A line, or the points of a free-form curve."""

    points: Sequence[Vec3]

    def moved(self, matrix: Matrix44) -> Chain:
        return Chain(list(matrix.transform_vertices(self.points)))

    def rows(self, construction: bool) -> list[Row]:
        points = [each.xyz for each in self.points]
        return [line(points[0], points[1], construction)] if len(points) == 2 else polyline(points, construction)


class Round(NamedTuple):
    """centre + u cos t + v sin t, for t from `start` through `sweep`."""

    centre: Vec3
    u: Vec3
    v: Vec3
    start: float
    sweep: float

    @property
    def points(self) -> Sequence[Vec3]:
        """Enough to tell its plane."""
        turns = (self.start, self.start + self.sweep / 3, self.start + self.sweep * 2 / 3)
        return [self.centre + self.u * math.cos(t) + self.v * math.sin(t) for t in turns]

    def moved(self, matrix: Matrix44) -> Round:
        u, v = matrix.transform_direction(self.u), matrix.transform_direction(self.v)
        return Round(matrix.transform(self.centre), u, v, self.start, self.sweep)

    def rows(self, construction: bool) -> list[Row]:
        return conic(self.centre.xyz, self.u.xyz, self.v.xyz, self.start, self.sweep, construction)


Curve = Chain | Round


def curves_of(entity: Any) -> list[Curve] | None:
    """In the coordinates of the entity's block. None for a kind that is not read."""
    kind, dxf = entity.dxftype(), entity.dxf
    if kind == "LINE":
        return [Chain([dxf.start, dxf.end])]
    if kind == "ELLIPSE":
        sweep = _sweep(dxf.start_param, dxf.end_param, math.tau)
        return [Round(dxf.center, dxf.major_axis, entity.minor_axis, dxf.start_param, sweep)]
    if kind in ("SPLINE", "HELIX"):
        if len(entity.knots) == len(entity.control_points) + 1 > dxf.degree + 1:
            return [_chain(_periodic(entity.control_points, entity.knots, entity.weights, dxf.degree))]
        is_empty = len(entity.control_points) < 2 and len(entity.fit_points) < 2
        return [] if is_empty else [_chain(entity.construction_tool())]
    if kind == "3DFACE":
        corners = [dxf.vtx0, dxf.vtx1, dxf.vtx2, dxf.get("vtx3", dxf.vtx2), dxf.vtx0]
        edges = [edge for number, edge in enumerate(pairwise(corners)) if not entity.is_invisible_edge(number)]
        return [Chain(edge) for edge in edges if edge[0] != edge[1]]
    if kind == "MLINE" or (kind == "POLYLINE" and (entity.is_poly_face_mesh or entity.is_polygon_mesh)):
        parts = [each for each in entity.virtual_entities() if each.dxftype() not in FILLS]
        return [curve for each in parts for curve in curves_of(each) or ()]
    if kind == "POLYLINE" and entity.is_3d_polyline:
        return list(_bulged(_vertices(entity), entity.is_closed))
    if kind not in ("CIRCLE", "ARC", "LWPOLYLINE", "POLYLINE", *FILLS):
        return None
    ocs = entity.ocs()  # these lie in a plane of their own, which a negative extrusion mirrors
    plane = Matrix44.ucs(ocs.ux, ocs.uy, ocs.uz)
    return [each.moved(plane) for each in _planar(entity)]


def _planar(entity: Any) -> Iterator[Curve]:
    kind, dxf = entity.dxftype(), entity.dxf
    if kind == "CIRCLE":
        yield _arc(dxf.center, dxf.radius, 0, 360)
    elif kind == "ARC":
        yield _arc(dxf.center, dxf.radius, dxf.start_angle, dxf.end_angle)
    elif kind == "LWPOLYLINE":
        vertices = [(Vec3(x, y, dxf.elevation), bulge) for x, y, bulge in entity.get_points("xyb")]
        yield from _bulged(vertices, entity.is_closed)
    elif kind == "POLYLINE":
        height = Vec3(dxf.elevation).z
        yield from _bulged([(at.replace(z=height or at.z), bulge) for at, bulge in _vertices(entity)], entity.is_closed)
    elif kind in ("SOLID", "TRACE"):
        yield from _bulged([(each, 0) for each in (dxf.vtx0, dxf.vtx1, dxf.get("vtx3", dxf.vtx2), dxf.vtx2)], True)
    else:
        lift = Matrix44.translate(0, 0, Vec3(dxf.elevation).z)
        for path in entity.paths:
            if not path.path_type_flags & _TEXT_BOX:
                yield from (each.moved(lift) for each in _boundary(path))


def _boundary(path: Any) -> Iterator[Curve]:
    if not hasattr(path, "edges"):
        yield from _bulged([(Vec3(x, y), bulge) for x, y, bulge in path.vertices], True)
        return
    for edge in path.edges:
        if edge.type.name == "LINE":
            yield Chain([Vec3(edge.start), Vec3(edge.end)])
        elif edge.type.name == "ARC":
            yield _arc(Vec3(edge.center), edge.radius, edge.start_angle, edge.end_angle)
        elif edge.type.name == "ELLIPSE":
            axis = Vec3(edge.major_axis)
            sweep = _sweep(edge.start_param, edge.end_param, math.tau) or math.tau
            yield Round(Vec3(edge.center), axis, axis.orthogonal() * edge.ratio, edge.start_param, sweep)
        elif len(edge.knot_values) == len(edge.control_points) + 1:
            yield _chain(_periodic(edge.control_points, edge.knot_values, edge.weights, edge.degree))
        else:
            yield _chain(edge.construction_tool() if edge.control_points else fit_points_to_cad_cv(edge.fit_points))


def _sweep(start: float, end: float, turn: float) -> float:
    sweep = (end - start) % turn
    return turn if min(sweep, turn - sweep) < 1e-7 and abs(end - start) > turn / 2 else sweep


def _arc(centre: Vec3, radius: float, start: float, end: float) -> Round:
    sweep = math.radians(_sweep(start, end, 360))
    return Round(centre, Vec3(radius, 0), Vec3(0, radius), math.radians(start), sweep)


def _vertices(entity: Any) -> list[tuple[Vec3, float]]:
    return [(each.dxf.location, each.dxf.bulge) for each in entity.vertices if not each.dxf.flags & _SPLINE_FRAME]


def _bulged(vertices: Sequence[tuple[Vec3, float]], closed: bool) -> Iterator[Curve]:
    for (a, bulge), (b, _) in pairwise([*vertices, *vertices[:1]] if closed else vertices):
        if a.isclose(b, rel_tol=1e-14, abs_tol=0):
            continue
        if abs(bulge) < 1e-7:
            yield Chain([a, b])
        else:
            centre, start, _, radius = bulge_to_arc(a, b, bulge)
            sweep = 4 * math.atan(abs(bulge))
            yield Round(Vec3(centre.x, centre.y, a.z), Vec3(radius, 0), Vec3(0, radius), start, sweep)


def _periodic(points: Sequence[Any], knots: Sequence[float], weights: Sequence[float], degree: int) -> BSpline:
    """A closed spline that lists each control point once, and the knots of one period."""
    own, period = np.array(knots), knots[-1] - knots[0]
    around = np.concatenate([own[-degree - 1 : -1] - period, own, own[1 : degree + 1] + period])
    return BSpline([*points, *points[:degree]], degree + 1, around.tolist(), [*weights, *weights[:degree]] or None)


def _chain(spline: BSpline) -> Chain:
    breaks = np.unique(spline.knots()[spline.degree : spline.count + 1])
    steps = np.arange((len(breaks) - 1) * STEPS_PER_SPAN + 1) / STEPS_PER_SPAN
    return Chain(list(spline.points(np.interp(steps, np.arange(len(breaks)), breaks))))
