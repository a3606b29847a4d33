"""Steps of recipes that tidyimb lacks, for `add_step`."""

import attrs

import tidyimb as ti
from tidyimb.core.checks import Number
from tidyimb.core.placeholders import searched
from tidyimb.core.saved import saved_as
from tidyimb.data.training import TrainingData
from tidyimb.recipes.step import FittedStep
from tidyimb.recipes.steps.filter.removal import FittedRemoval
from tidyimb.selectors import Columns


def filter_missing(
    *columns: Columns, threshold: float = 0.1, skip: bool = False, id: str | None = None
) -> ti.Step:
    """`step_filter_missing`, which removes the `columns` whose share of missing values is over `threshold`."""
    return _FilterMissing(columns=columns, threshold=threshold, skip=skip, id=id)


@saved_as("step.filter_missing")
@attrs.frozen(kw_only=True)
class _FilterMissing(ti.Step):
    type = "filter_missing"
    threshold: float = attrs.field(validator=Number(at_least=0, at_most=1), metadata=searched(0.05, 1.0))

    def prep(self, data: TrainingData, columns: list[str]) -> FittedStep:
        rows = data.frame.height
        return FittedRemoval(
            [name for name in columns if data.values(name).null_count() / rows > self.threshold]
        )
