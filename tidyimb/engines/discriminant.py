"""The "MASS" engines: each class is a normal distribution, with a shared covariance or its own."""

import math
from itertools import compress
from typing import Self

import attrs
import numpy as np

from tidyimb.core.arrays import Floats
from tidyimb.core.checks import OneOf
from tidyimb.core.errors import DataError
from tidyimb.core.limits import check_size
from tidyimb.core.text import counted, listing
from tidyimb.core.threads import in_threads, one_blas_thread
from tidyimb.engines.base import Arguments, Engine, EngineFit, Problem, refuse_arguments, setting
from tidyimb.engines.coefficients import announce, collinearity_note
from tidyimb.engines.inputs import (
    require_moderate_values,
    varying_columns,
)
from tidyimb.engines.least_squares import (
    by_rows,
    independent_columns,
    linear_predictor,
    triangle,
    triangular_factor,
)
from tidyimb.engines.likelihoods import softmax
from tidyimb.engines.priors import class_priors, constant_note, prior_lines, rows_by_class

_FLAT = 1e-4  # MASS ignores a direction of the standardised columns that has less spread than this
_COLLINEAR = 1e-7
_COLUMNS_AT_ONCE = 8
_ROWS_WORTH_THREADS = 20_000  # in each class


@attrs.frozen(eq=False)
class DiscriminantFit(EngineFit):
    classes: tuple[str, ...]
    priors: Floats
    means: Floats  # a row for each class
    offsets: Floats  # the part of each class's score that is the same for every row
    notes: list[str]

    def describe(self) -> str:
        return prior_lines(self.classes, self.priors, self.notes)


@attrs.frozen(eq=False)
class LinearDiscriminantFit(DiscriminantFit):
    slopes: Floats  # a column for each class, applied to the distance from the first class's mean

    def predict(self, x: Floats) -> Floats:
        def of_rows(rows: slice) -> Floats:
            return softmax(linear_predictor(x[rows] - self.means[0], self.slopes) + self.offsets)

        return np.concatenate(by_rows(of_rows, x, passes=4))


@attrs.frozen(eq=False)
class QuadraticDiscriminantFit(DiscriminantFit):
    whiteners: Floats  # for each class, the matrix that makes its columns uncorrelated, with variance 1

    def predict(self, x: Floats) -> Floats:
        def of_rows(rows: slice) -> Floats:
            by_class = zip(self.means, self.whiteners, strict=True)
            distances = np.array([_squared_lengths(x[rows] - mean, whitener) for mean, whitener in by_class])
            return softmax(self.offsets - distances.T / 2)

        return np.concatenate(by_rows(of_rows, x, passes=4))


def _squared_lengths(x: Floats, whitener: Floats) -> Floats:
    """Of the whitened rows. A whitener is a triangle, so its first columns need only the first predictors."""
    total = np.zeros(len(x))
    for start in range(0, whitener.shape[1], _COLUMNS_AT_ONCE):
        part = whitener[:, start : start + _COLUMNS_AT_ONCE]
        needed = np.flatnonzero(part.any(axis=1))[-1] + 1
        white = linear_predictor(x[:, :needed], part[:needed])
        total += np.einsum("ij,ij->i", white, white)
    return total


@attrs.frozen(eq=False)
class _Scatter:
    """A class's size and mean, and the triangular root of its sums of squares and products."""

    count: int
    mean: Floats
    root: Floats

    @classmethod
    def by_class(cls, problem: Problem) -> list[Self]:
        x, groups = problem.x, rows_by_class(problem)
        check_size(len(groups) * x.shape[1], x.shape[1], "Use fewer predictors or classes.")
        order, counts = np.concatenate(groups), [len(rows) for rows in groups]
        cuts = np.cumsum(counts[:-1])
        centred, means = np.empty(x.shape, order="F"), np.empty((len(groups), x.shape[1]))

        def centre(position: int) -> None:
            column = centred[:, position]
            x[:, position].take(order, out=column, mode="clip")  # "clip" skips a copy and a check of the rows
            for code, values in enumerate(np.split(column, cuts)):
                # A constant must come out as exact zeros.
                varies = values[0] != values[-1] or values.min() < values.max()
                means[code, position] = values.sum() / len(values) if varies else values[0]
                values -= means[code, position]

        in_threads(centre, range(x.shape[1]), worthwhile=len(x) > _ROWS_WORTH_THREADS * len(groups))
        roots = [triangular_factor(rows, None) for rows in np.split(centred, cuts)]
        return [cls(*parts) for parts in zip(counts, means, roots, strict=True)]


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
                f"Each class has a single value of {listing(flat)}, which alone tells classes apart. "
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
            whiteners[code, kept] = np.linalg.inv(root)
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
            f"Class {level!r} has {counted(count, 'row')}, but its own covariance of {counted(len(names), 'column')} "
            f"needs at least {len(names) + 1}. Use fewer predictors, or discrim_linear()."
        )
    if dependent := list(compress(names, ~independent_columns(root, _COLLINEAR))):
        raise DataError(
            f"Within class {level!r}, these are constant or collinear: {listing(dependent)}. "
            "Drop or pool them, or use discrim_linear()."
        )
