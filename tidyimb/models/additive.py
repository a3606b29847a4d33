"""A fit written as a sum of linear terms and trees, from which explanations can be computed exactly."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Self

import attrs
import numpy as np

from tidyimb.core.arrays import Floats, Ints
from tidyimb.numerics.least_squares import linear_predictor

if TYPE_CHECKING:
    from tidyimb.models.trees.inputs import TreeColumns
    from tidyimb.numerics.trees.arrays import Trees


@attrs.frozen(eq=False)
class AdditiveForm:
    """A score for each class, or one for an amount. It has `slopes`, perhaps with `level_effects`, or else `trees`.

    If `is_logit`, the probabilities are the softmax of the scores. Otherwise the scores are the predictions.
    """

    is_logit: bool
    intercepts: Floats
    slopes: Floats | None = None  # a row for each column of `x`
    level_effects: Mapping[int, Floats] = attrs.field(factory=dict)  # for a column of codes, a row for each
    # Each with the matrix that turns a leaf's values into scores.
    trees: Sequence[tuple["Trees", Floats]] = ()
    columns: "TreeColumns | None" = None  # how the trees take `x`

    @classmethod
    def linear(cls, slopes: Floats, intercepts: Floats | float = 0, *, classes: int) -> Self:
        """With one column fewer than there are classes, these are log-odds against the first class."""
        slopes = np.nan_to_num(slopes if slopes.ndim == 2 else slopes[:, None])
        form = cls(classes > 0, np.zeros(slopes.shape[1]) + intercepts, slopes)
        return form.times(np.eye(classes)[1:]) if slopes.shape[1] == classes - 1 else form

    def times(self, matrix: Floats, plus: Floats | float = 0) -> Self:
        """The form of `scores @ matrix + plus`."""
        return attrs.evolve(
            self,
            intercepts=self.intercepts @ matrix + plus,
            slopes=None if self.slopes is None else self.slopes @ matrix,
            level_effects={column: effects @ matrix for column, effects in self.level_effects.items()},
            trees=[(trees, weights @ matrix) for trees, weights in self.trees],
        )

    @property
    def used_columns(self) -> Ints:
        if self.slopes is None:
            return np.unique(np.concatenate([trees.split_columns for trees, _ in self.trees]))
        return np.union1d(np.flatnonzero(self.slopes.any(axis=1)), np.array([*self.level_effects], np.int64))

    def take(self, columns: Ints) -> Self:
        """For an `x` of only these columns. Trees need all of their `used_columns`."""
        effects = self.level_effects
        return attrs.evolve(
            self,
            slopes=None if self.slopes is None else self.slopes[columns],
            level_effects={new: effects[old] for new, old in enumerate(columns.tolist()) if old in effects},
            trees=[(trees.on_columns(columns), weights) for trees, weights in self.trees],
            columns=self.columns and self.columns.take(columns),
        )

    def for_trees(self, x: Floats) -> Floats:
        return x if self.columns is None else self.columns.convert(x)

    def scores(self, x: Floats) -> Floats:
        scores = np.zeros((len(x), len(self.intercepts))) + self.intercepts
        if self.slopes is not None:
            scores += linear_predictor(x, self.slopes)
        for column, effects in self.level_effects.items():
            scores += effects[x[:, column].astype(np.int64)]
        for trees, weights in self.trees:
            scores += linear_predictor(trees.mean(self.for_trees(x)) * len(trees), weights)
        return scores
