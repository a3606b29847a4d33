"""A series of least-squares fits to many columns, under weights that change, without a Gram matrix for each."""

from typing import Self

import attrs
import numpy as np

from tidyimb.core.arrays import Floats
from tidyimb.core.threads import in_threads
from tidyimb.numerics.least_squares import by_rows, factor_from_gram, inverse_triangle, row_blocks

_MANY_COLUMNS = 128
_COLUMNS_PER_STEP = 10  # a Gram matrix costs about a step for each so many
_TOLERANCE = 1e-5  # Newton's later steps shrink what this leaves to under 1e-7
# Single precision serves within these limits.
_LARGEST_SQUARES = 1e16
_MOST_FLATTENING = 1e3  # of any direction, since the first weights
_MOST_INFLATION = 1e4  # of a coefficient's variance, by the other columns


@attrs.frozen(eq=False)
class ConjugateGradients:
    """Products are in single precision, and the Gram matrix under the first weights is the preconditioner.

    Each fit is of some `z` by the rows of `x` times `roots`, which are those of the weights.
    """

    x: Floats
    first_roots: Floats
    blocks: list[tuple[slice, Floats]]  # of the rows times `first_roots`
    inverse: Floats  # of the triangular factor of their Gram matrix

    @classmethod
    def suits(cls, x: Floats) -> bool:
        return x.shape[1] >= _MANY_COLUMNS and len(row_blocks(x)) > 1

    @classmethod
    def of(cls, x: Floats, roots: Floats) -> Self | None:
        """None unless the columns are far from collinear."""
        width, cells = x.shape[1], np.empty(x.size, np.float32)
        blocks: list[tuple[slice, Floats]] = [
            (rows, cells[rows.start * width : rows.stop * width].reshape(width, -1).T)
            for rows in row_blocks(x)
        ]

        def filled_gram(rows: slice, block: Floats) -> Floats:
            np.multiply(x[rows], roots[rows, None], out=block)
            return np.asarray(np.dot(block.T, block))

        gram = np.zeros((width, width))
        with np.errstate(over="ignore", invalid="ignore"):
            for part in in_threads(lambda pair: filled_gram(*pair), blocks):
                gram += part
        squares = gram.diagonal()
        is_moderate = ((squares > 1 / _LARGEST_SQUARES) & (squares < _LARGEST_SQUARES)).all()
        if not is_moderate or (upper := factor_from_gram(gram, width)) is None:
            return None
        inverse = inverse_triangle(upper)
        inflation = np.vecdot(inverse, inverse) * squares
        return cls(x, roots, blocks, inverse) if inflation.max() < _MOST_INFLATION else None

    def solve(self, roots: Floats, z: Floats, least: float) -> Floats | None:
        """None if the weights have changed too much, or if the fit explains under about `least` of z's squares."""
        weights, inverse = np.square(roots / self.first_roots).astype(np.float32), self.inverse
        direction = residual = self._gradient(roots, z) @ inverse
        solution = np.zeros(len(residual))
        size = first_size = residual @ residual
        if size < least:
            return None
        for _ in range(len(residual) // _COLUMNS_PER_STEP):
            image = self._gram_times(weights, inverse @ direction) @ inverse
            if not (curvature := direction @ image) * _MOST_FLATTENING > size:
                break
            solution += size / curvature * direction
            residual = residual - size / curvature * image
            size, last_size = residual @ residual, size
            if size < _TOLERANCE**2 * first_size:
                return inverse @ solution
            direction = residual + size / last_size * direction
        return None

    def _gradient(self, roots: Floats, z: Floats) -> Floats:
        """In double precision, since its terms cancel."""
        pulls = roots * z
        return np.asarray(sum(by_rows(lambda rows: pulls[rows] @ self.x[rows], self.x)))

    def _gram_times(self, weights: Floats, vector: Floats) -> Floats:
        rounded = vector.astype(np.float32)

        def of_block(part: tuple[slice, Floats]) -> Floats:
            rows, block = part
            return np.asarray(np.dot(np.dot(block, rounded) * weights[rows], block))

        return np.asarray(np.sum(in_threads(of_block, self.blocks), axis=0, dtype=np.float64))
