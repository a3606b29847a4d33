"""The "MASS" engines: each class is a normal distribution, with a shared covariance or its own."""

import math
from itertools import compress
from typing import Self

import attrs
import numpy as np

from tidyimb.core.arrays import Floats, Ints, rows_by_code
from tidyimb.core.checks import OneOf
from tidyimb.core.errors import DataError
from tidyimb.core.limits import check_size
from tidyimb.core.saved import saved_as
from tidyimb.core.text import format_list, pluralize
from tidyimb.core.threads import in_threads, one_blas_thread
from tidyimb.models.bayes.priors import (
    class_priors,
    constant_note,
    prior_lines,
    probabilities_by_rows,
)
from tidyimb.models.coefficients import announce, collinearity_note
from tidyimb.models.engine import Arguments, Engine, EngineFit, Problem, refuse_arguments, setting
from tidyimb.models.problem_checks import (
    require_moderate_values,
    varying_columns,
)
from tidyimb.numerics.least_squares import (
    cross_products,
    factor_from_gram,
    factor_from_rows,
    independent_columns,
    inverse_triangle,
    linear_predictor,
    row_blocks,
    tiled_product,
    triangle,
)

_FLAT = 1e-4  # MASS ignores a direction of the standardised columns that has less spread than this
_COLLINEAR = 1e-7


@attrs.frozen(eq=False)
class DiscriminantFit(EngineFit):
    classes: tuple[str, ...]
    priors: Floats
    means: Floats  # a row for each class
    offsets: Floats  # the part of each class's score that is the same for every row
    notes: list[str]

    def describe(self) -> str:
        return prior_lines(self.classes, self.priors, self.notes)


@saved_as("engine.linear_discriminant")
@attrs.frozen(eq=False)
class LinearDiscriminantFit(DiscriminantFit):
    slopes: Floats  # a column for each class, applied to the distance from the first class's mean

    def predict(self, x: Floats) -> Floats:
        def scores_of(rows: Floats) -> Floats:
            return linear_predictor(rows - self.means[0], self.slopes) + self.offsets

        return probabilities_by_rows(scores_of, x, len(self.classes))


@saved_as("engine.quadratic_discriminant")
@attrs.frozen(eq=False)
class QuadraticDiscriminantFit(DiscriminantFit):
    whiteners: Floats  # for each class, the matrix that makes its columns uncorrelated, with variance 1

    def predict(self, x: Floats) -> Floats:
        def scores_of(rows: Floats) -> Floats:
            by_class = zip(self.means, self.whiteners, strict=True)
            whitened = (tiled_product(rows, whitener, mean) for mean, whitener in by_class)
            distances: Floats = np.array([np.einsum("ij,ij->i", white, white) for white in whitened])
            return self.offsets - distances.T / 2

        return probabilities_by_rows(scores_of, x, len(self.classes))


@attrs.frozen(eq=False)
class _Scatter:
    """A class's size and mean, and the triangular root of its sums of squares and products."""

    count: int
    mean: Floats
    root: Floats

    @classmethod
    def by_class(cls, problem: Problem) -> list[Self]:
        """Measuring from a class's first row makes a constant exactly 0. A column of ones then takes out the mean."""
        x, groups = problem.x, rows_by_code(problem.codes, len(problem.classes))
        check_size(len(groups) * x.shape[1], x.shape[1], "Use fewer predictors or classes.")
        origins, width = x[[rows[0] for rows in groups]], x.shape[1] + 1

        def grams_of(part: slice) -> Floats:
            members = [rows[slice(*rows.searchsorted([part.start, part.stop]))] for rows in groups]
            return np.array([cross_products(block, None) for block in _shifted(x, members, origins)])

        grams = np.sum(in_threads(grams_of, row_blocks(x, outputs=len(groups))), axis=0)
        scatters = []
        for rows, origin, gram in zip(groups, origins, grams, strict=True):
            if (upper := factor_from_gram(gram, width)) is None:
                upper = factor_from_rows(_shifted(x, [rows], origin[None])[0], None)
            scatters.append(cls(len(rows), origin + gram[0, 1:] / len(rows), upper[1:, 1:]))
        return scatters


def _shifted(x: Floats, groups: list[Ints], origins: Floats) -> list[Floats]:
    """For each group of rows, a column of ones and their distances from its origin."""
    order = np.concatenate(groups)
    columns = np.empty((x.shape[1] + 1, len(order)))
    columns[0] = 1
    x.T.take(order, axis=1, out=columns[1:], mode="clip")  # "clip" skips a copy and a check of the rows
    blocks = np.split(columns.T, np.cumsum([len(rows) for rows in groups[:-1]], dtype=np.int64))
    for block, origin in zip(blocks, origins, strict=True):
        block[:, 1:] -= origin
    return blocks


class Discriminant(Engine):
    name = "MASS"
    library = "NumPy"
    modes = ("classification",)
    arguments = ("prior", "method")
    missing = "drop"

    def class_balance(self, problem: Problem, arguments: Arguments) -> Floats | None:
        return class_priors(problem, arguments)

    def check(self, arguments: Arguments) -> None:
        refuse_arguments(self, arguments, "penalty", "regularization_method")
        OneOf("moment", "mle").check("method", setting(arguments, "method", "moment"))


class LinearDiscriminant(Discriminant):
    @one_blas_thread()
    def fit(self, problem: Problem, arguments: Arguments) -> LinearDiscriminantFit:
        require_moderate_values(problem)
        priors, varying = class_priors(problem, arguments), varying_columns(problem)
        names, rows = list(compress(problem.names, varying)), len(problem.y)
        if rows == len(priors):
            raise DataError("Every class has 1 row, so there is no spread to estimate.")
        scatters = _Scatter.by_class(problem)
        pooled = triangle(np.vstack([scatter.root[:, varying] for scatter in scatters]))
        pooled /= math.sqrt(rows - len(priors) * _is_unbiased(arguments))
        spreads = np.linalg.norm(pooled, axis=0)
        if flat := list(compress(names, spreads == 0)):
            raise DataError(
                f"Each class has a single value of {format_list(flat)}, which alone tells classes apart. "
                "Check for a leak of the outcome, and leave it out."
            )

        _, sizes, directions = np.linalg.svd(pooled / spreads)
        whitener = np.zeros((len(varying), np.count_nonzero(sizes > _FLAT)))
        whitener[varying] = directions[sizes > _FLAT].T / sizes[sizes > _FLAT] / spreads[:, None]
        means = np.array([scatter.mean for scatter in scatters])
        centres = (means - means[0]) @ whitener
        collinear = collinearity_note(
            names, independent_columns(pooled, _FLAT), "ignores the directions in which no class varies"
        )
        return LinearDiscriminantFit(
            classes=problem.classes,
            priors=priors,
            means=means,
            offsets=np.log(priors) - (centres**2).sum(axis=1) / 2,
            slopes=whitener @ centres.T,
            notes=announce([constant_note(problem, varying), collinear]),
        )


class QuadraticDiscriminant(Discriminant):
    @one_blas_thread()
    def fit(self, problem: Problem, arguments: Arguments) -> QuadraticDiscriminantFit:
        require_moderate_values(problem)
        priors = class_priors(problem, arguments)
        varying_columns(problem)
        scatters = _Scatter.by_class(problem)
        means = np.array([scatter.mean for scatter in scatters])
        every_direction = np.vstack([*(scatter.root for scatter in scatters), means - means[0]])
        kept = independent_columns(triangle(every_direction), _COLLINEAR)
        names = list(compress(problem.names, kept))

        whiteners, offsets = np.zeros((len(priors), len(kept), len(names))), np.log(priors)
        for code, scatter in enumerate(scatters):
            root = triangle(scatter.root[:, kept])
            _require_covariance(problem.classes[code], scatter.count, root, names)
            root /= math.sqrt(scatter.count - _is_unbiased(arguments))
            whiteners[code, kept] = inverse_triangle(root)
            offsets[code] -= np.log(np.abs(root.diagonal())).sum()
        return QuadraticDiscriminantFit(
            classes=problem.classes,
            priors=priors,
            means=means,
            offsets=offsets,
            whiteners=whiteners,
            notes=announce([collinearity_note(problem.names, kept, "leaves them out")]),
        )


def _is_unbiased(arguments: Arguments) -> bool:
    return arguments.get("method") != "mle"


def _require_covariance(level: str, count: int, root: Floats, names: list[str]) -> None:
    if count <= len(names):
        raise DataError(
            f"Class {level!r} has {pluralize(count, 'row')}, but its own covariance of "
            f"{pluralize(len(names), 'column')} needs at least {len(names) + 1}. "
            "Use fewer predictors, or discrim_linear()."
        )
    if dependent := list(compress(names, ~independent_columns(root, _COLLINEAR))):
        raise DataError(
            f"Within class {level!r}, these are constant or collinear: {format_list(dependent)}. "
            "Drop or pool them, or use discrim_linear()."
        )
