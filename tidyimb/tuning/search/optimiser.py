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
_LENGTH_SCALES = (0.15, 20)  # a few results are fitted best by a scale near 0, which predicts nothing


class Optimiser:
    """Searches a unit cube, with an axis for each parameter. Qualitative values lie along theirs in order."""

    def __init__(self, parameters: Mapping[str, Parameter], seed: int) -> None:
        self._parameters, self._random = parameters, np.random.RandomState(seed)

    def suggest(self, grid: pl.DataFrame, gains: Floats) -> dict[str, Any] | None:
        """A candidate that is not in `grid`, or None if none seems to be left."""
        from bayes_opt import BayesianOptimization
        from bayes_opt.acquisition import ExpectedImprovement
        from sklearn.gaussian_process.kernels import Matern

        axes = {f"{axis:06}": (0.0, 1.0) for axis in range(len(self._parameters))}
        model = BayesianOptimization(
            None,
            axes,
            ExpectedImprovement(xi=0),
            random_state=self._random,
            verbose=0,
            allow_duplicate_points=False,
        )
        model.set_gp_params(
            kernel=Matern(np.ones(len(axes)), _LENGTH_SCALES, nu=2.5), alpha=_NOISE, n_restarts_optimizer=0
        )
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
        pairs = zip(self._parameters.values(), values, strict=True)
        return np.concatenate([parameter.to_unit([value]) for parameter, value in pairs])

    def _values(self, point: Floats) -> tuple[Any, ...]:
        pairs = zip(self._parameters.values(), point.clip(0, 1), strict=True)
        return tuple(parameter.from_unit(position)[0] for parameter, position in pairs)
