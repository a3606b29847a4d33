"""What all model specifications share."""

import datetime as dt
from collections.abc import Mapping
from typing import Any, ClassVar, Literal, Self, TypeAlias

import attrs
import polars as pl

from tidyimb.core.checks import OneOf, check_keywords, check_type, public_methods
from tidyimb.core.errors import ArgumentError
from tidyimb.core.random import SEED, stream_for
from tidyimb.core.text import call_text
from tidyimb.data.frames import AnyFrame, snapshot
from tidyimb.data.outcome import EventChoice, EventLevel, Label, Mode, infer_mode
from tidyimb.data.training import TrainingData
from tidyimb.formula import Formula
from tidyimb.models.engine import Engine
from tidyimb.models.fitted import ModelFit
from tidyimb.models.inputs import outcome_values
from tidyimb.models.xy import Array, joined
from tidyimb.verbs.methods import Resampled
from tidyimb.weights.schemes import Weights

AnyMode: TypeAlias = Mode | Literal["unknown"]

REGISTERED_ENGINES: dict[str, dict[str, Engine]] = {}  # by the name of the model, then of the engine
_FAMILIES = {"logistic_reg": "binomial", "linear_reg": "gaussian"}
STATISTICS = (".metric", ".by", ".estimator", "mean", "n", "std_err")  # beside the parameters in `show_best`


@public_methods
@attrs.frozen(kw_only=True, repr=False)
class ModelSpec(Resampled):
    """A kind of model with its arguments, before any data. Fitting leaves it unchanged.

    Functions such as :func:`logistic_reg` and :func:`rand_forest` make one. Each method returns a new object. Fit it
    alone, or put it in a :func:`workflow` with a recipe.

    >>> ti.rand_forest(trees=200).set_engine("ranger", importance="permutation").set_mode("classification")
    rand_forest(trees=200).set_engine('ranger', importance='permutation')  # classification, by Numba
    """

    name: ClassVar[str]
    engines: ClassVar[Mapping[str, Engine]]
    modes: ClassVar[tuple[Mode, ...]] = ("classification", "regression")

    engine: str | Engine = ""  # empty for a model that wraps another, and has none to choose
    mode: AnyMode
    engine_args: dict[str, Any] = attrs.field(factory=dict)
    seed: int | None = attrs.field(default=None, validator=SEED)

    def __attrs_post_init__(self) -> None:
        if not self.engines and self.engine:
            raise ArgumentError(f"{self.name}() has no engine of its own. Set that of the model inside it.")
        if self.engines and not isinstance(self.engine, Engine):
            registered = REGISTERED_ENGINES.get(self.name, {})
            OneOf(*self.engines, *registered).check("engine", self.engine)
            if self.engine in registered:  # keep the object, since a worker or a file cannot look the name up
                object.__setattr__(self, "engine", registered[self.engine])
        OneOf(*self._possible_modes, "unknown").check("mode", self.mode)
        check_keywords(f"The engine {self._backend.name!r}", self.engine_args, self._backend.arguments)

    @property
    def _backend(self) -> Engine:
        return self.engine if isinstance(self.engine, Engine) else self.engines[self.engine]

    @property
    def _arguments(self) -> dict[str, Any]:
        shared = attrs.fields_dict(ModelSpec)
        return {name: getattr(self, name) for name in attrs.fields_dict(type(self)) if name not in shared}

    @property
    def _all_arguments(self) -> dict[str, Any]:
        return self._arguments | self.engine_args

    def set_engine(self, engine: str | Engine, *, seed: int | None = None, **engine_args: Any) -> Self:
        """Choose what fits the model, and give it the arguments that only this engine has.

        Args:
            engine: A name from :func:`show_engines`, or an :class:`Engine` of your own.
            seed: Fixes a random fit, which otherwise draws one number from the stream of `set_seed` each time that it
                is fitted.
            engine_args: The engine's own arguments, which each model's help lists. They replace any earlier ones.

        >>> ti.logistic_reg(penalty=0.01).set_engine("glmnet", standardize=False)
        logistic_reg(penalty=0.01).set_engine('glmnet', standardize=False)  # classification, by NumPy
        """
        if "num_trees" in engine_args or "nrounds" in engine_args:
            raise ArgumentError(f"The number of trees is the model's argument: {self.name}(trees=...).")
        return attrs.evolve(
            self, engine=engine, engine_args=snapshot(engine_args), seed=self.seed if seed is None else seed
        )

    def set_mode(self, mode: AnyMode) -> Self:
        """Say whether the model predicts classes or numbers. By default the model or the outcome decides.

        Args:
            mode: "classification", "regression", or "unknown" to leave it to the outcome.

        >>> ti.decision_tree().set_mode("regression").mode
        'regression'
        """
        return attrs.evolve(self, mode=mode)

    def set_args(self, **arguments: Any) -> Self:
        """Change some of the model's or the engine's arguments, and keep the others.

        Args:
            arguments: The new values, by name. They may be `tune()`.

        >>> ti.rand_forest(trees=200).set_args(min_n=5, importance="permutation")
        rand_forest(trees=200, min_n=5).set_engine('ranger', importance='permutation')  # any mode, by Numba
        """
        check_keywords(f"{self.name}()", arguments, [*self._arguments, "seed", *self._backend.arguments])
        own = {name: value for name, value in arguments.items() if name in self._arguments or name == "seed"}
        engine_args = {name: value for name, value in arguments.items() if name not in own}
        return attrs.evolve(self, **own, engine_args=self.engine_args | snapshot(engine_args))

    def update(
        self,
        parameters: Mapping[str, Any] | pl.DataFrame | None = None,
        *,
        fresh: bool = False,
        **arguments: Any,
    ) -> Self:
        """Like :meth:`set_args`, but the values may also come as a mapping or a frame of one row.

        Args:
            parameters: The new values, as from `select_best`.
            fresh: Put the model's other arguments back to the engine's defaults.
            arguments: More new values, by name.

        >>> ti.rand_forest(trees=200).update({"min_n": 5}, fresh=True)
        rand_forest(min_n=5).set_engine('ranger')  # any mode, by Numba
        """
        cleared = [
            name
            for name, field in attrs.fields_dict(type(self)).items()
            if getattr(field.validator, "optional", False)
        ]
        values = dict.fromkeys(cleared if fresh else []) | (
            {} if parameters is None else read_parameters(parameters)
        )
        return self.set_args(**values | arguments)

    def fit(
        self,
        formula: str,
        data: AnyFrame,
        *,
        case_weights: Weights = None,
        event: Label | None = None,
        event_level: EventLevel | None = None,
        family: Literal["binomial", "gaussian"] | None = None,
        group: str | None = None,
        time: str | None = None,
        gap: float | dt.timedelta | None = None,
    ) -> ModelFit:
        """Fit the model to a formula. Nominal predictors are coded as the engine needs.

        To preprocess or to sample the rows first, use a :func:`workflow`. For separate predictors and outcome, use
        :meth:`fit_xy`.

        Args:
            formula: The outcome and the predictors, such as `"y ~ ."` or `"y ~ a * b + log(c)"`.
            data: The training rows, as a Polars or pandas frame.
            case_weights: A column of weights, a mapping from classes to weights, or a scheme such as
                :func:`balanced_weights`.
            event: The class that counts as the event. By default it is the first level of an Enum, True or 1, or else
                the rarer class.
            event_level: R's way to choose the event: "first" or "second".
            family: Accepted for R code, if it is the model's own.
            group: A column whose rows stay together when the fit holds rows out, such as the patient.
            time: A column of dates or numbers. Rows that the fit holds out are then later than those it trains on.
            gap: How long an outcome takes to become known, as in :meth:`Workflow.fit`.

        Returns:
            A :class:`ModelFit`.

        >>> fit = ti.logistic_reg().fit("Survival ~ .", ti.datasets.haberman())
        >>> fit.predict({"Age": 45, "OpYear": 62, "AxNodes": 30}).item()
        'Died'
        """
        if hasattr(formula, "shape"):
            raise ArgumentError(
                'A model takes a formula and then the rows, as in fit("y ~ .", data). '
                "For a separate X and y, use fit_xy(X, y)."
            )
        if family is not None and family != _FAMILIES.get(self.name):
            raise ArgumentError(f"{self.name}() cannot have family={family!r}. Leave `family` out.")
        from tidyimb.workflows.workflow import Workflow  # a model alone is a workflow with a formula

        workflow = Workflow(Formula.parse(formula), self, event_choice=EventChoice(event, event_level))
        weighted = workflow if case_weights is None else workflow.add_case_weights(case_weights)
        fit = weighted.fit(data, group=group, time=time, gap=gap)
        return attrs.evolve(fit.model, trained_on=fit.trained_on)

    def fit_xy(
        self,
        x: "AnyFrame | Array",
        y: Any,
        *,
        case_weights: Weights = None,
        event: Label | None = None,
        event_level: EventLevel | None = None,
    ) -> ModelFit:
        """Fit the model to separate predictors and outcome, as scikit-learn's `fit(X, y)` does.

        The columns of an array are named `x0`, `x1` and so on, and the fit then predicts from arrays of that width too.

        Args:
            x: The predictors: a frame, or a two-dimensional NumPy array of numbers, with NaN for a missing value.
            y: The outcome: a Series, a list, an array or a frame of one column.
            case_weights: A column of weights, a mapping from classes to weights, or a scheme such as
                :func:`balanced_weights`.
            event: The class that counts as the event. By default it is the first level of an Enum, True or 1, or else
                the rarer class.
            event_level: R's way to choose the event: "first" or "second".

        Returns:
            A :class:`ModelFit`.

        >>> data = ti.datasets.haberman()
        >>> X, y = data.drop("Survival").to_numpy(), data["Survival"].to_numpy()
        >>> ti.logistic_reg().fit_xy(X, y).predict(X[:2], type="prob").columns
        ['.pred_Died', '.pred_Survived']
        """
        formula, rows = joined(x, y)
        return self.fit(formula, rows, case_weights=case_weights, event=event, event_level=event_level)

    @property
    def _size(self) -> int | None:
        """The number of trees or neighbours, if the fit to a smaller number can be read off this one's."""
        size = self._arguments.get(self._backend.size_argument(self._all_arguments) or "")
        return None if size is None else int(size)

    def _resized(self, size: int | None) -> Self:
        name = self._backend.size_argument(self._all_arguments)
        return self if name is None or size == self._size else self.set_args(**{name: size})

    def _draw_seed(self) -> int:
        """One integer up to 100,000, which is what parsnip draws for ranger."""
        return int(stream_for(None).integers(100_000, 1)[0]) + 1 if self.seed is None else int(self.seed)

    @property
    def _possible_modes(self) -> list[Mode]:
        return [mode for mode in self.modes if mode in self._backend.modes]

    def _mode_for(self, data: TrainingData, formula: Formula | None) -> Mode:
        if self.mode != "unknown":
            return self.mode
        return (
            self._possible_modes[0]
            if len(self._possible_modes) == 1
            else infer_mode(*outcome_values(data, formula))
        )

    def _call(self) -> str:
        """The Python that makes this specification, less its mode."""
        given = {name: value for name, value in self._arguments.items() if value is not None}
        engine_args = self.engine_args | ({} if self.seed is None else {"seed": self.seed})
        return f"{call_text(self.name, **given)}.{call_text('set_engine', self.engine, **engine_args)}"

    def __repr__(self) -> str:
        return f"{self._call()}  # {'any mode' if self.mode == 'unknown' else self.mode}, by {self._backend.library}"


def check_spec(spec: object, argument: str = "spec") -> None:
    if isinstance(spec, ModelFit):
        raise ArgumentError("This model is already fitted. Pass its specification, such as logistic_reg().")
    check_type(argument, spec, ModelSpec, "a model such as logistic_reg()")


def read_parameters(parameters: Mapping[str, Any] | pl.DataFrame) -> dict[str, Any]:
    """Values by name, without the other columns of `select_best` or `show_best`."""
    if isinstance(parameters, pl.DataFrame) and parameters.height == 1:
        parameters = parameters.row(0, named=True)
    if not isinstance(parameters, Mapping):
        raise ArgumentError("`parameters` must be a mapping or a frame of one row.")
    statistics = STATISTICS if ".metric" in parameters else ()
    return {name: value for name, value in parameters.items() if name[:1] != "." and name not in statistics}
