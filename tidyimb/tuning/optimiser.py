"""Asking bayesian-optimization for the next candidate."""

from collections.abc import Mapping
from itertools import chain
from typing import Any

import numpy as np
import polars as pl

from tidyimb.core.arrays import Floats
from tidyimb.core.errors import every_warning
from tidyimb.core.threads import one_thread
from tidyimb.data.frames import pick
from tidyimb.dials.parameter import Parameter

_NOISE = 1e-3  # as a share of the variance of the results
_SUGGESTIONS, _RANDOM_TRIES = 3, 1000


class Optimiser:
    """Searches a unit cube, with an axis for each numeric parameter and for each value of a qualitative one."""

    def __init__(self, parameters: Mapping[str, Parameter], seed: int) -> None:
        self._parameters, self._random = parameters, np.random.RandomState(seed)
        self._ends = np.cumsum([len(parameter.values or [0]) for parameter in parameters.values()])

    def suggest(self, grid: pl.DataFrame, gains: Floats) -> dict[str, Any] | None:
        """A candidate that is not in `grid`, or None if none seems to be left."""
        from bayes_opt import BayesianOptimization
        from bayes_opt.acquisition import ExpectedImprovement

        axes = {f"{axis:06}": (0.0, 1.0) for axis in range(self._ends[-1])}
        model = BayesianOptimization(
            None,
            axes,
            ExpectedImprovement(xi=0),
            random_state=self._random,
            verbose=0,
            allow_duplicate_points=False,
        )
        model.set_gp_params(alpha=_NOISE)
        tried = dict(zip(pick(grid, self._parameters).iter_rows(), gains, strict=True))

        def register(point: Floats, gain: float) -> None:
            if point not in model.space:
                model.register(point, gain)

        suggested = (np.array([*model.suggest().values()]) for _ in range(_SUGGESTIONS))
        with every_warning(), one_thread():  # it warns of points outside the ranges, and of a flat fit
            for values, gain in tried.items():
                register(self._point(values), gain)
            # Rounding can turn a new point into a candidate that has been tried.
            for point in chain(suggested, self._random.uniform(size=(_RANDOM_TRIES, len(axes)))):
                if (values := self._values(point)) not in tried:
                    return dict(zip(self._parameters, values, strict=True))
                register(point, tried[values])
        return None

    def _point(self, values: tuple[Any, ...]) -> Floats:
        return np.concatenate(
            [
                parameter.to_unit([value])
                if parameter.values is None
                else [value == each for each in parameter.values]
                for parameter, value in zip(self._parameters.values(), values, strict=True)
            ]
        ).astype(np.float64)

    def _values(self, point: Floats) -> tuple[Any, ...]:
        return tuple(
            parameter.from_unit(part.clip(0, 1))[0]
            if parameter.values is None
            else parameter.values[part.argmax()]
            for parameter, part in zip(
                self._parameters.values(), np.split(point, self._ends[:-1]), strict=True
            )
        )
