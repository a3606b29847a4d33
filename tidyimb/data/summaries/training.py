"""The summary that a fit carries."""

from collections.abc import Sequence

import attrs
import numpy as np
import polars as pl

from tidyimb.core.checks import Number, public_methods
from tidyimb.core.errors import DataError
from tidyimb.core.limits import check_size
from tidyimb.core.saved import saved_as
from tidyimb.core.text import format_list, indented, pluralize
from tidyimb.data.frames import frame_of
from tidyimb.data.summaries.columns import MIN_ROWS, ColumnSummary, LevelSummary
from tidyimb.data.summaries.scores import ScoreSummary

_SHOWN_QUANTILES = {"q05": 0.05, "median": 0.5, "q95": 0.95}


@saved_as("summary.training")
@public_methods
@attrs.frozen(repr=False, eq=False)
class TrainingSummary:
    """What a fit remembers of its training, from :func:`training_summary`. It holds no row.

    >>> fit = ti.logistic_reg().fit("Survival ~ .", ti.datasets.haberman())
    >>> summary = ti.training_summary(fit)
    >>> summary.rows, summary.event, summary.events
    (306, 'Died', 81)
    """

    versions: dict[str, str]
    """Of Python, tidyimb and the libraries that made the fit."""
    rows: int
    """The rows that `fit` was given, before any filter or sampler. A frequency weight counts as so many rows."""
    class_counts: dict[str, int]
    """Those rows by class. Empty for regression."""
    event: str | None
    """The class that counts as the event."""
    columns: dict[str, ColumnSummary]
    time: str | None = None  # the column by which the rows were ordered
    scores: ScoreSummary | None = None
    notes: str | None = None
    """The text that was given to :func:`save`."""

    @property
    def events(self) -> int | None:
        """The rows of the event, before any sampler."""
        return None if self.event is None else self.class_counts.get(self.event, 0)

    @property
    def prevalence(self) -> float | None:
        """The event's share of the rows that have a class."""
        return None if self.events is None else self.events / max(sum(self.class_counts.values()), 1)

    def tidy(self) -> pl.DataFrame:
        """A row for each raw predictor: `variable`, its `type`, and the share that is `missing`.

        Numbers have `q05`, `median` and `q95`, which are approximate, and count days for dates and durations. Nominal
        columns have their number of `levels`, and the `commonest` with its `share`.

        >>> fit = ti.logistic_reg().fit("Survival ~ .", ti.datasets.haberman())
        >>> ti.training_summary(fit).tidy().select("variable", "missing").rows()
        [('Age', 0.0), ('OpYear', 0.0), ('AxNodes', 0.0)]
        """
        schema = pl.Schema(
            {"variable": pl.String, "type": pl.String}
            | dict.fromkeys(("missing", *_SHOWN_QUANTILES), pl.Float64)
            | {"levels": pl.Int64, "commonest": pl.String, "share": pl.Float64}
        )
        rows = [{"variable": name, **_describe(column)} for name, column in self.columns.items()]
        return pl.DataFrame(rows, schema).fill_nan(None)

    def simulate(self, rows: int = 100, *, seed: int = 0) -> pl.DataFrame:
        """Made-up rows in which each predictor has about its distribution in training, and none is missing.

        The columns are independent of each other. Extreme values and rare levels do not occur.

        Args:
            rows: How many to make. Each column takes evenly spaced quantiles, in a random order.
            seed: For that order.

        >>> fit = ti.logistic_reg().fit("Survival ~ .", ti.datasets.haberman())
        >>> fit.predict(ti.training_summary(fit).simulate(5)).height
        5
        """
        Number(at_least=1, whole=True).check("rows", rows)
        Number(at_least=0, whole=True).check("seed", seed)
        check_size(rows, max(len(self.columns), 1), "Ask for fewer rows.")
        if unknown := [name for name, column in self.columns.items() if not column.is_known]:
            raise DataError(
                f"The fit's summary has no values of {format_list(unknown)}, because training had too few rows, "
                f"or no level with {MIN_ROWS} of them. Pass rows of your own."
            )
        generator, shares = np.random.default_rng(int(seed)), (np.arange(int(rows)) + 0.5) / rows
        made = [column.at(generator.permutation(shares)).alias(name) for name, column in self.columns.items()]
        return frame_of(made, int(rows))

    def _suits(self, predictors: Sequence[str], classes: Sequence[str]) -> bool:
        by_class = None if self.scores is None else self.scores.by_class
        return (
            set(self.columns) <= set(predictors)
            and list(self.class_counts) == list(classes)
            and (by_class is None or len(by_class.counts) == len(classes))
        )

    def __repr__(self) -> str:
        counts = f"{pluralize(self.rows, 'row')} and {pluralize(len(self.columns), 'predictor')}"
        if self.event is not None:
            counts += f", with {self.events:,} of the event {self.event!r}"
        scores = "none kept" if self.scores is None else f"from {self.scores.rows:,} {self.scores.source}"
        lines = [
            counts,
            f"Scores: {scores}",
            "Versions: " + ", ".join(f"{name} {version}" for name, version in self.versions.items()),
            *([f"Notes: {self.notes}"] if self.notes else []),
        ]
        return "\n".join(["Training summary", *map(indented, lines)])


def _describe(column: ColumnSummary) -> dict[str, object]:
    shared = {"type": str(column.dtype.base_type()), "missing": column.missing / column.rows}
    if isinstance(column, LevelSummary):
        level, count = next(iter(column.counts.items()), (None, np.nan))
        return {**shared, "levels": column.distinct, "commonest": level, "share": count / column.rows}
    quantiles = column.quantiles(np.array(list(_SHOWN_QUANTILES.values())))
    return {**shared, **dict(zip(_SHOWN_QUANTILES, quantiles.tolist(), strict=True))}
