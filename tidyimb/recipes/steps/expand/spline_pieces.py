"""Splines written as polynomials between their knots, so that an equation can be published."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, Self

import attrs
import numpy as np

from tidyimb.core.arrays import Floats


@attrs.frozen(eq=False)
class Pieces:
    edges: Floats  # one more than there are pieces
    origins: Floats
    coefficients: Floats  # by piece, spline and power

    @classmethod
    def of(cls, knots: Sequence[float], weights: Floats, degree: int) -> Self:
        """A piece from each knot on. `weights` has a row for each B-spline, and a column for each spline."""
        from scipy.interpolate import BSpline

        splines, origins = BSpline(knots, weights, degree), np.unique(knots)
        terms = [splines(origins, nu=power) / math.factorial(power) for power in range(degree + 1)]
        return cls(np.append(origins, np.inf), origins, np.stack(terms, axis=-1))

    def with_straight_ends(self) -> Self:
        """Beyond either boundary, a line."""
        coefficients = np.concatenate([self.coefficients[:1], self.coefficients])
        coefficients[[0, -1], :, 2:] = coefficients[1, :, 2] = 0  # the last is 0 but for rounding
        return type(self)(
            np.append(-np.inf, self.edges), np.append(self.origins[0], self.origins), coefficients
        )

    def with_open_ends(self) -> Self:
        """The outer polynomials go on beyond the boundaries."""
        edges = np.concatenate([[-np.inf], self.origins[1:-1], [np.inf]])
        return type(self)(edges, self.origins[:-1], self.coefficients[:-1])


def pieces_table(pieces: Mapping[str, Pieces], names: Mapping[str, list[str]]) -> dict[str, Any]:
    """A row for each piece of each new column. Both mappings are by the source column."""
    rows = [
        (term, name, *its.edges[piece : piece + 2], origin, *its.coefficients[piece, spline] + 0.0)
        for term, its in pieces.items()
        for spline, name in enumerate(names[term])
        for piece, origin in enumerate(its.origins)
    ]
    powers = max((its.coefficients.shape[2] for its in pieces.values()), default=0)
    columns = ["terms", "column", "lower", "upper", "origin", *(f"c{power}" for power in range(powers))]
    return {name: [row[place] for row in rows] for place, name in enumerate(columns)}
