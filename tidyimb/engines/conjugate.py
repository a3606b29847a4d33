"""A series of least-squares fits to many columns, under weights that change, without a Gram matrix for each."""

from typing import Self

import attrs
import numpy as np

from tidyimb.core.arrays import Floats
from tidyimb.core.threads import in_threads
from tidyimb.engines.least_squares import (
    by_rows,
    check_width,
    cross_products,
    factor_from_gram,
    inverse_triangle,
    row_blocks,
)

_MANY_COLUMNS = 128
_COLUMNS_PER_STEP = 10  # a Gram matrix costs about a step for each so many
_TOLERANCE = 1e-5  # Newton's later steps shrink what this leaves to under 1e-7
# Single precision serves within these limits.
_LARGEST_SQUARES = 1e16
_MOST_INFLATION = 1e4  # of a coefficient's variance, by the other columns
_MOST_FLATTENING = 1e3  # of any direction, since the first weights


@attrs.frozen(eq=False)
class ConjugateGradients:
    """Products are in single precision, and the Gram matrix under the first weights is the preconditioner."""

    x: Floats
    blocks: list[tuple[slice, Floats]]
    inverse: Floats  # of that matrix's triangular factor

    @classmethod
    def suits(cls, x: Floats) -> bool:
        return x.shape[1] >= _MANY_COLUMNS and len(row_blocks(x)) > 1

    @classmethod
    def of(cls, x: Floats, roots: Floats) -> Self | None:
        """None unless the columns are far from collinear. `roots` are those of the first weights."""
        check_width(x)

        def rounded(rows: slice) -> tuple[tuple[slice, Floats], Floats]:
            block = x[rows].astype(np.float32)
            return (rows, block), cross_products(block, roots[rows].astype(np.float32))

        with np.errstate(over="ignore", invalid="ignore"):
            blocks, parts = zip(*by_rows(rounded, x), strict=True)
            gram = sum(parts, np.zeros(parts[0].shape))
        squares = gram.diagonal()
        is_moderate = ((squares > 1 / _LARGEST_SQUARES) & (squares < _LARGEST_SQUARES)).all()
        if not is_moderate or (upper := factor_from_gram(gram, len(gram))) is None:
            return None
        inverse = inverse_triangle(upper)
        inflation = np.vecdot(inverse, inverse) * squares
        return cls(x, list(blocks), inverse) if inflation.max() < _MOST_INFLATION else None

    def solve(self, roots: Floats, z: Floats, least: float) -> Floats | None:
        """The fit of `z` by the rows times `roots`.

        None if the weights have changed too much, or if it would explain under about `least` of the squares of `z`.
        """
        weights, pulls = np.square(roots).astype(np.float32), roots * z
        residual = sum(by_rows(lambda rows: pulls[rows] @ self.x[rows], self.x)) @ self.inverse
        solution, direction = np.zeros(len(residual)), residual
        size = first_size = residual @ residual
        if size < least:
            return None
        for _ in range(len(residual) // _COLUMNS_PER_STEP):
            image = self._gram_times(weights, self.inverse @ direction) @ self.inverse
            if not (curvature := direction @ image) * _MOST_FLATTENING > size:
                break
            solution += size / curvature * direction
            residual = residual - size / curvature * image
            size, last_size = residual @ residual, size
            if size < _TOLERANCE**2 * first_size:
                return self.inverse @ solution
            direction = residual + size / last_size * direction
        return None

    def _gram_times(self, weights: Floats, vector: Floats) -> Floats:
        rounded = vector.astype(np.float32)

        def of_block(part: tuple[slice, Floats]) -> Floats:
            rows, block = part
            return np.asarray(np.dot(np.dot(block, rounded) * weights[rows], block))

        return np.asarray(np.sum(in_threads(of_block, self.blocks), axis=0, dtype=np.float64))
