"""The step that `add_case_weights` adds for a scheme."""

from typing import Any

import attrs

from tidyimb.core.saved import saved_as
from tidyimb.data.training import TrainingData
from tidyimb.recipes.step import FittedStep, Step
from tidyimb.selectors import Selector, all_outcomes
from tidyimb.weights.schemes import WeightScheme


@saved_as("step.case_weights")
@attrs.frozen(kw_only=True)
class CaseWeights(Step):
    balances = True

    scheme: WeightScheme
    columns: Selector = attrs.field(factory=all_outcomes)
    skip: bool = True
    id: str | None = "case_weights"  # R has no such step, so it must not draw an id from the stream

    @property
    def title(self) -> str:
        return "add_case_weights"

    def train(self, data: TrainingData, columns: list[str]) -> tuple[FittedStep, TrainingData]:
        weights, levels, means = self.scheme.summarised(data)
        return FittedCaseWeights(data.outcome, levels, means.tolist()), self.scheme.add_to(data, weights)

    def describe(self) -> str:
        return f"{self.title}({self.scheme!r})"


@saved_as("fitted.case_weights")
@attrs.frozen
class FittedCaseWeights(FittedStep):
    outcome: str
    levels: list[str]
    mean_weights: list[float]

    def tidy(self) -> dict[str, Any]:
        return {"terms": [self.outcome] * len(self.levels), "class": self.levels, "weight": self.mean_weights}
