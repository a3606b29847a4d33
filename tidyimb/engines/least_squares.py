"""Weighted least squares, a block of rows at a time."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from tidyimb.core.arrays import Bools, Floats
from tidyimb.core.threads import in_threads

_CELLS_IN_A_BLOCK = 1 << 16
_CELLS_IN_A_TASK = 1 << 20
_SAFE_PIVOT = 3e-4  # squaring the condition number still leaves about nine digits


def triangular_system(x: Floats, z: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """R and Q'z from the QR decomposition of the weighted `x`.

    The normal equations are several times faster, so they serve unless columns are nearly collinear.
    """
    width = x.shape[1]

    def gram_of(rows: slice) -> Any:
        return sum(block.T @ block for block in _blocks(x[rows], z[rows], weights[rows]))

    size = max(_CELLS_IN_A_TASK // (width + 1), 16 * width)
    gram: Any = sum(in_threads(gram_of, [slice(start, start + size) for start in range(0, len(x), size)]))
    norms = np.sqrt(gram.diagonal()[:width])
    try:
        lower = np.linalg.cholesky(gram[:width, :width])
        if (lower.diagonal() > _SAFE_PIVOT * norms).all():
            return lower.T, np.linalg.solve(lower, gram[:width, width])
    except np.linalg.LinAlgError:
        pass
    upper: Any = np.zeros((width + 1, width + 1))
    for block in _blocks(x, z, weights):
        upper = np.linalg.qr(np.vstack([upper, block]), mode="r")
    return upper[:width, :width], upper[:width, width]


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
    result: Floats = np.einsum("ij,j...->i...", x, coefficients)
    return result


def standard_errors(upper: Floats) -> Floats:
    errors: Floats = np.linalg.norm(np.linalg.inv(upper), axis=1)
    return errors


def _blocks(x: Floats, z: Floats, weights: Floats) -> Iterator[Floats]:
    size = max(_CELLS_IN_A_BLOCK // (x.shape[1] + 1), 4 * x.shape[1])
    for start in range(0, len(x), size):
        rows = slice(start, start + size)
        root = np.sqrt(weights[rows])
        block = np.empty((len(root), x.shape[1] + 1), order="F")
        np.multiply(x[rows], root[:, None], out=block[:, :-1])
        np.multiply(z[rows], root, out=block[:, -1])
        yield block
