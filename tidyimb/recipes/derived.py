"""What the steps that compute numeric columns have in common.

They work in NumPy, whose functions start sooner than expressions do, on blocks of rows that stay in cache.
"""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import accumulate, chain

import numpy as np
import polars as pl

from tidyimb.core.arrays import Floats
from tidyimb.core.threads import map_in_threads, thread_count
from tidyimb.data.frames import number, with_columns
from tidyimb.data.matrices import columns_from, floats_of
from tidyimb.recipes.step import FittedStep

_CELLS_IN_A_BLOCK = 1 << 16
_FEWEST_ROWS_IN_A_BLOCK = 2_048
_CELLS_WORTH_THREADS = 30_000  # in one call of NumPy; with fewer, the threads only queue for the GIL


def numbered(prefix: str, count: int) -> list[str]:
    """Names padded with zeros, as R pads them, so that they sort.

    >>> numbered("PC", 10)[::9]
    ['PC01', 'PC10']
    """
    return [f"{prefix}{index:0{len(str(count))}}" for index in range(1, count + 1)]


def finite(x: Floats) -> Floats:
    """With NaN for infinite values."""
    return np.where(infinite, np.nan, x) if (infinite := np.isinf(x)).any() else x


def where_infinite(names: Iterable[str]) -> Mapping[str, pl.Expr]:
    return {name: number(name).is_infinite() for name in names}


def computed(
    rows: int,
    groups: Sequence[Sequence[str]],
    fill: Callable[[int, slice, Floats], object],
    *,
    reads: int = 1,
) -> list[pl.Series]:
    """Columns by these names. A group of them is made together, from so many others as it `reads`.

    `fill` gets the position of a group, a block of rows, and the cells to write, with a row for each name.
    """
    starts, widest = [0, *accumulate(map(len, groups))], max([reads, *map(len, groups)])
    cells = np.empty((starts[-1], rows))
    size = max(_CELLS_IN_A_BLOCK // widest, _FEWEST_ROWS_IN_A_BLOCK)
    blocks = [(group, slice(row, row + size)) for group in range(len(groups)) for row in range(0, rows, size)]
    is_large = rows * widest >= _CELLS_WORTH_THREADS

    def fill_all(run: list[tuple[int, slice]]) -> bool:
        may_have_nan = not is_large  # otherwise it pays to look while each block is in cache
        for group, its_rows in run:
            fill(group, its_rows, out := cells[starts[group] : starts[group + 1], its_rows])
            may_have_nan = may_have_nan or math.isnan(out.min())
        return may_have_nan

    # Each thread takes one run of blocks, since two that touch a new page of memory wait for each other.
    threads = thread_count() if is_large else 1
    length = max(math.ceil(len(blocks) / threads), 1)
    with np.errstate(all="ignore"):
        gaps = map_in_threads(
            fill_all, [blocks[at : at + length] for at in range(0, len(blocks), length)], threads
        )
    return columns_from(cells.T, list(chain(*groups)), may_have_nan=any(gaps))


def block_of(values: pl.Series, rows: slice) -> Floats:
    """A column that has gaps or chunks needs a copy, which is cheap while it stays in cache."""
    is_whole = rows.start == 0 and rows.stop >= len(values)
    return floats_of(values if is_whole else values.slice(rows.start, rows.stop - rows.start))


def expanded(
    frame: pl.DataFrame, names: Mapping[str, Sequence[str]], fill: Callable[[str, Floats, Floats], object]
) -> list[pl.Series]:
    """For each column in `names`, new ones. `fill` gets its name, its finite values and the new cells."""
    sources = [(name, frame.get_column(name)) for name in names]

    def fill_block(position: int, rows: slice, out: Floats) -> None:
        name, values = sources[position]
        fill(name, finite(block_of(values, rows)), out)

    return computed(frame.height, list(names.values()), fill_block)


class FittedArithmetic(FittedStep):
    """Replaces each of its columns by a function of that column alone."""

    columns: list[str]

    def compute(self, position: int, x: Floats, out: Floats) -> None:
        """Write the results for values of the column at `position` in `columns`. NaN stands for null."""
        raise NotImplementedError

    def bake(self, frame: pl.DataFrame) -> pl.DataFrame:
        sources = [frame.get_column(name) for name in self.columns]

        def fill(position: int, rows: slice, out: Floats) -> None:
            self.compute(position, block_of(sources[position], rows), out[0])

        return with_columns(frame, computed(frame.height, [[name] for name in self.columns], fill))
