"""The line with which `tidyimb predict` reports rows that lie far outside training."""

import numpy as np
import polars as pl

from tidyimb.core.text import pluralize
from tidyimb.data.frames import in_batches, values_of
from tidyimb.data.summaries.columns import NumberSummary, as_numbers
from tidyimb.models.predictor import Predictor
from tidyimb.workflows.summarising import summary_of

_MAX_NAMED = 3


class FarOutside:
    """Counts such rows as they stream past. Time is left out, since new rows are expected to be later."""

    def __init__(self, fit: Predictor) -> None:
        summary = summary_of(fit)
        self._columns = {
            name: column
            for name, column in (summary.columns.items() if summary else ())
            if isinstance(column, NumberSummary) and np.isfinite(column.limits).any()
            if summary and name != summary.time
        }
        # For each batch, its far rows and the extremes of their values. Threads may append side by side.
        self._found: list[tuple[int, dict[str, list[float]]]] = []

    def watch(self, rows: pl.LazyFrame) -> pl.LazyFrame:
        return in_batches(rows, self._count) if self._columns else rows

    def describe(self) -> str | None:
        if not (rows := sum(count for count, _ in self._found)):
            return None
        phrases = []
        for name, column in self._columns.items():
            if values := [value for _, ends in self._found for value in ends.get(name, ())]:
                first, last = column.cuts[0], column.cuts[-1]
                worst = max(sorted(values), key=lambda value: abs(value - (first + last) / 2))
                phrases.append(f"{name!r} reaches {worst:,.6g} (nearly all were {first:,.6g} to {last:,.6g})")
        if len(phrases) > _MAX_NAMED:
            phrases[_MAX_NAMED:] = [f"and {pluralize(len(phrases) - _MAX_NAMED, 'more column')}"]
        lie, their = ("lies", "its prediction") if rows == 1 else ("lie", "their predictions")
        found = "; ".join(phrases)
        return (
            f"{pluralize(rows, 'row')} {lie} far outside the training data, so do not trust {their}: {found}."
        )

    def _count(self, batch: pl.DataFrame) -> pl.DataFrame:
        any_far, extremes = np.zeros(batch.height, bool), {}
        for name, column in self._columns.items():
            if name in batch and (given := values_of(batch, name)).dtype.is_numeric():
                values = as_numbers(given)
                if (far := (values < column.limits[0]) | (values > column.limits[1])).any():
                    any_far |= far
                    extremes[name] = [float(values[far].min()), float(values[far].max())]
        if extremes:
            self._found.append((int(any_far.sum()), extremes))
        return batch
