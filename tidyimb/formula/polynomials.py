"""The arithmetic of R's `poly`, for formulas and for `step_poly`."""

from typing import Self

import attrs
import numpy as np

from tidyimb.core.arrays import Floats
from tidyimb.core.checks import Number
from tidyimb.core.errors import DataError
from tidyimb.core.saved import saved_as
from tidyimb.data.numbers import has_distinct

DEGREE = Number(at_least=1, at_most=25, whole=True)  # beyond that, rounding error takes over

_REORTHOGONALISE_BELOW = 0.01  # the share of a column's sum of squares that is left after one pass


@saved_as("formula.polynomials")
@attrs.frozen
class Polynomials:
    """One polynomial of each degree from 1, held by its roots, which lose fewer digits than coefficients."""

    roots: list[list[float]]
    unit: float  # divides every factor, so that products stay in range
    multipliers: list[float]

    @classmethod
    def raw(cls, degree: int) -> Self:
        return cls([[0.0] * power for power in range(1, degree + 1)], 1.0, [1.0] * degree)

    @classmethod
    def orthogonal(cls, name: str, x: Floats, degree: int) -> Self:
        """Over `x`, each has length 1 and is orthogonal to the others and to a constant."""
        if not has_distinct(x, degree + 1):
            raise DataError(
                f"A polynomial of degree {degree} needs {degree + 1} distinct values, "
                f"but {name!r} has {len(np.unique(x))}. Lower the degree, or leave it out."
            )
        centre = x.mean()
        unit = max(x.max() - centre, centre - x.min())
        z = (x - centre) / unit
        # Lanczos' method: the roots of degree k are the eigenvalues of the first k rows of `recurrence`.
        basis, recurrence = np.empty((degree + 1, len(x))), np.zeros((degree + 1, degree + 1))
        basis[0] = len(x) ** -0.5
        for k in range(degree):
            column, earlier = np.multiply(z, basis[k], out=basis[k + 1]), basis[: k + 1]
            projections = np.dot(earlier, column)
            column -= np.dot(projections, earlier)
            recurrence[k, k] = projections[k]
            if np.dot(column, column) < _REORTHOGONALISE_BELOW * np.dot(projections, projections):
                column -= np.dot(np.dot(earlier, column), earlier)
            recurrence[k + 1, k] = np.linalg.norm(column)
            if recurrence[k + 1, k] < 1e-12:
                raise DataError(
                    f"The values of {name!r} lie too close together for a polynomial of degree {degree}. "
                    "Lower the degree, or remove outliers."
                )
            column /= recurrence[k + 1, k]
        roots = [centre + unit * np.linalg.eigvalsh(recurrence[:k, :k]) for k in range(1, degree + 1)]
        multipliers = len(x) ** -0.5 / np.cumprod(recurrence.diagonal(-1))
        return cls([each.tolist() for each in roots], float(unit), multipliers.tolist())

    def at(self, x: Floats, out: Floats | None = None) -> Floats:
        """A row for each polynomial."""
        out = np.empty((len(self.roots), len(x))) if out is None else out
        for values, roots, multiplier in zip(out, self.roots, self.multipliers, strict=True):
            values[:] = multiplier
            for root in roots:
                values *= x - root
                values *= 1 / self.unit
        return out
