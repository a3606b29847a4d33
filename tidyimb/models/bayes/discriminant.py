"""The "MASS" engines: each class is a normal distribution, with a shared covariance or its own."""

import math
from itertools import compress
from typing import Self

import attrs
import numpy as np

from tidyimb.core.arrays import Floats, rows_by_code
from tidyimb.core.checks import OneOf
from tidyimb.core.errors import DataError
from tidyimb.core.limits import check_size
from tidyimb.core.saved import saved_as
from tidyimb.core.text import format_list, pluralize
from tidyimb.core.threads import one_blas_thread
from tidyimb.models.additive import AdditiveForm
from tidyimb.models.bayes.priors import (
    class_priors,
    constant_note,
    posterior,
    prior_lines,
)
from tidyimb.models.coefficients import collinearity_note, warn_and_keep
from tidyimb.models.engine import Arguments, Engine, EngineFit, Problem, refuse_arguments, setting
from tidyimb.models.problem_checks import (
    require_moderate_values,
    varying_columns,
)
from tidyimb.numerics.least_squares import (
    independent_columns,
    inverse_triangle,
    linear_predictor,
    triangle,
    triangular_factor,
)

_FLAT = 1e-4  # MASS ignores a direction of the standardised columns that has less spread than this
_COLLINEAR = 1e-7
_ROWS_IN_A_TILE = 96  # a multiple of the sizes that BLAS kernels work on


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

        return posterior(scores_of, x)

    def additive_form(self) -> AdditiveForm:
        intercepts = self.offsets - self.means[0] @ self.slopes
        return AdditiveForm.linear(self.slopes, intercepts, classes=len(self.classes))


@saved_as("engine.quadratic_discriminant")
@attrs.frozen(eq=False)
class QuadraticDiscriminantFit(DiscriminantFit):
    whiteners: Floats  # for each class, the matrix that makes its columns uncorrelated, with variance 1

    def predict(self, x: Floats) -> Floats:
        def scores_of(rows: Floats) -> Floats:
            by_class = zip(self.means, self.whiteners, strict=True)
            whitened = (_tiled_product(rows - mean, whitener) for mean, whitener in by_class)
            distances: Floats = np.array([np.einsum("ij,ij->i", white, white) for white in whitened])
            return self.offsets - distances.T / 2

        return posterior(scores_of, x)


def _tiled_product(x: Floats, matrix: Floats) -> Floats:
    """`linear_predictor` at the speed of BLAS, which rounds all rows alike if they come in tiles of one size."""
    tiles = -(-len(x) // _ROWS_IN_A_TILE)
    padded = np.zeros((x.shape[1], tiles, _ROWS_IN_A_TILE))
    padded.reshape(x.shape[1], -1)[:, : len(x)] = x.T
    with np.errstate(over="ignore", invalid="ignore"):
        product = np.ascontiguousarray(matrix.T) @ padded.swapaxes(0, 1)
    return np.asarray(np.hstack(list(product))[:, : len(x)].T)


@attrs.frozen(eq=False)
class Scatter:
    """A class's size and mean, and the triangular root of its sums of squares and products."""

    count: int
    mean: Floats
    root: Floats

    @classmethod
    def by_class(cls, problem: Problem) -> list[Self]:
        """Subtracting a class's first row makes a constant column exactly 0. A column of ones then centres them."""
        x, groups = problem.x, rows_by_code(problem.codes, len(problem.classes))
        check_size(len(groups) * x.shape[1], x.shape[1], "Use fewer predictors or classes.")
        scatters = []
        for rows in groups:
            origin = x[rows[0]]
            shifted = np.vstack([np.ones(len(rows)), x.T.take(rows, axis=1) - origin[:, None]]).T
            upper = triangular_factor(shifted, None)
            scatters.append(cls(len(rows), origin + shifted[:, 1:].mean(axis=0), upper[1:, 1:]))
        return scatters


class Discriminant(Engine):
    name = "MASS"
    library = "NumPy"
    modes = ("classification",)
    arguments: tuple[str, ...] = ("prior", "method")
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
        scatters = Scatter.by_class(problem)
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
            notes=warn_and_keep([constant_note(problem, varying), collinear]),
        )


class QuadraticDiscriminant(Discriminant):
    @one_blas_thread()
    def fit(self, problem: Problem, arguments: Arguments) -> QuadraticDiscriminantFit:
        require_moderate_values(problem)
        priors = class_priors(problem, arguments)
        varying_columns(problem)
        scatters = Scatter.by_class(problem)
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
            notes=warn_and_keep([collinearity_note(problem.names, kept, "leaves them out")]),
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
