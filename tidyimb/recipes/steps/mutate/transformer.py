"""A scikit-learn transformer as a step."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np
import polars as pl

from tidyimb.core.checks import FLAG, check_type
from tidyimb.core.errors import ArgumentError, DataError, error_context
from tidyimb.core.libraries import SKLEARN
from tidyimb.core.placeholders import Tune
from tidyimb.core.random import SEED
from tidyimb.core.text import call_text
from tidyimb.data.frames import kind_of, pick
from tidyimb.data.schema import describe_nonfinite
from tidyimb.data.training import OUTCOME, PREDICTOR, TrainingData
from tidyimb.recipes.statistics import check_finite
from tidyimb.recipes.step import FittedStep, Step, check_new_names
from tidyimb.recipes.steps.mutate import sklearn_bridge as bridge
from tidyimb.selectors import Columns, all_numeric_predictors

if TYPE_CHECKING:
    from tidyimb.recipes.recipe import Recipe


def step_sklearn(
    self: "Recipe",
    transformer: Any,
    *columns: Columns,
    prefix: str = "",
    keep_original_cols: bool = False,
    role: str = PREDICTOR,
    seed: int | None = None,
    skip: bool = False,
    id: str | None = None,
) -> "Recipe":
    """Replace columns by the output of a scikit-learn transformer.

    The transformer is fitted to a pandas frame and the outcome. The training rows come from `fit_transform`, so a
    `TargetEncoder` cross-fits them; put it before any sampler, whose copies of a row would land in several folds.
    Importance weights are not passed on. For a sampler from imbalanced-learn, use :meth:`step_sampler`.

    The outputs have scikit-learn's names. One that has the name of an input takes its place, and the others come
    last. A new row gets null in all of them if it has an infinite value, or a missing one that the transformer
    cannot take.

    Args:
        transformer: The transformer, of which the step fits a copy. Its parameters may be `tune()`.
        columns: The columns to pass to it. By default, the numeric predictors.
        prefix: What to put before the name of each output.
        keep_original_cols: Keep the selected columns too.
        role: The role of the new columns.
        seed: Fixes whatever randomness the transformer leaves unset. By default it comes from the stream of
            `set_seed`.
        skip: Apply the step to the training rows only.
        id: A name for the step.

    Returns:
        The recipe with the step added. Once trained, its `tidy` table has the outputs in `terms`.

    >>> from sklearn.decomposition import PCA
    >>> ti.recipe("Survival ~ .").step_sklearn(PCA(2)).prep(ti.datasets.haberman()).juice().columns
    ['Survival', 'pca0', 'pca1']
    """
    check_type("prefix", prefix, str, "text")
    copy = bridge.clone_transformer(transformer)
    step = Sklearn(
        columns=columns or all_numeric_predictors(),
        transformer=copy,
        tuned={name: value for name, value in copy.get_params().items() if isinstance(value, Tune)},
        prefix=prefix,
        keep_original_cols=keep_original_cols,
        role=role,
        seed=seed,
        skip=skip,
        id=id,
    )
    return self.add_step(step)


@attrs.frozen(kw_only=True)
class Sklearn(Step):
    imports = SKLEARN
    _may_read_outcome = True

    transformer: Any
    tuned: dict[str, Any] = attrs.field(hash=False)  # where the search for tune() can reach them
    prefix: str
    keep_original_cols: bool = attrs.field(validator=FLAG)
    seed: int | None = attrs.field(validator=SEED)

    @property
    def _takes_numbers(self) -> bool:
        return True

    def train(self, data: TrainingData, columns: list[str]) -> tuple[FittedStep, TrainingData]:
        transformer = self._transformer()
        if not columns:
            return FittedStep(), data
        check_finite(data, data.of_kind("numeric", columns))
        data = data.repeated()
        inputs, outcome = pick(data.frame, columns), _outcome(data)
        try:
            outputs = bridge.fit_transform(transformer, inputs, outcome, self.seed or 0)
        except DataError as error:
            if missing := describe_nonfinite(pick(data.frame, dict.fromkeys(columns + data.having(OUTCOME)))):
                raise DataError(f"{error} There are {missing[0]}: impute them or drop those rows.") from error
            raise
        names = [self.prefix + name for name in outputs.columns]
        replaced = [] if self.keep_original_cols else columns
        if self.keep_original_cols and set(names) & set(columns):
            raise ArgumentError("The outputs have the names of the inputs. To keep both, pass a `prefix`.")
        check_new_names(data, (name for name in names if name not in replaced))
        fitted = FittedSklearn(
            transformer,
            columns,
            outputs=dict(zip(names, outputs.dtypes, strict=True)),
            dropped=[name for name in replaced if name not in names],
            required=bridge.required_columns(transformer, inputs),
        )
        return fitted, data.with_frame(fitted.joined(data.frame, outputs), self.role).forget_levels(names)

    def describe(self) -> str:
        shown = {"prefix": self.prefix, "keep_original_cols": self.keep_original_cols}
        options = {name: value for name, value in shown.items() if value}
        text = call_text(self.title, self._transformer(), self.columns, **options, seed=self.seed)
        return " ".join(text.split())

    def _transformer(self) -> Any:
        return bridge.clone_transformer(self.transformer).set_params(**self.tuned)


@attrs.frozen
class FittedSklearn(FittedStep):
    transformer: Any
    columns: list[str]
    outputs: dict[str, pl.DataType]
    dropped: list[str]
    required: list[str]  # the inputs in which it cannot take a missing value

    def joined(self, frame: pl.DataFrame, outputs: pl.DataFrame) -> pl.DataFrame:
        named = zip(outputs.get_columns(), self.outputs.items(), strict=True)
        frame = frame.with_columns(
            column.alias("values").cast(dtype).alias(name) for column, (name, dtype) in named
        )
        return frame.drop(pl.selectors.by_name(self.dropped))

    def lineage(self) -> Mapping[str, list[str]]:
        return dict.fromkeys(self.outputs, self.columns)

    def tidy(self) -> dict[str, Any]:
        return {"terms": list(self.outputs)}

    def bake(self, frame: pl.DataFrame) -> pl.DataFrame:
        inputs, usable = pick(frame, self.columns), np.ones(frame.height, bool)
        for column in inputs.get_columns():
            values = column.alias("values")
            if values.null_count() and column.name in self.required:
                usable &= values.is_not_null().to_numpy()
            if values.dtype.is_float():
                usable &= ~np.isinf(values.to_numpy())
        if not usable.any():
            return self.joined(frame, bridge.null_frame(self.outputs, frame.height))
        with error_context("step_sklearn()"):
            outputs = bridge.apply_transformer(self.transformer, inputs.filter(usable))
        if not usable.all():
            positions = pl.Series(np.where(usable, usable.cumsum() - 1, -1))
            outputs = pl.concat([outputs, outputs.clear(1)])[positions]
        return self.joined(frame, outputs)


def _outcome(data: TrainingData) -> Any:
    """The outcome if it is complete. Tags do not always tell whether a transformer needs it, and others ignore it."""
    names = data.having(OUTCOME)
    if len(names) != 1 or (values := data.values(names[0])).null_count():
        return None
    return (values.cast(pl.String) if kind_of(values.dtype) == "nominal" else values).to_numpy(writable=True)
