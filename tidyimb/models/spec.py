"""What all model specifications share."""

from collections.abc import Mapping
from typing import Any, ClassVar, Literal, Self, TypeAlias, TypeVar

import attrs
import polars as pl

from tidyimb.core.cache import UNSHARED, Stages
from tidyimb.core.checks import OneOf, check_keywords, check_type, public_methods
from tidyimb.core.errors import ArgumentError, error_context
from tidyimb.core.placeholders import refuse_placeholders
from tidyimb.core.random import SEED, stream_for
from tidyimb.core.text import call_text
from tidyimb.data.frames import AnyFrame, snapshot
from tidyimb.data.outcome import Classes, EventChoice, EventLevel, Label, Mode, infer_mode
from tidyimb.data.training import TrainingData
from tidyimb.formula import Formula
from tidyimb.models.complete_rows import preprocess_for_model
from tidyimb.models.engine import Engine
from tidyimb.models.fitted import ModelFit
from tidyimb.models.inputs import ModelInput, outcome_values, settle_outcome
from tidyimb.models.source import FromFormula, Preprocessor, TrainingSource
from tidyimb.models.xy import joined
from tidyimb.splits.holdout import cut_holdout
from tidyimb.splits.raw import RawRows
from tidyimb.verbs.methods import Resampled
from tidyimb.weights.schemes import Weights, as_weights

AnyMode: TypeAlias = Mode | Literal["unknown"]
Trained = TypeVar("Trained")

_FAMILIES = {"logistic_reg": "binomial", "linear_reg": "gaussian"}
STATISTICS = (".metric", ".by", ".estimator", "mean", "n", "std_err")  # beside the parameters in `show_best`


@public_methods
@attrs.frozen(kw_only=True, repr=False)
class ModelSpec(Resampled):
    """A kind of model with its arguments, before any data. Fitting leaves it unchanged."""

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
            OneOf(*self.engines).check("engine", self.engine)
        OneOf(*self.possible_modes, "unknown").check("mode", self.mode)
        check_keywords(f"The engine {self.backend.name!r}", self.engine_args, self.backend.arguments)

    @property
    def backend(self) -> Engine:
        return self.engine if isinstance(self.engine, Engine) else self.engines[self.engine]

    @property
    def arguments(self) -> dict[str, Any]:
        shared = attrs.fields_dict(ModelSpec)
        return {name: getattr(self, name) for name in attrs.fields_dict(type(self)) if name not in shared}

    @property
    def all_arguments(self) -> dict[str, Any]:
        return self.arguments | self.engine_args

    def set_engine(self, engine: str | Engine, *, seed: int | None = None, **engine_args: Any) -> Self:
        """Choose what fits the model: an engine's name in R, or an :class:`Engine` of your own.

        `engine_args` are the arguments that only this engine has. `seed` fixes a random fit, which otherwise
        draws one number from the stream of `set_seed` each time that it is fitted.
        """
        if "num_trees" in engine_args or "nrounds" in engine_args:
            raise ArgumentError(f"The number of trees is the model's argument: {self.name}(trees=...).")
        return attrs.evolve(
            self, engine=engine, engine_args=snapshot(engine_args), seed=self.seed if seed is None else seed
        )

    def set_mode(self, mode: AnyMode) -> Self:
        """Choose "classification" or "regression". By default the model or the outcome decides."""
        return attrs.evolve(self, mode=mode)

    def set_args(self, **arguments: Any) -> Self:
        """Change some of the model's or the engine's arguments."""
        check_keywords(f"{self.name}()", arguments, [*self.arguments, "seed", *self.backend.arguments])
        own = {name: value for name, value in arguments.items() if name in self.arguments or name == "seed"}
        engine_args = {name: value for name, value in arguments.items() if name not in own}
        return attrs.evolve(self, **own, engine_args=self.engine_args | snapshot(engine_args))

    def update(
        self,
        parameters: Mapping[str, Any] | pl.DataFrame | None = None,
        *,
        fresh: bool = False,
        **arguments: Any,
    ) -> Self:
        """Like `set_args`, but the values may also be a mapping or a frame of one row.

        With `fresh`, the model's other arguments go back to the engine's defaults.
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
    ) -> ModelFit:
        """Fit the model to a formula such as `"y ~ ."`. Nominal predictors are coded as the engine needs.

        `case_weights` takes what `add_case_weights` takes. `event` or R's `event_level` chooses the event.
        `family` is accepted for R code, if it is the model's own.
        """
        if family is not None and family != _FAMILIES.get(self.name):
            raise ArgumentError(f"{self.name}() cannot have family={family!r}. Leave `family` out.")
        parsed = Formula.parse(formula)
        preprocessor = FromFormula(parsed, None if case_weights is None else as_weights(case_weights))
        return self.fit_through(preprocessor, RawRows.of(data), parsed, EventChoice(event, event_level))[1]

    def fit_xy(
        self,
        x: AnyFrame,
        y: Any,
        *,
        case_weights: Weights = None,
        event: Label | None = None,
        event_level: EventLevel | None = None,
    ) -> ModelFit:
        """Like `fit`, from a frame of predictors and the outcome as a vector or a frame of one column."""
        formula, rows = joined(x, y)
        return self.fit(formula, rows, case_weights=case_weights, event=event, event_level=event_level)

    def fit_through(
        self,
        preprocessor: Preprocessor[Trained],
        raw: RawRows,
        formula: Formula | None,
        choice: EventChoice,
        stages: Stages = UNSHARED,
    ) -> tuple[Trained, ModelFit]:
        """The one path from a frame to a fit: cut any holdout, train the preprocessor, then the model."""
        refuse_placeholders(self)
        frame, training, held = raw.frame, raw, None
        with error_context(f"{self.name}()"):
            self.backend.check(self.all_arguments)
            counts = preprocessor.frequency_weights
            share = self.backend.holdout_share(
                self.all_arguments, frame.height if counts is None else int(counts.read(frame).sum())
            )
            seed = self.draw_seed() if share or self.backend.is_random else 0
            if share:
                cut = preprocessor.outcome_column(frame), share, seed
                training, held = stages.once(
                    ("holdout", raw, counts, *cut), lambda: cut_holdout(raw.repeated(counts), *cut)
                )
        trained, rows, every_row = preprocess_for_model(preprocessor, training, formula, self.backend, stages)
        if every_row is not rows:  # which class is the rarer must not depend on which has more gaps
            outcome = settle_outcome(
                every_row, formula, self.backend, self.mode_for(every_row, formula), choice
            )
            choice = (
                EventChoice(outcome.event) if isinstance(outcome, Classes) and outcome.has_event else choice
            )
        holdout = None if held is None else preprocessor.holdout(trained, held)
        fit = self.train(rows, formula, choice, seed, holdout, stages)
        kept = raw.source if fit.engine_fit.profiles else None
        return trained, attrs.evolve(fit, source=TrainingSource.of(kept, preprocessor))

    @property
    def size(self) -> int | None:
        """The number of trees or neighbours, if the fit to a smaller number can be read off this one's."""
        size = self.arguments.get(self.backend.size_argument(self.all_arguments) or "")
        return None if size is None else int(size)

    def resized(self, size: int | None) -> Self:
        name = self.backend.size_argument(self.all_arguments)
        return self if name is None or size == self.size else self.set_args(**{name: size})

    def draw_seed(self) -> int:
        """One integer up to 100,000, which is what parsnip draws for ranger."""
        return int(stream_for(None).integers(100_000, 1)[0]) + 1 if self.seed is None else int(self.seed)

    def train(
        self,
        data: TrainingData,
        formula: Formula | None,
        choice: EventChoice,
        seed: int,
        holdout: TrainingData | None = None,
        stages: Stages = UNSHARED,
    ) -> ModelFit:
        """The model's stage of every fit. Without a formula, it uses each predictor."""
        with error_context(f"{self.name}()"):
            engine = self.backend
            given = data, formula, engine, self.mode_for(data, formula), choice
            model_input = stages.once(("design", *given), lambda: ModelInput.learn(*given))
            problem = stages.once(("arrays", *given), lambda: model_input.problem(data, engine))
            held = None if holdout is None else model_input.holdout_problem(holdout, engine)
            problem = attrs.evolve(problem, seed=seed % 2**31, stages=stages).with_holdout(held)
            engine_fit = engine.fit(problem, self.all_arguments)
            if not isinstance(problem.outcome, Classes):
                return ModelFit(self, model_input, engine_fit)
            balance = engine.class_balance(problem, self.all_arguments)
            totals = model_input.natural_totals(data, engine), balance
            natural, trained = (None if total is None else total / total.sum() for total in totals)
            weighs_classes = balance is not None and (balance != problem.class_totals).any()
            is_padded = data.origins is not None or problem.importance is not None or weighs_classes
            follows_shares = not data.is_reshaped and not (engine.memorises and is_padded)
            return ModelFit(self, model_input, engine_fit, natural, trained, follows_shares)

    @property
    def possible_modes(self) -> list[Mode]:
        return [mode for mode in self.modes if mode in self.backend.modes]

    def mode_for(self, data: TrainingData, formula: Formula | None) -> Mode:
        if self.mode != "unknown":
            return self.mode
        return (
            self.possible_modes[0]
            if len(self.possible_modes) == 1
            else infer_mode(*outcome_values(data, formula))
        )

    def call(self) -> str:
        """The Python that makes this specification, less its mode."""
        given = {name: value for name, value in self.arguments.items() if value is not None}
        engine_args = self.engine_args | ({} if self.seed is None else {"seed": self.seed})
        return f"{call_text(self.name, **given)}.{call_text('set_engine', self.engine, **engine_args)}"

    def __repr__(self) -> str:
        return f"{self.call()}  # {'any mode' if self.mode == 'unknown' else self.mode}, by {self.backend.library}"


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
