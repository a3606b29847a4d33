"""Two of R's imputation steps, with what tidyimb's own leave out on purpose: chance, and the other rows of a batch."""

import attrs
import numpy as np

import tidyimb as ti
from tidyimb.core.arrays import Floats
from tidyimb.core.saved import saved_as
from tidyimb.data.training import TrainingData
from tidyimb.recipes.step import FittedStep
from tidyimb.recipes.steps.encode.nominal import level_counts
from tidyimb.recipes.steps.impute.imputation import FittedFill, ImputeMode
from tidyimb.recipes.steps.impute.knn_imputation import FittedKnn, ImputeKnn
from tidyimb.selectors import Columns, all_predictors


def impute_mode(*columns: Columns, skip: bool = False, id: str | None = None) -> ti.Step:
    """`step_impute_mode` for `add_step`. As in R, each column draws one of its commonest levels, even if it has one."""
    return _DrawnMode(columns=columns, skip=skip, id=id)


def impute_knn(
    *columns: Columns,
    neighbors: int = 5,
    impute_with: "Columns | None" = None,
    skip: bool = False,
    id: str | None = None,
) -> ti.Step:
    """`step_impute_knn` for `add_step`. As in R, the rows that are imputed together widen each column's range."""
    predictors = all_predictors() if impute_with is None else impute_with
    return _BatchKnn(columns=columns, neighbors=neighbors, impute_with=predictors, skip=skip, id=id)


@saved_as("step.impute_drawn_mode")
@attrs.frozen(kw_only=True)
class _DrawnMode(ImputeMode):
    type = "impute_mode"

    def prep(self, data: TrainingData, columns: list[str]) -> FittedStep:
        modes = {}
        for name in columns:
            counts = level_counts(data, name)
            most = max(counts.values())
            tied = [level for level, count in counts.items() if count == most]
            modes[name] = tied[ti.sample_int(len(tied), 1).item() - 1]
        return FittedFill(modes)


@saved_as("step.impute_batch_knn")
@attrs.frozen(kw_only=True)
class _BatchKnn(ImputeKnn):
    type = "impute_knn"

    def prep(self, data: TrainingData, columns: list[str]) -> FittedStep:
        return _FittedBatchKnn(**attrs.asdict(super().prep(data, columns), recurse=False))  # type: ignore[arg-type]


@saved_as("fitted.impute_batch_knn")
@attrs.frozen(eq=False)
class _FittedBatchKnn(FittedKnn):
    def predict(self, name: str, x: Floats) -> Floats:
        """The batch joins the training rows that have the column, as rows that lack it."""
        has_value = ~np.isnan(self.training[name])
        batch = dict(zip(self.predictors[name], x.T, strict=True)) | {name: np.full(len(x), np.nan)}
        rows = {other: np.append(self.training[other][has_value], values) for other, values in batch.items()}
        return FittedKnn(self.predictors, self.variables, self.neighbors, rows).predict(name, x)
