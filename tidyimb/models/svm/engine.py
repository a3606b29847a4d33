"""The "kernlab" and "LiblineaR" engines: their arguments, in the terms of scikit-learn's libsvm and liblinear."""

from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING, Any, Literal

import attrs
import numpy as np

from tidyimb.core.arrays import Floats
from tidyimb.core.checks import FLAG, POSITIVE, Number, OneOf, check_type
from tidyimb.core.errors import ArgumentError, DataError, every_warning, warn
from tidyimb.core.estimators import GLOBAL_GENERATORS, translate_errors
from tidyimb.core.libraries import SKLEARN
from tidyimb.core.random import Stream
from tidyimb.data.outcome import find_class
from tidyimb.models.coordinates import Coordinates, in_safe_range
from tidyimb.models.engine import Arguments, Engine, Problem, setting
from tidyimb.models.svm import platt
from tidyimb.models.svm.classification import fit_classification
from tidyimb.models.svm.fits import SvmFit, fit_regression
from tidyimb.models.svm.kernel import Kernel, Trainer

if TYPE_CHECKING:
    from tidyimb.dials.parameter import Parameter

_MOST_LIBSVM_STEPS = 10_000_000  # libsvm's own limit, which scikit-learn lifts
_MOST_LIBLINEAR_PASSES = 20_000

# By LiblineaR's `type`. 1 and 2 have one optimum, as have 11 and 12, and the primal solver finds it fastest.
_CLASSIFIERS: dict[int, dict[str, Any]] = {
    1: {"dual": False},
    2: {"dual": False},
    3: {"dual": True, "loss": "hinge"},
    5: {"dual": False, "penalty": "l1"},
}
_REGRESSORS: dict[int, dict[str, Any]] = {
    11: {"dual": False, "loss": "squared_epsilon_insensitive"},
    12: {"dual": False, "loss": "squared_epsilon_insensitive"},
    13: {"dual": True, "loss": "epsilon_insensitive"},
}


class SupportVectors(Engine):
    nominal = "codes"
    takes_weights = True
    fits_single_rows = True
    probability_folds = platt.FOLDS
    is_random = True
    class_weights: str  # what R calls that argument

    def class_balance(self, problem: Problem, arguments: Arguments) -> Floats | None:
        return np.bincount(problem.codes, self._weights(problem, arguments)).astype(np.float64)

    def check(self, arguments: Arguments) -> None:
        FLAG.check("scaled", setting(arguments, "scaled", True))
        weights = setting(arguments, self.class_weights, {})
        check_type(self.class_weights, weights, Mapping, 'a mapping such as {"Died": 4}')
        for weight in weights.values():
            POSITIVE.check(self.class_weights, weight)

    def parameters(self, arguments: Arguments, mode: str) -> Mapping[str, "Parameter"]:
        from tidyimb.dials import model_parameters as dials

        ranges = {
            "offset": dials.kernel_offset(),
            "degree": attrs.evolve(dials.degree_int(), name="degree", label="Degree of Interaction"),
        }
        if isinstance(arguments.get(self.class_weights), Mapping):  # a lone number would be refused
            ranges[self.class_weights] = dials.class_weights()
        return ranges

    def trainer(self, problem: Problem, points: Floats, arguments: Arguments) -> Trainer:
        raise NotImplementedError

    def fit(self, problem: Problem, arguments: Arguments) -> SvmFit:
        from sklearn.exceptions import ConvergenceWarning

        unused, mode = ("margin", "regression") if problem.classes else (self.class_weights, "classification")
        if arguments.get(unused) is not None:
            raise ArgumentError(f"`{unused}` applies only to {mode}, so leave it out.")
        scaled = setting(arguments, "scaled", True)
        coordinates = Coordinates.like_kernlab(problem, scaled=scaled)
        points = coordinates.of(problem.x)
        if not in_safe_range(points).all():
            raise DataError("The predictors are too large to use as they are. Leave out scaled=False.")
        trainer, weigh = self.trainer(problem, points, arguments), partial(self._weights, arguments=arguments)
        with every_warning() as caught, translate_errors(trainer.estimator):
            fit = (
                fit_classification(problem, coordinates, points, trainer, weigh, scaled=scaled)
                if problem.classes
                else fit_regression(problem, coordinates, points, trainer, scaled=scaled)
            )
        unconverged = "The solver stopped before it converged. Use a lower `cost`, or a gentler kernel."
        for note in dict.fromkeys(
            unconverged if isinstance(w, ConvergenceWarning) else str(w) for w in caught
        ):
            warn(note)
        return fit

    def _weights(self, problem: Problem, arguments: Arguments) -> Floats:
        factors = np.ones(len(problem.classes))
        for label, factor in setting(arguments, self.class_weights, {}).items():
            factors[problem.classes.index(find_class(label, problem.classes, self.class_weights))] = factor
        weights = problem.scaled_weights
        return factors[problem.codes] * (1 if weights is None else weights)


class Kernlab(SupportVectors):
    name = "kernlab"
    library = "scikit-learn (libsvm)"
    imports = SKLEARN
    releases_gil = True
    class_weights = "class_weights"

    def __init__(self, kernel: Literal["rbf", "poly", "linear"]) -> None:
        self.kernel = kernel
        self.arguments = ("scaled", "class_weights", "tol", "cache", "shrinking", "prob_model")
        self.arguments += ("offset",) if kernel == "poly" else ()

    def check(self, arguments: Arguments) -> None:
        super().check(arguments)
        POSITIVE.check("tol", setting(arguments, "tol", 1))
        Number(at_least=1, at_most=1_000_000).check("cache", setting(arguments, "cache", 1))
        Number().check("offset", setting(arguments, "offset", 1))
        FLAG.check("shrinking", setting(arguments, "shrinking", True))
        if setting(arguments, "prob_model", True) is not True:
            raise ArgumentError(
                "`prob_model` can only be True, since the class follows from the probability."
            )

    def trainer(self, problem: Problem, points: Floats, arguments: Arguments) -> Trainer:
        from sklearn.svm import SVC, SVR

        kernel = self._kernel(points, arguments, problem.seed)
        settings = attrs.asdict(kernel) | {
            "C": setting(arguments, "cost", 1),
            "tol": setting(arguments, "tol", 1e-3),
            "cache_size": setting(arguments, "cache", 200),
            "shrinking": bool(setting(arguments, "shrinking", True)),
            "max_iter": _MOST_LIBSVM_STEPS,
        }
        estimator = (
            SVC(**settings) if problem.classes else SVR(**settings, epsilon=setting(arguments, "margin", 0.1))
        )
        return Trainer(kernel, estimator, thread_safe=True)

    def _kernel(self, points: Floats, arguments: Arguments, seed: int) -> Kernel:
        if self.kernel == "rbf":
            return Kernel("rbf", arguments["rbf_sigma"] or estimate_sigma(points, Stream(seed)))
        return Kernel(
            self.kernel,
            gamma=setting(arguments, "scale_factor", 1),
            degree=int(setting(arguments, "degree", 1)),
            coef0=setting(arguments, "offset", 1),
        )


class Liblinear(SupportVectors):
    name = "LiblineaR"
    library = "scikit-learn (liblinear)"
    imports = SKLEARN
    arguments = ("scaled", "wi", "type", "epsilon", "bias")
    class_weights = "wi"

    def check(self, arguments: Arguments) -> None:
        super().check(arguments)
        POSITIVE.check("epsilon", setting(arguments, "epsilon", 1))
        Number().check("bias", setting(arguments, "bias", 1))

    def fit(self, problem: Problem, arguments: Arguments) -> SvmFit:
        with GLOBAL_GENERATORS:  # even a solver that draws nothing sets the seed
            return super().fit(problem, arguments)

    def trainer(self, problem: Problem, points: Floats, arguments: Arguments) -> Trainer:
        from sklearn.svm import LinearSVC, LinearSVR

        types = _CLASSIFIERS if problem.classes else _REGRESSORS
        chosen, bias = setting(arguments, "type", min(types)), setting(arguments, "bias", 1)
        OneOf(*types).check("type", chosen)
        settings = types[chosen] | {
            "C": setting(arguments, "cost", 1),
            "tol": setting(arguments, "epsilon", 1e-4),
            "fit_intercept": bias > 0,
            "intercept_scaling": bias if bias > 0 else 1,
            "max_iter": _MOST_LIBLINEAR_PASSES,
            "random_state": problem.seed,
        }
        estimator = (
            LinearSVC(**settings)
            if problem.classes
            else LinearSVR(**settings, epsilon=setting(arguments, "margin", 0.1))
        )
        draws = settings["dual"] or settings.get("penalty") == "l1"
        return Trainer(Kernel("linear"), estimator, thread_safe=not draws)


def estimate_sigma(points: Floats, stream: Stream) -> float:
    """kernlab's default: midway between the inverses of the outer deciles of the squared distance of two rows."""
    count = len(points)
    squares = np.square(
        points[stream.integers(count, count // 2)] - points[stream.integers(count, count // 2)]
    )
    distances = squares.sum(axis=1)
    if not distances.any():
        return 1 / len(points[0])
    return float(np.mean(1 / np.quantile(distances[distances > 0], [0.1, 0.9])))
