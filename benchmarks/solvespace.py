"""SolveSpace as the solver's peer. It is handed the targets that we solved, so it needs no second attempt."""

import math

import numpy as np
import slvs
from slvs import ConstraintType as Kind

from parrotwatch.sketch.record import ARC, CENTRE, CIRCLE, LINE, POINT, WHOLE, Constraint

GROUP = 2


class InexpressibleError(Exception):
    pass


class Model:
    def __init__(self, curves):
        slvs.clear_sketch()
        self.plane, normal = slvs.add_base_2d(1), slvs.add_normal_3d(1, 1, 0, 0, 0)
        self.curves, self.parts = curves, []
        for kind, _, x0, y0, x1, y1, cx, cy, radius in curves:
            start = None if kind == CIRCLE else slvs.add_point_2d(GROUP, x0, y0, self.plane)
            end = slvs.add_point_2d(GROUP, x1, y1, self.plane) if kind in (LINE, ARC) else start
            centre = slvs.add_point_2d(GROUP, cx, cy, self.plane) if kind in (ARC, CIRCLE) else start
            if kind == LINE:
                whole = slvs.add_line_2d(GROUP, start, end, self.plane)
            elif kind == ARC:
                whole = slvs.add_arc(GROUP, normal, centre, start, end, self.plane)
            elif kind == CIRCLE:
                whole = slvs.add_circle(GROUP, normal, centre, slvs.add_distance(GROUP, radius, self.plane), self.plane)
            else:
                whole = start
            self.parts.append((whole, start, end, centre))

    def tie(self, kind, value=0.0, p1=slvs.E_NONE, p2=slvs.E_NONE, e1=slvs.E_NONE, e2=slvs.E_NONE, other=0):
        slvs.add_constraint(GROUP, kind, self.plane, value, p1, p2, e1, e2, slvs.E_NONE, slvs.E_NONE, other)

    def add(self, kind, references, target=None):
        """One constraint, or a dimension at `target` or else where it is."""
        sorts = [(POINT if r % 4 != WHOLE else int(self.curves[r // 4][0]), r) for r in references if r >= 0]
        pattern = "".join("PLAC"[min(sort, CIRCLE)] for sort, _ in sorted(sorts))
        rows, things = zip(*[(r // 4, self.parts[r // 4][r % 4]) for _, r in sorted(sorts)], strict=True)
        if None in things:
            raise InexpressibleError
        a, b, first, last = things[0], things[-1], self.curves[rows[0]], self.curves[rows[-1]]
        rounds = not pattern.strip("AC")
        if kind == Constraint.COINCIDENT and pattern in ("PP", "PL", "PA", "PC"):
            slvs.coincident(GROUP, a, b, self.plane)
        elif kind in (Constraint.HORIZONTAL, Constraint.VERTICAL) and pattern in ("L", "PP"):
            self.tie(Kind[Constraint(kind).name], **({"e1": a} if pattern == "L" else {"p1": a, "p2": b}))
        elif kind in (Constraint.PARALLEL, Constraint.PERPENDICULAR) and pattern == "LL":
            self.tie(Kind[Constraint(kind).name], e1=a, e2=b)
        elif kind == Constraint.EQUAL:
            self.tie(Kind.EQUAL_RADIUS if rounds else Kind.EQUAL_LENGTH_LINES, e1=a, e2=b)
        elif kind == Constraint.CONCENTRIC and rounds:
            self.tie(Kind.POINTS_COINCIDENT, p1=self.parts[rows[0]][CENTRE], p2=self.parts[rows[1]][CENTRE])
        elif kind == Constraint.MIDPOINT and pattern == "PL":
            self.tie(Kind.AT_MIDPOINT, p1=a, e1=b)
        elif kind == Constraint.TANGENT and pattern == "LA":
            gaps = [min(math.dist(last[i : i + 2], first[j : j + 2]) for j in (2, 4)) for i in (2, 4)]
            self.tie(Kind.ARC_LINE_TANGENT, e1=b, e2=a, other=int(gaps[1] < gaps[0]))
        elif kind in (Constraint.RADIUS, Constraint.DIAMETER):
            self.tie(
                Kind.DIAMETER, 2 * first[8] if target is None else target * (1 + (kind == Constraint.RADIUS)), e1=a
            )
        elif kind == Constraint.LENGTH and pattern == "L":
            _, start, end, _ = self.parts[rows[0]]
            self.tie(Kind.PT_PT_DISTANCE, target or math.dist(first[2:4], first[4:6]), p1=start, p2=end)
        else:
            raise InexpressibleError

    def ends(self):
        points = [each[1] or each[3] for each in self.parts]
        return np.array([[slvs.get_param_value(handle) for handle in point["param"][:2]] for point in points])


def solve(curves, constraints, moved):
    """Each curve's start (a circle's centre) after the solve, or None where it failed."""
    model, targets = (
        Model(curves.tolist()),
        {(int(k), int(a), int(b)): target for k, a, b, _, _, target in moved.tolist()},
    )
    for kind, *references in constraints.tolist():
        model.add(kind, references, targets.pop((kind, *references[:2]), None))
    for (kind, *references), target in targets.items():
        model.add(kind, references, target)
    result = slvs.solve_sketch(GROUP, False)
    result = result[0] if isinstance(result, tuple) else result
    return model.ends() if result["result"] in (slvs.ResultFlag.OKAY, slvs.ResultFlag.REDUNDANT_OKAY) else None
