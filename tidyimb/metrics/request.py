"""What a set of metrics reads, and what a user passed to it."""

from collections.abc import Sequence

import attrs
import polars as pl

from tidyimb.core.arrays import Floats
from tidyimb.core.checks import FLAG, check_type
from tidyimb.core.errors import ArgumentError, warn
from tidyimb.core.text import format_list, pluralize
from tidyimb.data.case_weights import WeightColumn
from tidyimb.data.frames import require_columns
from tidyimb.data.outcome import EventChoice
from tidyimb.selectors import Columns


@attrs.frozen
class MetricInputs:
    """What a set of metrics reads."""

    classes: bool = False
    scores: bool = False
    probabilities: bool = False  # scores that must lie between 0 and 1
    numbers: bool = False
    event: bool = False  # whether the choice of event changes a result
    sets: bool = False  # conformal sets


@attrs.frozen
class MetricArguments:
    """The columns and options that a user passed to a metric."""

    truth: str
    columns: tuple[Columns, ...] = ()
    estimate: str | None = None
    case_weights: str | WeightColumn | None = None
    choice: EventChoice = attrs.field(factory=EventChoice)
    na_rm: bool = True

    def __attrs_post_init__(self) -> None:
        if isinstance(self.truth, str) and not self.truth:
            raise ArgumentError("Name the column of true outcomes, as the second argument or with truth=.")
        check_type("truth", self.truth, str, "the name of the outcome column")
        check_type("estimate", self.estimate, (str, type(None)), "a column name")
        check_type("case_weights", self.case_weights, (str, WeightColumn, type(None)), "a column name")
        FLAG.check("na_rm", self.na_rm)

    def weights(self, frame: pl.DataFrame) -> Floats | None:
        column = WeightColumn(self.case_weights) if isinstance(self.case_weights, str) else self.case_weights
        return None if column is None else column.read(frame)

    def complete_rows(self, frame: pl.DataFrame, used: Sequence[str]) -> pl.DataFrame | None:
        """The rows without missing values; None if there are none, or if any is missing and `na_rm` is off."""
        require_columns(frame.columns, used)
        if nulls := [name for name in dict.fromkeys(used) if frame.get_column(name).null_count()]:
            if not self.na_rm:
                return None
            complete = frame.drop_nulls(pl.selectors.by_name(nulls))
            warn(
                f"Dropped {pluralize(frame.height - complete.height, 'row')} with no value in {format_list(nulls)}."
            )
            frame = complete
        return None if frame.is_empty() else frame

    @property
    def has_frequencies(self) -> bool:
        return isinstance(self.case_weights, WeightColumn) and self.case_weights.is_frequency

    def frequencies(self, frame: pl.DataFrame) -> Floats | None:
        return self.weights(frame) if self.has_frequencies else None
