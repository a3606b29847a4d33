"""What a forest's trees, or the fits in another bag, predict for the training rows that they did not see."""

from collections.abc import Mapping
from typing import Any, Self

import attrs
import numpy as np

from tidyimb.core.arrays import Floats


@attrs.frozen(eq=False)
class OutOfBag:
    truth: Floats  # as in `Problem.y`
    values: Floats  # as from `EngineFit.predict`, with NaN for a row that every tree drew
    fewest_trees: int | None  # that any row's prediction rests on; None if these are not a forest's
    is_vote: bool
    smaller: Mapping[int, "OutOfBag"] = attrs.field(factory=dict)  # by the number of trees
    source: str = "out of bag"

    @property
    def error(self) -> tuple[str, float] | None:
        """ranger's, with its name. None if it would say little about some class."""
        known = ~np.isnan(self.values.reshape(len(self.truth), -1)[:, 0])
        truth, values = self.truth[known], self.values[known]
        if not len(truth):
            return None
        if values.ndim == 1:
            with np.errstate(over="ignore"):
                return "mean squared error", float(np.mean((truth - values) ** 2))
        # Heavy weights can put nearly every event in every bag.
        if any(known[self.truth == code].mean() < known.mean() / 2 for code in np.unique(self.truth)):
            return None
        if self.is_vote:
            return "error rate", float(np.mean(values.argmax(axis=1) != truth))
        return "Brier score", float(np.mean((1 - values[np.arange(len(truth)), truth.astype(np.int64)]) ** 2))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(None), ()  # a pickled fit keeps nothing for each row

    def __deepcopy__(self, memo: object) -> Self:
        return self
