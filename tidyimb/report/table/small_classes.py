"""Classes with too few rows to learn from and to score."""

from typing import Literal, TypeAlias

import polars as pl

from tidyimb.core.errors import DataError
from tidyimb.core.text import format_list, pluralize
from tidyimb.report.calls import ScriptCall, method
from tidyimb.report.table.defaults import unused_level

Treatment: TypeAlias = Literal["drop", "pool"]

_FEWEST = 5


class SmallClasses:
    """Those of an outcome without gaps. If there are any, `treatment` must leave classes that can be scored."""

    def __init__(self, outcome: str, values: pl.Series, treatment: Treatment | None) -> None:
        counts = dict(values.cast(pl.String).alias("label").value_counts().sort("label").rows())
        self.outcome, self.treatment = outcome, treatment
        self.labels = [label for label, count in counts.items() if count < _FEWEST]
        self.rows = sum(counts[label] for label in self.labels)
        self.pooled = unused_level("other", set(counts))
        large = len(counts) - len(self.labels)
        possible = {"drop": large >= 2, "pool": large >= 1 and self.rows >= _FEWEST}
        if not self.labels or (treatment is not None and possible[treatment]):
            return
        remedies = [f"`small_classes` {name}" for name, works in possible.items() if works]
        problem = {
            None: "Is it a misspelling?",
            "drop": "Leaving such classes out would leave fewer than two.",
            "pool": "Pooling such classes would not give two that are large enough.",
        }[treatment]
        raise DataError(
            f"Class {format_list(self.labels)} of {self.outcome!r} has under {_FEWEST} rows, too few to learn "
            f"from and to score. {problem}" + f" To go on, pass {' or '.join(remedies)}." * bool(remedies)
        )

    @property
    def script_calls(self) -> list[ScriptCall]:
        """Each gives the next `data`."""
        if not self.labels:
            return []
        text = method("pl", "selectors.by_name", self.outcome).then("cast", pl.String())
        if self.treatment == "drop":
            change = "filter", text.then("is_in", self.labels).then("not_")
        else:
            change = "with_columns", text.then("replace", self.labels, self.pooled)
        return [method("data", *change)]

    @property
    def remarks(self) -> list[str]:
        done = "Left out" if self.treatment == "drop" else f"Pooled as {self.pooled!r}"
        rows = f"{pluralize(self.rows, 'row')} of classes with under {_FEWEST} ({format_list(self.labels)})"
        return [f"{done}: {rows}."] * bool(self.labels)
