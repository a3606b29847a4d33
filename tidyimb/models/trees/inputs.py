"""Predictors, outcomes and arguments as the tree libraries need them."""

from collections.abc import Callable, Mapping, Sequence
from typing import Self

import attrs
import numpy as np

from tidyimb.core.arrays import Floats, Ints, row_blocks
from tidyimb.core.checks import COUNT, Number, OneOf
from tidyimb.core.errors import warn
from tidyimb.core.limits import check_size
from tidyimb.core.saved import saved_as
from tidyimb.core.text import pluralize
from tidyimb.core.threads import in_threads
from tidyimb.models.additive import AdditiveForm
from tidyimb.models.engine import Arguments, Problem, setting
from tidyimb.numerics.float32 import LARGEST, rescaling
from tidyimb.numerics.trees.arrays import Trees

Checks = Mapping[str, Number | OneOf]

SHARE = Number(above=0, at_most=1)
THREADS = attrs.evolve(COUNT, at_most=1024)
MOST_TREES = 100_000
_ROWS_IN_A_BLOCK = 4096  # few enough that a test set keeps several threads busy


def check_given(arguments: Arguments, checks: Checks) -> None:
    for name, rule in checks.items():
        if arguments.get(name) is not None:
            rule.check(name, arguments[name])


def check_class_count(problem: Problem) -> None:
    """The libraries keep a number for each row and class."""
    check_size(len(problem.y), len(problem.classes), "Is the outcome really a class?")


def resolve_mtry(arguments: Arguments, columns: int, default: float) -> int:
    """`mtry`, between 1 and the number of columns."""
    mtry = max(int(setting(arguments, "mtry", default)), 1)
    if mtry > columns:
        warn(f"mtry={mtry} is more than the {pluralize(columns, 'predictor')}, so each split tries them all.")
    return min(mtry, columns)


@saved_as("engine.tree_targets")
@attrs.frozen(eq=False)
class Targets:
    """The outcome as columns whose squared error a tree can minimise.

    For indicators of classes that is the Gini index, and a leaf's mean is its share of each class. Two classes
    need one column. A number is standardised, since the libraries take a tiny variance for none.
    """

    classes: int
    centre: float = 0
    scale: float = 1

    @classmethod
    def learn(cls, problem: Problem) -> Self:
        if problem.classes:
            check_class_count(problem)
            return cls(len(problem.classes))
        centre = float(problem.y.mean())
        return cls(0, centre, float(np.abs(problem.y - centre).mean()) or 1)

    @classmethod
    def exact(cls, problem: Problem) -> Self:
        """Scaled by a power of two alone, so that an outlier costs the other numbers no digits."""
        if problem.classes:
            return cls.learn(problem)
        return cls(0, 0, 2.0 ** (int(np.frexp(np.abs(problem.y).max())[1]) - 1))

    def squared(self, errors: Floats) -> Floats:
        """Squared errors in the outcome's own units."""
        with np.errstate(over="ignore"):
            return errors * self.scale * self.scale

    def encode(self, y: Floats) -> Floats:
        if self.classes > 2:
            return np.asarray(y[:, None] == np.arange(self.classes), np.float64)
        return (y[:, None] - self.centre) / self.scale

    def decode(self, means: Floats) -> Floats:
        if not self.classes:
            return means[:, 0] * self.scale + self.centre
        if self.classes == 2:
            second = means[:, 0].clip(0, 1)
            return np.array([1 - second, second]).T
        shares = means.clip(np.finfo(np.float64).tiny, None)
        return np.asarray(shares / shares.sum(axis=1, keepdims=True))

    def decoded_form(
        self, trees: Trees, weight: float, columns: "TreeColumns", start: float = 0
    ) -> AdditiveForm:
        """`decode` of `start` plus `weight` times the sum of these trees."""
        unit = np.eye(trees.values.shape[1])
        form = AdditiveForm(False, np.full(len(unit), start), trees=[(trees, weight * unit)], columns=columns)
        if self.classes == 2:
            return form.times(np.array([[-1.0, 1.0]]), np.array([1.0, 0.0]))
        return form.times(self.scale * unit, self.centre)


@saved_as("engine.tree_columns")
@attrs.frozen(eq=False)
class TreeColumns:
    """The predictors as float32, which is all that xgboost takes, and what the forests of format 1 cut.

    A column that would not survive that, such as seconds since 1970, is first shifted and scaled.
    """

    rescaled: dict[int, tuple[float, float]]  # centre and spread, by column
    ranks: dict[int, Floats]  # of each level, by column

    @classmethod
    def learn(cls, problem: Problem) -> Self:
        return cls(_rescalings(problem.x, problem.level_counts), {})

    def take(self, columns: Ints) -> Self:
        """For an `x` of only these columns."""
        places = list(enumerate(columns.tolist()))
        return type(self)(
            {new: self.rescaled[old] for new, old in places if old in self.rescaled},
            {new: self.ranks[old] for new, old in places if old in self.ranks},
        )

    def convert(self, x: Floats) -> Floats:
        with np.errstate(over="ignore"):
            narrow = x.astype(np.float32)
            for column, (centre, spread) in self.rescaled.items():
                narrow[:, column] = (x[:, column] - centre) / spread
        return self._with_ranks(narrow, x).clip(-LARGEST, LARGEST, out=narrow)

    def _with_ranks(self, converted: Floats, x: Floats) -> Floats:
        for column, ranks in self.ranks.items():
            codes = np.nan_to_num(x[:, column], nan=-1).astype(np.int64)
            converted[:, column] = np.append(ranks, np.nan)[codes.clip(max=len(ranks))]
        return converted

    def predict_in_blocks(self, predict: Callable[[Floats], Floats], x: Floats) -> Floats:
        """Threads split the rows, never the trees, so that each sum is made in the same order."""
        blocks = row_blocks(len(x), cells=_ROWS_IN_A_BLOCK)
        return np.concatenate(
            in_threads(lambda rows: predict(np.ascontiguousarray(self.convert(x[rows]))), blocks)
        )


@saved_as("engine.exact_columns")
@attrs.frozen(eq=False)
class ExactColumns(TreeColumns):
    """For tidyimb's own trees, which take float64."""

    @classmethod
    def learn(cls, problem: Problem, *, order_levels: bool = False) -> Self:
        """With `order_levels`, levels are ranked by outcome, so that one cut finds a good set of them."""
        ranks = {
            column: _level_ranks(problem, column)
            for column, levels in enumerate(problem.level_counts)
            if order_levels and levels > 2
        }
        return cls({}, ranks)

    def convert(self, x: Floats) -> Floats:
        return self._with_ranks(x.copy(order="F"), x) if self.ranks else x


def _rescalings(x: Floats, level_counts: Sequence[int]) -> dict[int, tuple[float, float]]:
    return {
        column: found
        for column, values in enumerate(x.T)
        if not level_counts[column] and (found := rescaling(values))
    }


def _level_ranks(problem: Problem, column: int) -> Floats:
    """By mean outcome, or for several classes along the first principal component of their shares."""
    known = ~np.isnan(problem.x[:, column])
    codes, levels = problem.x[known, column].astype(np.int64), problem.level_counts[column]
    weights = np.ones(len(codes)) if (given := problem.weights) is None else given[known]
    targets = Targets.learn(problem).encode(problem.y[known])
    sizes = np.bincount(codes, weights, levels)[:, None]
    sums = np.array([np.bincount(codes, weights * target, levels) for target in targets.T]).T
    seen = sizes > 0
    deviations = np.where(seen, sums / np.where(seen, sizes, 1) - sums.sum(axis=0) / (sizes.sum() or 1), 0)
    direction = np.linalg.svd(deviations * np.sqrt(sizes), full_matrices=False)[2][0]
    positions = deviations @ (direction * np.sign(direction[np.abs(direction).argmax()]))
    return np.asarray(positions.argsort(kind="stable").argsort(), np.float64)


def warn_if_no_splits(has_splits: bool, remedy: str = "Lower min_n") -> None:
    if not has_splits:
        warn(
            f"No tree could make a split, so every row gets the same prediction. {remedy}, or use more rows."
        )
