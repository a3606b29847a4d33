"""The controls' limits, and values that have been checked against them."""

import math
from collections.abc import Mapping
from typing import Any

import attrs

from tidyimb.app.choices import MODELS, SHAPES, STRATEGIES
from tidyimb.core.errors import ArgumentError
from tidyimb.core.text import format_list
from tidyimb.datasets.simulation import Boundary

TEST_ROWS = 10_000  # enough for 100 events at the lowest prevalence


@attrs.frozen
class NumberControl:
    label: str
    low: float
    high: float
    step: float
    default: float

    def read(self, text: str) -> float:
        try:
            value = float(text)
        except ValueError:
            value = math.nan
        if self.low <= value <= self.high:
            # A slider would move a value between its steps, and so show other settings than the link's.
            nearest = round(round(value / self.step) * self.step, 2)
            if math.isclose(value, nearest):
                return nearest
        limits = f"from {self.low:,} to {self.high:,}"
        if self.step == 1:
            raise ArgumentError(f"{self.label} must be a whole number {limits}.")
        raise ArgumentError(f"{self.label} must be a number {limits}, in steps of {self.step}.")


@attrs.frozen
class Menu:
    label: str
    options: Mapping[str, str]

    @property
    def default(self) -> str:
        return next(iter(self.options))

    def read(self, text: str) -> str:
        if text in self.options:
            return text
        raise ArgumentError(f"{self.label} must be one of {format_list(self.options)}.")


NUMBER_CONTROLS = {
    "percent": NumberControl("Prevalence", 1, 50, 1, 10),
    "rows": NumberControl("Training rows", 100, 3000, 100, 1000),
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

    @property
    def test_seed(self) -> int:
        """A seed that no training sample has."""
        return self.seed + int(NUMBER_CONTROLS["seed"].high) + 1

    def balanced(self) -> "Experiment":
        return attrs.evolve(self, percent=50)


def read_controls(query: Mapping[str, str]) -> tuple[Experiment, float]:
    """The experiment and the threshold. A browser can send anything, whatever its controls allow."""
    checked: dict[str, Any] = DEFAULTS | {
        name: control.read(query[name]) for name, control in CONTROLS.items() if name in query
    }
    threshold = checked.pop("threshold")
    return Experiment(**checked), threshold


def read_link(query: Mapping[str, str]) -> tuple[dict[str, float | str], list[str]]:
    """Each control's value, and a sentence for each part of the link that cannot be used."""
    values, problems = dict(DEFAULTS), []
    for name, control in CONTROLS.items():
        if name in query:
            try:
                values[name] = control.read(query[name])
            except ArgumentError as error:
                given = f"{name}={_shortened(query[name])}"
                problems.append(f"The link has “{given}”. {error} It is set to {control.default!r} instead.")
    if unknown := [_shortened(name) for name in query if name not in CONTROLS]:
        problems.append(
            f"The app ignores {format_list(unknown, most=3)} in the link. Its settings are {format_list(CONTROLS)}."
        )
    return values, problems


def _shortened(text: str) -> str:
    """A link's author must not be able to fill the page with words of their own."""
    return text if len(text) <= 30 else f"{text[:30]}…"
