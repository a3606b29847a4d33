"""Weighted least squares, a block of rows at a time."""

from collections.abc import Callable, Iterator
from typing import Any, TypeVar

import numpy as np

from tidyimb.core.arrays import Bools, Floats
from tidyimb.core.limits import check_size
from tidyimb.core.threads import in_threads

Result = TypeVar("Result")

_CELLS_IN_A_BLOCK = 1 << 17
_CELLS_IN_A_TASK = 1 << 20
_SAFE_PIVOT = 3e-4  # squaring the condition number still leaves about nine digits


def by_rows(task: Callable[[slice], Result], x: Floats, *, passes: int = 1) -> list[Result]:
    """Threads share out runs of rows. Those do not depend on the number of threads, so neither does any sum.

    A task that makes several `passes` over its rows gets fewer of them.
    """
    rows, width = x.shape
    most = max(_CELLS_IN_A_TASK // ((width + 1) * passes), 4 * width)
    if rows <= most:
        return [task(slice(None))]
    count = 2 * -(-rows // (2 * most))
    return in_threads(task, [slice(rows * n // count, rows * (n + 1) // count) for n in range(count)])


def gram_matrix(x: Floats, weights: Floats | None, z: Floats | None = None) -> Floats:
    """x'Wx, with `z` as a last column of `x` if it is given."""
    width = x.shape[1]
    check_size(width, width, "Use fewer predictors, or a lasso penalty.")

    def gram_of(rows: slice) -> Any:
        parts = (None if values is None else values[rows] for values in (z, weights))
        # Unlike dot, @ keeps the GIL when its result is small.
        return sum(np.dot(block.T, block) for block in _blocks(x[rows], *parts))

    return np.asarray(sum(by_rows(gram_of, x)))


def triangle(x: Floats) -> Floats:
    """R from the QR decomposition of a small matrix."""
    return np.asarray(np.linalg.qr(x, mode="r"))


def triangular_factor(x: Floats, weights: Floats | None, z: Floats | None = None) -> Floats:
    """The square R from the QR decomposition of the weighted `x`, with Q'z as a further column if `z` is given.

    The normal equations are several times faster, so they serve unless columns are nearly collinear.
    """
    width, gram = x.shape[1], gram_matrix(x, weights, z)
    norms = np.sqrt(gram.diagonal()[:width])
    try:
        lower = np.linalg.cholesky(gram[:width, :width])
        if (lower.diagonal() > _SAFE_PIVOT * norms).all():
            return (
                lower.T
                if z is None
                else np.column_stack([lower.T, np.linalg.solve(lower, gram[:width, width])])
            )
    except np.linalg.LinAlgError:
        pass
    upper: Floats = np.zeros_like(gram)
    for block in _blocks(x, z, weights):
        upper = triangle(np.vstack([upper, block]))
    return upper[:width]


def triangular_system(x: Floats, z: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """R and Q'z, whose solution is the weighted least-squares fit of `z`."""
    both = triangular_factor(x, weights, z)
    return both[:, :-1], both[:, -1]


def independent_columns(upper: Floats, tolerance: float) -> Bools:
    """Which columns add something to those before them. As in R, the later of collinear columns go."""
    norms = np.linalg.norm(upper, axis=0)
    independent: Bools = np.abs(upper.diagonal()) > tolerance * norms
    if independent.all():
        return independent
    basis, rank = np.empty_like(upper), 0
    for position, column in enumerate(upper.T):
        for _ in range(2):  # once is not accurate enough
            column = column - (basis[:rank] @ column) @ basis[:rank]
        length = np.linalg.norm(column)
        independent[position] = length > tolerance * norms[position]
        if independent[position]:
            basis[rank], rank = column / length, rank + 1
    return independent


def linear_predictor(x: Floats, coefficients: Floats) -> Floats:
    """BLAS rounds a row by its position, which would break ties between the scores of identical rows."""
    result = np.empty((len(x), *coefficients.shape[1:]), order="F")
    by_rows(lambda rows: np.einsum("ij,j...->i...", x[rows], coefficients, out=result[rows], order="F"), x)
    return result


def standard_errors(upper: Floats) -> Floats:
    errors: Floats = np.linalg.norm(np.linalg.inv(upper), axis=1)
    return errors


def _blocks(x: Floats, z: Floats | None, weights: Floats | None) -> Iterator[Floats]:
    width = x.shape[1]
    size = max(_CELLS_IN_A_BLOCK // (width + 1), 4 * width)
    for start in range(0, len(x), size):
        rows = slice(start, start + size)
        if weights is None and z is None:
            yield x[rows]
            continue
        root = np.ones(len(x[rows])) if weights is None else np.sqrt(weights[rows])
        block = np.empty((len(root), width + (z is not None)), order="F")
        np.multiply(x[rows], root[:, None], out=block[:, :width])
        if z is not None:
            np.multiply(z[rows], root, out=block[:, width])
        yield block
