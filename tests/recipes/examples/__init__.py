"""One use of every step, for the checklist that they all pass. Each module here has a list `EXAMPLES`."""

import datetime
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import polars as pl


@dataclass(frozen=True)
class Example:
    """A step with the columns of `DATA` that it works on; the recipe has those and the outcome `y`."""

    step: str
    columns: tuple[str, ...]
    # From a recipe and the columns' names to the longer recipe. By default the names are the step's selection.
    add: Callable | None = None
    selects: bool = True  # whether the step takes a selection, which may then be empty
    takes_nulls: bool = True  # in training; otherwise it must refuse them by name

    def added_to(self, recipe, names):
        return self.add(recipe, names) if self.add else getattr(recipe, self.step)(list(names))


def _simulated(rows=120):
    rng = np.random.default_rng(0)
    is_rare = rng.permutation(rows) < rows // 4
    return pl.DataFrame(
        {
            "positive": rng.lognormal(size=rows) + is_rare,
            "normal": rng.normal(size=rows) + is_rare,
            "count": rng.integers(1, 4, rows),
            "text": rng.choice(["u", "v v", "W", "rare"], rows, p=[0.4, 0.3, 0.27, 0.03]),
            "level": pl.Series(rng.choice(["low", "high"], rows), dtype=pl.Enum(["low", "high"])),
            "day": [
                datetime.date(2020, 1, 1) + datetime.timedelta(int(d)) for d in rng.integers(0, 900, rows)
            ],
            "y": np.where(is_rare, "yes", "no"),
        }
    ).with_columns(
        moment=pl.col("day").cast(pl.Datetime)
        + pl.Series(rng.integers(0, 86_400_000, rows), dtype=pl.Duration("ms"))
    )


DATA = _simulated()
NUMERIC = ("positive", "normal")
NOMINAL = ("text", "level")
