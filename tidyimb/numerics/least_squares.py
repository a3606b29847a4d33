"""Weighted least squares, a block of rows at a time."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any, TypeVar, cast

import numpy as np

from tidyimb.core.arrays import Bools, Floats
from tidyimb.core.limits import check_size
from tidyimb.core.threads import in_threads

Result = TypeVar("Result")
Sums = TypeVar("Sums", bound=tuple[Any, ...])

_CELLS_IN_A_BLOCK = 1 << 18  # few enough to stay in the cache from one operation to the next
_SAFE_PIVOT = 3e-4  # squaring the condition number still leaves about nine digits
_SMALL_TRIANGLE = 64
_OUTPUTS_WORTH_TILES = 8
_ROWS_IN_A_TILE = 96


def row_blocks(x: Floats, *, is_light: bool = False, outputs: int = 1) -> list[slice]:
    """Runs of rows. They do not depend on the number of threads, so neither does any sum over them.

    Light work, of a step or two for each cell, gets longer runs. Each run is larger than so many Gram matrices as
    there are `outputs`.
    """
    rows, width = x.shape
    most = max(_CELLS_IN_A_BLOCK * (3 if is_light else 1) // (width + 1), 4 * width * outputs)
    count = 1 if rows <= most else 2 * -(-rows // (2 * most))
    return [slice(*ends) for ends in pairwise(rows * n // count for n in range(count + 1))]


def by_rows(task: Callable[[slice], Result], x: Floats, *, is_light: bool = False) -> list[Result]:
    """Threads share out the blocks of rows."""
    blocks = row_blocks(x, is_light=is_light)
    return in_threads(task, blocks) if len(blocks) > 1 else [task(blocks[0])]


def sums_by_rows(task: Callable[[slice], Sums], x: Floats, *, is_light: bool = False) -> Sums:
    """The total of each thing that `task` gives for a block."""
    first, *others = by_rows(task, x, is_light=is_light)
    return cast(Sums, tuple(map(sum, zip(first, *others, strict=True)))) if others else first


def cross_products(x: Floats, roots: Floats | None, z: Floats | None = None) -> Floats:
    """The Gram matrix of one block, whose rows are multiplied by `roots`. `z` is a last column, as it stands."""
    width = x.shape[1]
    size = width + (z is not None)
    # BLAS works on four columns at once, and takes longer over a remainder than over zeros.
    block = np.empty((len(x), size + -size % 4), x.dtype, order="F")
    block[:, size:] = 0
    if roots is None:
        block[:, :width] = x
    else:
        np.multiply(x, roots[:, None], out=block[:, :width])
    if z is not None:
        block[:, width] = z
    products: Floats = np.dot(block.T, block)  # unlike dot, @ keeps the GIL when its result is small
    return products[:size, :size]


def check_width(x: Floats) -> None:
    check_size(x.shape[1], x.shape[1], "Use fewer predictors, or a lasso penalty.")


def gram_matrix(x: Floats, weights: Floats | None, z: Floats | None = None) -> Floats:
    """x'Wx, with `z` as a last column of `x` if it is given."""
    check_width(x)
    return np.asarray(sum(by_rows(lambda rows: cross_products(x[rows], *_weighted(rows, weights, z)), x)))


def triangle(x: Floats) -> Floats:
    """R from the QR decomposition of a small matrix."""
    return np.asarray(np.linalg.qr(x, mode="r"))


def triangular_factor(x: Floats, weights: Floats | None, z: Floats | None = None) -> Floats:
    """The square R from the QR decomposition of the weighted `x`, with Q'z as a further column if `z` is given.

    The normal equations are several times faster, so they serve unless columns are nearly collinear.
    """
    upper = factor_from_gram(gram_matrix(x, weights, z), x.shape[1])
    return factor_from_rows(x, *_weighted(slice(None), weights, z)) if upper is None else upper


def factor_from_gram(gram: Floats, width: int) -> Floats | None:
    """`triangular_factor` by Cholesky's method, or None if that would lose too many digits."""
    if len(gram) > width:  # the last pivot is not wanted, and an exact fit would make it 0
        gram = gram.copy()
        gram[width, width] = 2 * gram[width, width] + 1
    try:
        upper: Floats = np.linalg.cholesky(gram).T[:width]
    except np.linalg.LinAlgError:
        return None
    return upper if (upper.diagonal() > _SAFE_PIVOT * np.sqrt(gram.diagonal()[:width])).all() else None


def factor_from_rows(x: Floats, roots: Floats | None, z: Floats | None = None) -> Floats:
    """`triangular_factor` by QR, from the arguments of `cross_products`."""
    upper: Floats = np.zeros((x.shape[1] + (z is not None),) * 2)
    for rows in row_blocks(x):
        block = x[rows] if roots is None else x[rows] * roots[rows, None]
        upper = triangle(np.vstack([upper, block if z is None else np.column_stack([block, z[rows]])]))
    return upper[: x.shape[1]]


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
    result = np.empty((len(x), *coefficients.shape[1:]), order="F")

    def fill(rows: slice) -> None:
        if coefficients.ndim == 2 and coefficients.shape[1] >= _OUTPUTS_WORTH_TILES:
            result[rows] = tiled_product(x[rows], coefficients)
        else:
            np.einsum("ij,j...->i...", x[rows], coefficients, out=result[rows], order="F")

    by_rows(fill, x, is_light=coefficients.ndim == 1)
    return result


def tiled_product(x: Floats, coefficients: Floats, origin: Floats | float = 0) -> Floats:
    """`(x - origin) @ coefficients`. BLAS treats all rows alike in tiles that leave its kernels no remainder."""

    def tiles(columns: Floats) -> Floats:
        return columns.reshape(len(columns), count, _ROWS_IN_A_TILE).swapaxes(0, 1)

    count = -(-len(x) // _ROWS_IN_A_TILE)
    padded, product = (np.empty((size, count * _ROWS_IN_A_TILE)) for size in coefficients.shape)
    padded[:, len(x) :] = 0
    with np.errstate(over="ignore", invalid="ignore"):
        np.subtract(x, origin, out=padded[:, : len(x)].T)
        np.matmul(np.ascontiguousarray(coefficients.T), tiles(padded), out=tiles(product))
    return product[:, : len(x)].T


def inverse_triangle(upper: Floats) -> Floats:
    """By halves, since NumPy's `inv` does not know a triangle, and SciPy is slow to import."""
    if len(upper) <= _SMALL_TRIANGLE:
        return np.linalg.inv(upper)
    half, inverse = len(upper) // 2, np.zeros(upper.shape)
    first = inverse[:half, :half] = inverse_triangle(upper[:half, :half])
    last = inverse[half:, half:] = inverse_triangle(upper[half:, half:])
    inverse[:half, half:] = -first @ upper[:half, half:] @ last
    return inverse


def standard_errors(upper: Floats) -> Floats:
    errors: Floats = np.linalg.norm(inverse_triangle(upper), axis=1)
    return errors


def _weighted(rows: slice, weights: Floats | None, z: Floats | None) -> tuple[Floats | None, Floats | None]:
    if weights is None:
        return None, None if z is None else z[rows]
    roots = np.sqrt(weights[rows])
    return roots, None if z is None else z[rows] * roots
