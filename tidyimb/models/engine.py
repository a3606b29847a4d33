"""What an engine is given, what it declares, and what it gives back."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, Self, TypeVar

import attrs
import numpy as np
import polars as pl

from tidyimb.core.arrays import Floats, Ints
from tidyimb.core.errors import ArgumentError
from tidyimb.core.libraries import SCIPY
from tidyimb.data.outcome import Classes, Mode, Outcome, count_classes
from tidyimb.data.relations import UNRELATED, RowRelations
from tidyimb.formula.design import Coding
from tidyimb.models.out_of_bag import OutOfBag

if TYPE_CHECKING:
    from tidyimb.dials.parameter import Parameter
    from tidyimb.models.additive import AdditiveForm

Arguments = Mapping[str, Any]
Result = TypeVar("Result")


@attrs.frozen(eq=False)
class Problem:
    """One fit's training rows, as arrays.

    :meth:`Engine.fit` gets one. See :doc:`/own-engines`.

    >>> class Peek(ti.Engine):
    ...     name = "peek"
    ...     def fit(self, problem, arguments):
    ...         print(problem.x.shape, problem.names, problem.classes)
    ...         return ti.null_model().engines["parsnip"].fit(problem, arguments)
    >>> fit = ti.logistic_reg().set_engine(Peek()).fit("Survival ~ .", ti.datasets.haberman())
    (306, 3) ['Age', 'OpYear', 'AxNodes'] ('Died', 'Survived')
    """

    x: Floats
    """The predictors, as float64 in column order. Do not change it."""
    y: Floats
    """The outcome: a number, or a class's position in `classes`. Every class has rows, but see `needs_events`."""
    names: list[str]
    """The names of the columns of `x`."""
    outcome: Outcome
    level_counts: tuple[int, ...]
    """For each column of `x`, the number of levels if it holds codes, and otherwise 0."""
    intercept: bool = True
    importance: Floats | None = None
    frequencies: Floats | None = None
    weigh_classes: Callable[[list[str], Floats], Floats] | None = None
    seed: int = 0
    """For an engine that declares `is_random`."""
    holdout: "Problem | None" = None
    """The rows that `holdout_share` asked for, weighted to the class balance of the training rows."""
    relations: RowRelations = UNRELATED  # for an engine that splits these rows
    # After a sampler, for an engine with `probability_folds`: each fold's sampled rows, with a `holdout` of real ones.
    folds: Sequence["Problem"] = ()
    smaller: Sequence[int] = ()  # the sizes, rising, for which `EngineFit.reduced` will be called
    cached: Callable[..., Any] | None = None  # `shared`, through the cache of a run
    levels: tuple[tuple[str, ...], ...] = ()  # for each column of `x`, the labels of its codes
    dated: tuple[int, ...] = ()  # for an engine that `takes_raw_columns`, those that hold days since 1970

    @property
    def classes(self) -> tuple[str, ...]:
        """The class labels; none for regression."""
        return self.outcome.levels if isinstance(self.outcome, Classes) else ()

    @property
    def codes(self) -> Ints:
        """A classification's `y` as whole numbers."""
        return self.y.astype(np.int64)

    @property
    def event(self) -> int:
        """The event's position in `classes`. It can be any of them."""
        return self.outcome.event_index if isinstance(self.outcome, Classes) else 0

    @property
    def weights(self) -> Floats | None:
        """The case weights as given, or None."""
        return _product(self.importance, self.frequencies)

    @property
    def scaled_weights(self) -> Floats | None:
        """The case weights with importance scaled to a mean of 1, so that they do not weaken a penalty."""
        if self.importance is None:
            return self.frequencies
        weights = self.importance if self.frequencies is None else self.importance * self.frequencies
        return weights * float(
            (len(weights) if self.frequencies is None else self.frequencies.sum()) / weights.sum()
        )

    @property
    def class_totals(self) -> Floats:
        """The weight of each class."""
        return count_classes(self.codes, len(self.classes), self.weights)

    def shared(self, function: Callable[..., Result], *arguments: Any) -> Result:
        """`function(problem, *arguments)`, computed once for all the candidates that are fitted to these rows.

        Args:
            function: A top-level function of the problem and `arguments`, which reads nothing else.
            arguments: Its other arguments. Candidates share a result only if these are the same.
        """
        return function(self, *arguments) if self.cached is None else self.cached(function, *arguments)

    def with_holdout(self, held: "Problem | None") -> Self:
        """The same problem with a `holdout`.

        The holdout is weighted to this problem's class balance, or its loss would not be the one being minimised.

        Args:
            held: The held-out rows, or None for no holdout.
        """
        if held is not None and self.classes:
            codes = held.codes
            wanted, found = self.class_totals, held.class_totals
            factors = (wanted / wanted.sum() * found.sum())[codes] / found[codes]
            held = attrs.evolve(held, importance=_product(factors, held.importance))
        return attrs.evolve(self, holdout=held)

    def resampled(self, rows: Ints) -> Self:
        """Like `take`, but a class scheme is worked out afresh, so that it does not correct the imbalance twice.

        Args:
            rows: Positions in this problem, from 0. They may repeat.
        """
        sample = self.take(rows)
        if sample.relations.source_row_ids is None:
            sample = attrs.evolve(sample, relations=attrs.evolve(sample.relations, source_row_ids=rows))
        if self.weigh_classes is None or sample.importance is None:
            return sample
        before, after = (
            self.weigh_classes(list(p.classes), count_classes(p.codes, len(p.classes), p.frequencies))
            for p in (self, sample)
        )
        return attrs.evolve(sample, importance=sample.importance * (after / before)[sample.codes])

    def take(self, rows: Ints) -> Self:
        """The same problem on some of the rows. No other fit has these, so nothing is shared.

        Args:
            rows: Positions in this problem, from 0. They may repeat.
        """
        importance, frequencies = (
            None if w is None else w[rows] for w in (self.importance, self.frequencies)
        )
        x, relations = self.x.T.take(rows, axis=1).T, self.relations.take(rows)
        return attrs.evolve(
            self,
            x=x,
            y=self.y[rows],
            importance=importance,
            frequencies=frequencies,
            relations=relations,
            cached=None,
        )


def _product(first: Floats | None, second: Floats | None) -> Floats | None:
    return second if first is None else first if second is None else first * second


@attrs.frozen(eq=False)
class RawPredictions:
    values: Floats
    # Further columns by name, under the `type` by which `predict` gives them.
    extras: Mapping[str, Mapping[str, Floats]] = attrs.field(factory=dict)


class EngineFit:
    """What an engine has learned. Only `predict` is required.

    See :doc:`/own-engines`, and :class:`Engine` for the other half.

    >>> import numpy as np
    >>> class MeanFit(ti.EngineFit):
    ...     def __init__(self, mean):
    ...         self.mean = mean
    ...     def predict(self, x):
    ...         return np.full(len(x), self.mean)
    >>> MeanFit(4.0).predict(np.zeros((2, 3))).tolist()
    [4.0, 4.0]
    """

    def predict(self, x: Floats) -> Floats:
        """Give a column of probabilities for each of `Problem.classes`, or for regression one number per row.

        Args:
            x: The predictors, coded as in `Problem.x`. It has at least one row.
        """
        raise NotImplementedError

    def extra_columns(self) -> Mapping[str, list[str]]:
        """The further types of prediction, such as "score", with their columns. `evaluate` computes them."""
        return {}

    def evaluate(self, x: Floats) -> RawPredictions:
        """Give the result of `predict`, with the values of any `extra_columns`.

        Args:
            x: The predictors, coded as in `Problem.x`.
        """
        return RawPredictions(self.predict(x))

    def linear_scores(self, x: Floats) -> Floats:
        """The linear predictor, for `predict(type="raw")`.

        Args:
            x: The predictors, coded as in `Problem.x`.
        """
        raise ArgumentError('Only the engines "lm" and "glm" have type="raw".')

    def limits(self, x: Floats, level: float, *, of_new_values: bool) -> tuple[Floats, Floats, Floats]:
        """Lower and upper limits, shaped like `predict`'s result, and the standard error of the linear predictor.

        Args:
            x: The predictors, coded as in `Problem.x`.
            level: The confidence level.
            of_new_values: Whether the limits are for a new value, and not for the mean.
        """
        raise ArgumentError('Only the engines "lm" and "glm" give intervals for predictions.')

    def reduced(self, size: int) -> "EngineFit":
        """The fit that a smaller value of the engine's `size_argument` would have given.

        Args:
            size: The smaller value, such as a number of trees.
        """
        raise NotImplementedError

    def evaluate_reduced(self, x: Floats, sizes: Sequence[int]) -> list[RawPredictions]:
        """Evaluate the fit at several sizes. Override it if one pass can give them all.

        Args:
            x: The predictors, coded as in `Problem.x`.
            sizes: Rising values of the engine's `size_argument`, up to the fit's own.
        """
        return [self.reduced(size).evaluate(x) for size in sizes]

    def taking_codes(self, level_counts: Sequence[int]) -> "EngineFit":
        """For an engine that `expands_codes`: the same fit, for an `x` that holds codes in place of dummies.

        Args:
            level_counts: For each column of that `x`, the number of levels if it holds codes, and otherwise 0.
        """
        raise NotImplementedError

    def importance(self) -> Floats | None:
        """A number for each column of `x`, for `vi`."""
        return None

    def additive_form(self) -> "AdditiveForm | None":
        """The fit as a sum of linear terms or trees, if it is one, so that `explain` need not sample."""
        return None

    def out_of_bag(self) -> OutOfBag | None:
        """Its predictions for the training rows, each by the trees that did not see it."""
        return None

    def tidy(self) -> pl.DataFrame:
        """The table that `tidy` gives."""
        raise ArgumentError("This model has no coefficients to tidy.")

    def glance(self) -> pl.DataFrame:
        """The row that `glance` gives."""
        raise ArgumentError("This model has no summary to glance at.")

    def history(self) -> pl.DataFrame:
        """The loss after each round: `iteration`, `training` and, with a holdout, `validation`."""
        raise ArgumentError("This model keeps no history of its loss.")

    @property
    def profiles(self) -> bool:
        """Whether its best confidence limits need the training rows."""
        return False

    def intervals(self, level: float, problem: Problem | None) -> tuple[Floats, Floats]:
        """The lower and upper confidence limits for the rows of `tidy`.

        Args:
            level: The confidence level.
            problem: The training rows, for profile limits, or None for Wald's.
        """
        raise ArgumentError("This model gives no confidence intervals.")

    def describe(self) -> str:
        """Lines for the fit's `repr`."""
        return ""


class Engine:
    """A way to fit a model. Subclass it, declare what it needs, define `fit`, and pass one to `set_engine`.

    :doc:`/own-engines` has the rules, and :func:`register_engine` lets a model choose it by name.

    >>> import numpy as np
    >>> class MeanFit(ti.EngineFit):
    ...     def __init__(self, mean):
    ...         self.mean = mean
    ...     def predict(self, x):
    ...         return np.full(len(x), self.mean)
    >>> class Mean(ti.Engine):
    ...     name, modes = "mean", ("regression",)
    ...     def fit(self, problem, arguments):
    ...         return MeanFit(problem.y.mean())
    >>> fit = ti.linear_reg().set_engine(Mean()).fit("y ~ x", pl.DataFrame({"x": [1, 2, 3], "y": [2.0, 3.0, 7.0]}))
    >>> fit.predict({"x": 9}).item()
    4.0
    """

    name: str
    """What the engine is called."""
    library: str = "Python"
    """What does the work, for reprs."""
    imports: tuple[str, ...] = SCIPY
    """The modules that `fit` imports. They are loaded before fits start in threads, which could not do so safely."""
    modes: tuple[Mode, ...] = ("classification", "regression")
    """The kinds of outcome that it takes."""
    arguments: tuple[str, ...] = ()
    """What `set_engine` may pass to it."""
    nominal: Coding = "treatment"
    """How nominal predictors arrive: as dummies without the first level, "one_hot", or as one column of "codes"."""
    # Whether "one_hot" dummies that are many may arrive as codes. Its fit still knows a column for each level.
    expands_codes: bool = False
    missing: Literal["refuse", "drop", "allow"] = "refuse"
    """For missing predictors: "refuse" them, "drop" their rows with a warning, or "allow" them as NaN."""
    # Whether it also takes dates, constant columns, infinite values and new levels: see `Design.raw_matrix`.
    takes_raw_columns: bool = False
    takes_weights: bool = False
    """Whether it uses importance weights. Otherwise they are refused."""
    counts_frequencies: bool = False
    """Whether weighing a row by n equals repeating it n times. Otherwise the rows arrive repeated."""
    intercept_column: bool = False
    """Whether `x` should start with a column of ones."""
    needs_predictors: bool = True
    needs_events: bool = True
    """Whether the event must have rows. An anomaly detector learns from the other class alone."""
    # Whether it fits single rows, so that repeating or weighing one moves little else.
    fits_single_rows: bool = False
    probability_folds: int = 0  # on how many folds it learns to turn its scores into probabilities
    is_random: bool = False
    """Whether it needs `Problem.seed`."""
    releases_gil: bool = False
    """Whether fits can run side by side in threads, and gain from it. Otherwise they run one at a time."""

    def check(self, arguments: Arguments) -> None:
        """Refuse arguments that this engine cannot honour, before any work is done.

        Args:
            arguments: The model's arguments, with None where they are unset, and those from `set_engine`.
        """

    def parameters(self, arguments: Arguments, mode: str) -> Mapping[str, "Parameter"]:
        """Default search ranges for `tune()`, by argument, such as `{"penalty": ti.penalty((-3, 0))}`.

        They may be for the engine's arguments, or replace the model's. `arguments` can still hold `tune()`.

        Args:
            arguments: The model's arguments, with None where they are unset, and those from `set_engine`.
            mode: The model's mode, which may be "unknown".
        """
        return {}

    def class_balance(self, problem: Problem, arguments: Arguments) -> Floats | None:
        """The weight that the fit gives each class, which `adjust_prior` undoes. None if there is no such thing.

        Args:
            problem: The training rows.
            arguments: The model's arguments, with None where they are unset, and those from `set_engine`.
        """
        return problem.class_totals

    def holdout_share(self, arguments: Arguments, rows: int) -> float:
        """The share of the raw rows to set aside before the recipe runs, as for early stopping.

        Args:
            arguments: The model's arguments, with None where they are unset, and those from `set_engine`.
            rows: The number of raw rows.
        """
        return 0

    def size_argument(self, arguments: Arguments) -> str | None:
        """An argument, such as "trees", whose smaller values `EngineFit.reduced` gives without another fit.

        Args:
            arguments: The model's arguments, with None where they are unset, and those from `set_engine`.
        """
        return None

    def fit(self, problem: Problem, arguments: Arguments) -> EngineFit:
        """Learn from the training rows, and return an :class:`EngineFit`.

        Args:
            problem: The training rows.
            arguments: The model's arguments, with None where they are unset, and those from `set_engine`.
        """
        raise NotImplementedError

    def __repr__(self) -> str:
        return f"{type(self).__name__}()"


def with_event_weight(problem: Problem, factor: float) -> Floats:
    """The class totals if each event counts `factor` times."""
    return problem.class_totals * np.where(np.arange(len(problem.classes)) == problem.event, factor, 1)


def refuse_arguments(engine: Engine, arguments: Arguments, *names: str) -> None:
    """For a model's arguments that only its other engines have."""
    for name in names:
        if arguments.get(name):
            raise ArgumentError(f"The engine {engine.name!r} cannot use {name}={arguments[name]!r}.")


def setting(arguments: Arguments, name: str, default: Any) -> Any:
    """An argument's value, or the engine's default if it is unset."""
    return default if arguments.get(name) is None else arguments[name]
