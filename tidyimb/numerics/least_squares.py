"""Weighted least squares, a block of rows at a time."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numpy as np

from tidyimb.core.arrays import Bools, Floats, row_blocks
from tidyimb.core.limits import check_size
from tidyimb.core.threads import in_threads

Result = TypeVar("Result")
Sums = TypeVar("Sums", bound=tuple[Any, ...])

_CELLS_IN_A_BLOCK = 1 << 18  # few enough to stay in the CPU's cache
_SAFE_PIVOT = 3e-4  # squaring the condition number still leaves about nine digits


def by_rows(task: Callable[[slice], Result], x: Floats) -> list[Result]:
    """Run `task` on each block of rows, in threads. The blocks do not depend on the number of threads."""
    return in_threads(task, _blocks_of(x))


def sums_by_rows(task: Callable[[slice], Sums], x: Floats) -> Sums:
    """The total over the blocks of each value that `task` returns."""
    return cast(Sums, tuple(map(sum, zip(*by_rows(task, x), strict=True))))


def gram_matrix(x: Floats, weights: Floats | None, z: Floats | None = None) -> Floats:
    """x'Wx, with `z` as a last column of `x` if it is given."""
    check_size(x.shape[1], x.shape[1], "Use fewer predictors, or a lasso penalty.")

    def of_block(rows: slice) -> Floats:
        block = _weighted_block(x, weights, z, rows)
        return np.asarray(np.dot(block.T, block))  # unlike dot, @ keeps the GIL when its result is small

    return np.asarray(sum(by_rows(of_block, x)))


def triangle(x: Floats) -> Floats:
    """R from the QR decomposition of a small matrix."""
    return np.asarray(np.linalg.qr(x, mode="r"))


def triangular_factor(x: Floats, weights: Floats | None, z: Floats | None = None) -> Floats:
    """The square R from the QR decomposition of the weighted `x`, with Q'z as a further column if `z` is given.

    Cholesky's method is several times faster than QR, so it is used unless columns are nearly collinear.
    """
    gram, width = gram_matrix(x, weights, z), x.shape[1]
    if z is not None:  # the last pivot is not needed, and an exact fit would make it 0
        gram[width, width] = 2 * gram[width, width] + 1
    with suppress(np.linalg.LinAlgError):
        upper: Floats = np.linalg.cholesky(gram).T
        if (upper.diagonal() > _SAFE_PIVOT * np.sqrt(gram.diagonal()))[:width].all():
            return upper[:width]
    upper = np.zeros_like(gram)
    for rows in _blocks_of(x):
        upper = triangle(np.vstack([upper, _weighted_block(x, weights, z, rows)]))
    return upper[:width]


def triangular_system(x: Floats, z: Floats, weights: Floats | None) -> tuple[Floats, Floats]:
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
    """`x @ coefficients`. BLAS rounds a row by its position, which would break ties between identical rows."""
    result: Floats = np.einsum("ij,j...->i...", x, coefficients, order="F")
    return result


def inverse_triangle(upper: Floats) -> Floats:
    """With NumPy's general inverse, since SciPy's triangular one is slow to import."""
    return np.linalg.inv(upper)


def standard_errors(upper: Floats) -> Floats:
    errors: Floats = np.linalg.norm(inverse_triangle(upper), axis=1)
    return errors


def _blocks_of(x: Floats) -> list[slice]:
    """Each block is larger than its Gram matrix, so that those of all blocks take less memory than `x`."""
    rows, width = x.shape
    return row_blocks(rows, width, max(_CELLS_IN_A_BLOCK, 4 * width**2))


def _weighted_block(x: Floats, weights: Floats | None, z: Floats | None, rows: slice) -> Floats:
    """These rows of `x` and `z`, times the square roots of their weights."""
    block = np.vstack([x[rows].T] if z is None else [x[rows].T, z[rows]])
    if weights is not None:
        block *= np.sqrt(weights[rows])
    return block.T
