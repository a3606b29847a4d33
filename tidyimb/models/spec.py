"""What all model specifications share."""

from collections.abc import Mapping
from typing import Any, ClassVar, Self

import attrs
import polars as pl

from tidyimb.core.checks import OneOf, check_keywords, check_type, public_methods
from tidyimb.core.errors import ArgumentError, blaming
from tidyimb.core.placeholders import refuse_placeholders
from tidyimb.core.text import call_text
from tidyimb.core.verbs import Unfitted
from tidyimb.data.case_weights import WeightColumn
from tidyimb.data.frames import AnyFrame, as_frame
from tidyimb.data.outcome import EventChoice, EventLevel, Label, Mode, infer_mode
from tidyimb.data.training import TrainingData
from tidyimb.engines.base import Engine
from tidyimb.formula import Formula
from tidyimb.models.fitted import ModelFit
from tidyimb.models.problem import ModelInput, outcome_values, rows_for_formula
from tidyimb.models.source import TrainingSource
from tidyimb.weights.schemes import Weights, WeightScheme, as_weights


@public_methods
@attrs.frozen(kw_only=True, repr=False)
class ModelSpec(Unfitted):
    """A kind of model with its arguments, before any data. Fitting leaves it unchanged."""

    name: ClassVar[str]
    engines: ClassVar[Mapping[str, Engine]]

    engine: str = attrs.field()
    mode: Mode | None = attrs.field()
    engine_args: dict[str, Any] = attrs.field(factory=dict)

    def __attrs_post_init__(self) -> None:
        OneOf(*self.engines).check("engine", self.engine)
        if self.mode is not None:
            OneOf(*self.backend.modes).check("mode", self.mode)
        check_keywords(f"The engine {self.engine!r}", self.engine_args, self.backend.arguments)

    @property
    def backend(self) -> Engine:
        return self.engines[self.engine]

    @property
    def arguments(self) -> dict[str, Any]:
        shared = attrs.fields_dict(ModelSpec)
        return {name: getattr(self, name) for name in attrs.fields_dict(type(self)) if name not in shared}

    def set_engine(self, engine: str, **engine_args: Any) -> Self:
        """Choose what fits the model, by its name in R, with any arguments that only this engine has."""
        return attrs.evolve(self, engine=engine, engine_args=engine_args)

    def set_mode(self, mode: Mode) -> Self:
        """Choose "classification" or "regression". By default the model or the outcome decides."""
        return attrs.evolve(self, mode=mode)

    def set_args(self, **arguments: Any) -> Self:
        """Change some of the model's or the engine's arguments."""
        check_keywords(f"{self.name}()", arguments, [*self.arguments, *self.backend.arguments])
        own = {name: value for name, value in arguments.items() if name in self.arguments}
        engine_args = {name: value for name, value in arguments.items() if name not in own}
        return attrs.evolve(self, **own, engine_args=self.engine_args | engine_args)

    def fit(
        self,
        formula: str,
        data: AnyFrame,
        *,
        case_weights: Weights = None,
        event: Label | None = None,
        event_level: EventLevel | None = None,
    ) -> ModelFit:
        """Fit the model to a formula such as `"y ~ ."`. Nominal predictors become dummy columns.

        `case_weights` takes what `add_case_weights` takes. `event` or R's `event_level` chooses the event.
        """
        refuse_placeholders(self)
        parsed = Formula.parse(formula)
        weights = None if case_weights is None else as_weights(case_weights)
        prepare = _FromFormula(parsed, weights)
        fit = self.train(prepare(as_frame(data)), parsed, EventChoice(event, event_level))
        return attrs.evolve(fit, source=TrainingSource.of(data, prepare))

    def train(self, data: TrainingData, formula: Formula | None, choice: EventChoice) -> ModelFit:
        """The model's stage of every fit. Without a formula, it uses each predictor."""
        with blaming(f"{self.name}()"):
            mode = self.mode or self._mode_for(*outcome_values(data, formula))
            model_input = ModelInput.learn(data, formula, self.backend, mode, choice)
            problem = model_input.problem(data, self.backend)
            return ModelFit(self, model_input, self.backend.fit(problem, self.arguments | self.engine_args))

    def _mode_for(self, name: str, outcome: pl.Series) -> Mode:
        return self.backend.modes[0] if len(self.backend.modes) == 1 else infer_mode(name, outcome)

    def __repr__(self) -> str:
        given = {name: value for name, value in self.arguments.items() if value is not None}
        engine = call_text("set_engine", self.engine, **self.engine_args)
        return f"{call_text(self.name, **given)}.{engine}  # {self.mode or 'any mode'}, by {self.backend.library}"


@attrs.frozen
class _FromFormula:
    formula: Formula
    weights: WeightColumn | WeightScheme | None

    def __call__(self, frame: pl.DataFrame) -> TrainingData:
        if isinstance(self.weights, WeightScheme):
            return self.weights.add_to(rows_for_formula(frame, self.formula, None))
        return rows_for_formula(frame, self.formula, self.weights)


def check_spec(spec: object) -> None:
    if isinstance(spec, ModelFit):
        raise ArgumentError("This model is already fitted. Pass its specification, such as logistic_reg().")
    check_type("spec", spec, ModelSpec, "a model such as logistic_reg()")
