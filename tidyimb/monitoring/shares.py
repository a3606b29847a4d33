"""Each way in which a column can change, as a share of the reference rows and a share of the new ones."""

import attrs
import numpy as np
import polars as pl

from tidyimb.data.summaries.columns import (
    MIN_ROWS,
    ColumnSummary,
    LevelSummary,
    NumberSummary,
    count_levels,
    from_numbers,
    sorted_numbers,
)


@attrs.frozen
class Share:
    what: str | tuple[str, float]  # such as "missing", or "below" with a cut
    reference: float
    reference_rows: int
    new: float
    new_rows: int
    slack: float = 0  # how many more of the reference rows may belong here. With any, only a rise counts


@attrs.frozen
class Shares:
    """Those of one variable."""

    shares: list[Share]
    dtype: pl.DataType = attrs.field(factory=pl.Float64)
    hidden: int = 0  # rare levels, each of which might by chance have been common enough for a share
    remark: str | None = None

    def describe(self, share: Share) -> str:
        if isinstance(share.what, str):
            return share.what
        relation, cut = share.what
        if not self.dtype.is_temporal():
            return f"{relation} {cut:,.10g}" if abs(cut) >= 1e4 else f"{relation} {cut:.5g}"
        return f"{relation} {from_numbers(np.array([cut]), self.dtype)[0]}"


def shares_of(reference: ColumnSummary, values: pl.Series, *, is_time: bool = False) -> Shares:
    """`values` are of the reference's kind."""
    if isinstance(reference, LevelSummary):
        return _of_levels(reference, values)
    return _of_numbers(reference, values, is_time or isinstance(reference.dtype, pl.Date | pl.Datetime))


def _of_numbers(reference: NumberSummary, values: pl.Series, is_time: bool) -> Shares:
    known, before = sorted_numbers(values), reference.rows - reference.missing
    shares = [Share("missing", reference.missing, reference.rows, len(values) - len(known), len(values))]
    if not reference.cuts or not len(known):
        return Shares(shares)
    if is_time and known[len(known) // 2] >= reference.cuts[-1] > reference.cuts[0]:
        return Shares(shares, remark="later than the reference, as new rows are")
    below, up_to = (np.searchsorted(known, reference.cuts, side).tolist() for side in ("left", "right"))
    for place, cut in enumerate(reference.cuts):
        shares.append(Share(("below", cut), reference.below[place], before, below[place], len(known)))
        if equal := reference.equal[place]:
            above = before - reference.below[place] - equal
            shares.append(Share(("above", cut), above, before, len(known) - up_to[place], len(known)))
    return Shares(shares, reference.dtype)


def _of_levels(reference: LevelSummary, values: pl.Series) -> Shares:
    counts, before, now = count_levels(values), reference.rows - reference.missing, values.count()
    shares = [Share("missing", reference.missing, reference.rows, values.null_count(), len(values))]
    if not before or not now:
        return Shares(shares)
    shares += [
        Share(f"is {level!r}", rows, before, counts.pop(level, 0), now)
        for level, rows in reference.counts.items()
    ]
    if counts:
        # Some small levels reached the minimum count by chance, so new rows have more of the pooled ones.
        borderline = sum(rows for rows in reference.counts.values() if rows < 2 * MIN_ROWS)
        what = f"a rare or new level, such as {max(sorted(counts), key=counts.__getitem__)!r}"
        shares.append(
            Share(
                what, reference.rare, before, sum(counts.values()), now, min(borderline, 2 * reference.rare)
            )
        )
    return Shares(shares, hidden=reference.distinct - len(reference.counts))
