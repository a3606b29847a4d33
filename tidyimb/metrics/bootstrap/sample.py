"""The rows that an interval is computed from."""

from collections.abc import Sequence
from functools import cached_property
from typing import TypeAlias

import attrs
import numpy as np

from tidyimb.core.arrays import Floats, Ints
from tidyimb.core.errors import DataError
from tidyimb.metrics.bootstrap.units import Units
from tidyimb.metrics.scored import ScoredClasses, ScoredNumbers

ScoredRows: TypeAlias = ScoredClasses | ScoredNumbers

_MAX_ROWS = 2**53  # past this, counts are no longer exact
_MAX_RARE_CLASSES = 10


@attrs.frozen(eq=False)
class ScoredSample:
    """The same rows, as scored by one model or two. A regression counts as one class."""

    models: Sequence[ScoredRows]
    has_frequencies: bool
    units: Units | None = None  # the groups or blocks to resample, if the rows are related

    @cached_property
    def sizes(self) -> Ints:
        """How many cases each row stands for."""
        first = self.models[0]
        if first.weights is None or not self.has_frequencies:
            return np.ones(len(first.truth), np.int64)
        if (total := first.weights.sum()) > _MAX_ROWS:
            raise DataError(
                f"The frequency weights add up to {total:.3g}, which is too many rows to resample."
            )
        return first.weights.astype(np.int64)

    @property
    def importance(self) -> Floats | None:
        return None if self.has_frequencies else self.models[0].weights

    @cached_property
    def classes(self) -> Ints:
        first = self.models[0]
        if isinstance(first, ScoredClasses):
            return first.truth.astype(np.int64, copy=False)
        return np.zeros(len(first.truth), np.int64)

    @cached_property
    def class_sizes(self) -> Floats:
        first = self.models[0]
        count = len(first.levels) if isinstance(first, ScoredClasses) else 1
        return np.bincount(self.classes, self.sizes, minlength=count).astype(np.float64)

    @cached_property
    def rare_classes(self) -> list[int]:
        """The classes in which one more row matters most. A level that nothing uses is not among them."""
        first, in_use = self.models[0], self.class_sizes > 0
        if not isinstance(first, ScoredClasses):
            return [0]
        for model in self.models:
            assert isinstance(model, ScoredClasses)
            in_use[model.predicted] = True
        in_use[0] |= first.event_only
        in_use[1] |= first.event_only and not in_use[1:].any()
        by_size = self.class_sizes.argsort(kind="stable")
        rarest = by_size[in_use[by_size]][:_MAX_RARE_CLASSES].tolist()
        return sorted({*rarest, 0} if in_use[0] else rarest)

    def effective_weights(self, codes: Ints, count: int) -> tuple[Floats, Floats]:
        """For each code, the weight to give an unseen row, and the effective number of rows of that weight.

        The weight is the mean of the weights, weighted by their squares, as in a variance.
        """
        sizes = np.bincount(codes, self.sizes, count).astype(np.float64)
        if self.importance is None:
            return np.ones(count), sizes
        scale = self.importance.max()  # so that the powers do not overflow
        totals, squares, cubes = (
            np.bincount(codes, (self.importance / scale) ** k, count) for k in (1, 2, 3)
        )
        means = np.divide(totals, sizes, out=np.full(count, totals.sum() / sizes.sum()), where=sizes > 0)
        unevenness = np.divide(cubes, squares * means, out=np.ones(count), where=cubes > 0)
        # A few rows often miss the heavy weights, so theirs are taken to be as uneven as the rest.
        unevenness = np.maximum(unevenness, np.average(unevenness, weights=sizes))
        return means * unevenness * scale, sizes / unevenness
