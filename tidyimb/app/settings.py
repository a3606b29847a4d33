"""The controls' limits, and values that have been checked against them."""

from collections.abc import Mapping
from typing import Any

import attrs

from tidyimb.app.choices import MODELS, SHAPES, STRATEGIES
from tidyimb.core.errors import ArgumentError
from tidyimb.datasets.simulation import Boundary


@attrs.frozen
class NumberControl:
    label: str
    low: float
    high: float
    step: float
    default: float

    def read(self, value: object) -> float:
        is_whole = isinstance(self.step, int)
        if (type(value) is int or type(value) is float) and self.low <= value <= self.high:
            if not is_whole:
                return round(float(value), 2)
            if value == int(value):
                return int(value)
        kind = "a whole number" if is_whole else "a number"
        raise ArgumentError(f"{self.label} must be {kind} from {self.low:,} to {self.high:,}.")


@attrs.frozen
class Menu:
    label: str
    options: Mapping[str, str]

    @property
    def default(self) -> str:
        return next(iter(self.options))

    def read(self, value: object) -> str:
        if isinstance(value, str) and value in self.options:
            return value
        raise ArgumentError(f"{self.label} must be one of the choices in its menu.")


NUMBER_CONTROLS = {
    "percent": NumberControl("Prevalence", 1, 50, 1, 10),
    "rows": NumberControl("Sample size", 100, 3000, 100, 1000),
    "noise": NumberControl("Noise", 0, 0.6, 0.05, 0.35),
    "threshold": NumberControl("Threshold", 0.01, 0.99, 0.01, 0.5),
    "seed": NumberControl("Sample", 1, 9999, 1, 1),
}
MENUS = {
    "shape": Menu("Boundary shape", SHAPES),
    "model": Menu("Model", {name: model.label for name, model in MODELS.items()}),
    "strategy": Menu("Strategy", {name: strategy.label for name, strategy in STRATEGIES.items()}),
}
CONTROLS: Mapping[str, NumberControl | Menu] = {**NUMBER_CONTROLS, **MENUS}
DEFAULTS = {name: control.default for name, control in CONTROLS.items()}


@attrs.frozen(kw_only=True)
class Experiment:
    """Everything that a fit depends on. The threshold is not part of it."""

    percent: int
    rows: int
    noise: float
    shape: Boundary
    model: str
    strategy: str
    seed: int

    @property
    def prevalence(self) -> float:
        return self.percent / 100

    def balanced(self) -> "Experiment":
        return attrs.evolve(self, percent=50)


def read_controls(values: Mapping[str, object]) -> tuple[Experiment, float]:
    """The experiment and the threshold. A browser can send anything, whatever its controls allow."""
    checked: dict[str, Any] = {name: control.read(values.get(name)) for name, control in CONTROLS.items()}
    threshold = checked.pop("threshold")
    return Experiment(**checked), threshold
