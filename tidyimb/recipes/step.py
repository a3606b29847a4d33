"""The two classes behind every step: its specification, and what it has learned."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, cached_property
from typing import Any, ClassVar

import attrs
import polars as pl

from tidyimb.core.checks import FLAG
from tidyimb.core.errors import ArgumentError, DataError
from tidyimb.core.keys import NOT_IN_FINGERPRINT
from tidyimb.core.libraries import SCIPY
from tidyimb.core.saved import is_built_in
from tidyimb.core.text import call_text, format_list
from tidyimb.data.durations import predictor_kind, with_days
from tidyimb.data.frames import Kind, number
from tidyimb.data.training import CASE_WEIGHTS, PREDICTOR, TrainingData
from tidyimb.selectors import Selector, as_selector, named_columns, terms_of

ROW = ".training_row"  # numbers the rows while we follow them through filters
_REMEDIES = {"numeric": "Encode them with step_dummy(), or", "nominal": "Convert them with factor(), or"}


class FittedStep:
    """What a step has learned: plain numbers, and how to apply them.

    :meth:`Step.prep` returns one. A subclass defines `expressions` or `bake`, and the other methods are optional.
    :class:`Step` and :doc:`/own-steps` have examples.
    """

    # Whether the columns that remain keep their labels, and nothing but `seen_levels` depends on their spelling.
    keeps_labels: ClassVar[bool] = False

    @property
    def new_names(self) -> Mapping[str, str]:
        """The new name of each column that it renames."""
        return {}

    def expressions(self) -> Iterable[pl.Expr]:
        """The columns to add or replace."""
        return ()

    def bake(self, frame: pl.DataFrame) -> pl.DataFrame:
        """Apply the step to a batch of rows. Override this where `expressions` is not enough.

        Args:
            frame: The rows, as the earlier steps left them. A row's result must not depend on the other rows.
        """
        return frame.with_columns(self._built)

    @cached_property
    def _built(self) -> list[pl.Expr]:
        """For a few rows, building the expressions takes as long as running them."""
        return list(self.expressions())

    def tidy(self) -> Mapping[str, Any] | None:
        """The columns of the step's `tidy` table. By default it lists the selected columns as `terms`."""
        return None

    def tidy_types(self) -> Mapping[str, Mapping[str, Any]]:
        """The tables from which `tidy(type=)` chooses, for a step that has several."""
        return {}

    def undefined(self) -> Mapping[str, pl.Expr]:
        """For numeric columns, the condition under which a value has no result and becomes null."""
        return {}

    def undefined_values(self, frame: pl.DataFrame) -> dict[str, float]:
        """The first value of each column for which the condition of `undefined` holds.

        Args:
            frame: The rows to search, before the step.
        """
        firsts = frame.select(number(name).filter(rows).first() for name, rows in self.undefined().items())
        return {column.name: column[0] for column in firsts if column[0] is not None}

    def known_levels(self) -> Mapping[str, Sequence[str]]:
        """The columns in which any other level becomes null, so that a warning can name it."""
        return {}

    def seen_levels(self) -> Mapping[str, Sequence[str]]:
        """Like `known_levels`, but also where other levels are pooled, so that a reader can match their spelling."""
        return self.known_levels()

    def required_columns(self) -> Sequence[str]:
        """The columns that new data must have, even if no predictor comes from them."""
        return ()

    def lineage(self) -> Mapping[str, Sequence[str]] | None:
        """For each column that is computed from others, those others.

        By default, each added column comes from all the selected ones. A recipe learns from this which
        columns new data must have, and whether the outcome leaks into a predictor.
        """
        return None


@attrs.frozen(kw_only=True)
class Step:
    """A preprocessing step before training. Subclass it, define `prep`, and pass it to `add_step`.

    A subclass is a frozen attrs class whose fields are the step's arguments. :func:`register_step` makes it a
    method of every recipe, and :doc:`/own-steps` has a whole example.

    Args:
        columns: The columns that it works on, by name or with selectors.
        role: The role of the columns that it adds.
        skip: Apply the step to the training rows only.
        id: A name for the step.

    >>> class Halve(ti.FittedStep):
    ...     def expressions(self):
    ...         yield pl.col("x") / 2
    >>> class Half(ti.Step):
    ...     def prep(self, data, columns):
    ...         return Halve()
    >>> ti.recipe("~ x", pl.DataFrame({"x": [3]})).add_step(Half(columns="x")).prep().juice()["x"].to_list()
    [1.5]
    """

    accepts: ClassVar[tuple[Kind, ...]] = ()  # the kinds of column that it works on; empty for any
    imports: ClassVar[tuple[str, ...]] = SCIPY  # loaded before fits start in threads
    drops_rows: ClassVar[bool] = False  # such a step never runs for predictions, which keep every row
    balances: ClassVar[bool] = False  # whether it samples or weighs the training rows by their class

    columns: Selector = attrs.field(converter=as_selector)
    role: str | None = PREDICTOR  # of the columns that it adds
    skip: bool = attrs.field(default=False, validator=FLAG)  # apply it to the training rows only
    id: str | None = attrs.field(default=None, metadata=NOT_IN_FINGERPRINT)

    def prep(self, data: TrainingData, columns: list[str]) -> FittedStep:
        """Learn from the training rows, and return a :class:`FittedStep`.

        Args:
            data: The training rows, as the earlier steps left them.
            columns: The names of the selected columns. The list may be empty.
        """
        raise NotImplementedError

    def train(self, data: TrainingData, columns: list[str]) -> tuple[FittedStep, TrainingData]:
        """Learn, and give the training rows as the next step will see them.

        By default it calls `prep` and bakes the rows. Override it if training rows are treated unlike new ones.

        Args:
            data: The training rows, as the earlier steps left them.
            columns: The names of the selected columns. The list may be empty.
        """
        fitted = self.prep(data, columns)
        if self.drops_rows:
            return fitted, rows_kept_by(fitted, data)
        return fitted, data.with_frame(fitted.bake(data.frame), self.role)

    @property
    def _takes_numbers(self) -> bool:
        """Whether the durations that it selects become days before it sees them, and stay so."""
        return "numeric" in self.accepts

    @property
    def _may_read_outcome(self) -> bool:
        """To make predictors. Nothing is known of someone else's step."""
        return not is_built_in(type(self))

    def _with_days(self, data: TrainingData, columns: list[str]) -> TrainingData:
        frame = with_days(data.frame, columns) if self._takes_numbers else data.frame
        return data if frame is data.frame else data.with_frame(frame)

    @property
    def type(self) -> str:
        """The step's name without `step_`. By default, the class name in snake case."""
        return _snake_case(type(self).__name__)

    @property
    def title(self) -> str:
        """The name of the step's method, such as "step_center"."""
        return f"step_{self.type}"

    def select(self, data: TrainingData) -> list[str]:
        """The names of the columns that the step works on. One of a kind that it does not accept is an error.

        Args:
            data: The training rows, as the earlier steps left them.
        """
        weights = data.having(CASE_WEIGHTS)
        if asked := named_columns(self.columns).intersection(weights):
            raise ArgumentError(f"{format_list(asked)} holds case weights, which steps leave alone.")
        schema = {name: dtype for name, dtype in data.schema.items() if name not in weights}
        names = self.columns.resolve(schema, data.roles)
        if self.accepts and (
            wrong := [name for name in names if predictor_kind(schema[name]) not in self.accepts]
        ):
            raise DataError(
                f"This step needs {' or '.join(self.accepts)} columns, unlike {format_list(wrong)} "
                f"({schema[wrong[0]]}). {_REMEDIES.get(self.accepts[0], 'Convert them, or')} leave them out."
            )
        return names

    def describe(self) -> str:
        """The step as a call, with the arguments that are set."""
        shared = attrs.fields_dict(Step)
        values = {name: getattr(self, name) for name in attrs.fields_dict(type(self)) if name not in shared}
        shown = {name: value for name, value in values.items() if value is not None and value is not False}
        return call_text(self.title, self.columns, **shown)

    def tidy(self) -> pl.DataFrame:
        """The step's `tidy` table before training, which lists its selection as `terms`."""
        return pl.DataFrame({"terms": pl.Series(terms_of(self.columns), dtype=pl.String)})


@cache
def _snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower()


def rows_kept_by(fitted: FittedStep, data: TrainingData) -> TrainingData:
    kept = fitted.bake(data.frame.with_row_index(ROW))
    return data.with_rows(kept.drop(ROW), kept[ROW].cast(pl.Int64).to_numpy())


def check_new_names(data: TrainingData, names: Iterable[str]) -> None:
    taken = set(data.frame.columns)
    for name in names:
        if name in taken:
            raise DataError(
                f"The new column {name!r} would overwrite another of that name. Rename one of them."
            )
        taken.add(name)
