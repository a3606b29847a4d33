"""The kinds of member. Each has a row of settings, from the stiffest to the most flexible, that one fit can serve."""

import math
from collections.abc import Callable, Sequence
from typing import ClassVar

import attrs
import numpy as np

from tidyimb.core.arrays import Floats
from tidyimb.formula.design import INTERCEPT
from tidyimb.models.engine import EngineFit, Problem
from tidyimb.models.kernel.nystrom import Nystrom
from tidyimb.models.linear.glmnet import PenalisedFit
from tidyimb.models.linear.spec import linear_reg, logistic_reg, multinom_reg
from tidyimb.models.neural.numpy_mlp import NumpyMlp
from tidyimb.models.spec import ModelSpec
from tidyimb.numerics.encodings import Method
from tidyimb.numerics.ridge_path import Targets, ridge_path


@attrs.frozen(eq=False)
class FitPath:
    """A member's fits to one fold, one for each setting that was asked for."""

    predict: Callable[[Floats], list[Floats]]
    fit_at: Callable[[int], EngineFit]  # by position

    @classmethod
    def of(cls, fits: Sequence[EngineFit]) -> "FitPath":
        return cls(lambda x: [fit.predict(x) for fit in fits], fits.__getitem__)


@attrs.frozen
class Member:
    argument: ClassVar[str]  # of its model, of which the settings are values

    name: str
    method: Method  # how its columns are encoded
    settings: tuple[float, ...]
    most_rows: int  # of a fold; beyond that, the commoner classes are thinned

    def fit(self, problem: Problem, settings: Sequence[float]) -> FitPath:
        raise NotImplementedError

    def spec(self, problem: Problem, width: int, setting: float) -> ModelSpec:
        """The ordinary model that it is, when fitted to so many encoded columns of these rows."""
        raise NotImplementedError


@attrs.frozen
class Trees(Member):
    """A booster, whose settings are its first trees, or a forest with just one."""

    argument = "trees"

    model: ModelSpec
    column_share: float | None = None  # that each split tries

    def fit(self, problem: Problem, settings: Sequence[float]) -> FitPath:
        sizes = [int(size) for size in settings]
        spec = self.spec(problem, len(problem.names), sizes[-1])
        fit = spec._backend.fit(problem, spec._all_arguments)
        return FitPath(
            lambda x: [each.values for each in fit.evaluate_reduced(x, sizes)],
            lambda position: fit.reduced(sizes[position]),
        )

    def spec(self, problem: Problem, width: int, setting: float) -> ModelSpec:
        model = self.model.set_args(trees=int(setting))
        if problem.weights is not None and "replace" in model.engine_args:
            model = model.set_args(replace=True)  # a forest's weights are the rows' chances of being drawn
        return (
            model if self.column_share is None else model.set_args(mtry=math.ceil(self.column_share * width))
        )


@attrs.frozen
class PathMember(Member):
    """One whose engine gives a fit for each setting."""

    engine: ClassVar[Nystrom | NumpyMlp]

    model: ModelSpec

    def fit(self, problem: Problem, settings: Sequence[float]) -> FitPath:
        return FitPath.of(self.engine.fit_path(problem, self.model._all_arguments, settings))

    def spec(self, problem: Problem, width: int, setting: float) -> ModelSpec:
        return self.model.set_args(**{self.argument: setting})


@attrs.frozen
class Kernel(PathMember):
    argument = "penalty"
    engine = Nystrom()


@attrs.frozen
class Network(PathMember):
    argument = "epochs"
    engine = NumpyMlp()


@attrs.frozen
class Ridge(Member):
    argument = "penalty"

    def fit(self, problem: Problem, settings: Sequence[float]) -> FitPath:
        targets = Targets.of(problem.y, len(problem.classes), problem.weights)
        terms = [INTERCEPT, *problem.names]
        path = zip(ridge_path(problem.x, targets, settings), settings, strict=True)
        return FitPath.of(
            [
                PenalisedFit(problem.classes, terms, coefficients, penalty, np.nan, 0, len(problem.y), [])
                for coefficients, penalty in path
            ]
        )

    def spec(self, problem: Problem, width: int, setting: float) -> ModelSpec:
        model = {0: linear_reg, 2: logistic_reg}.get(len(problem.classes), multinom_reg)
        unit = Targets.of(problem.y, len(problem.classes), problem.weights).unit  # glmnet divides by it
        return model(penalty=setting * unit, mixture=0).set_engine("glmnet", standardize=False)
