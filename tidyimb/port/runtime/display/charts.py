"""Plots that R's packages have and plotnine lacks."""

from itertools import product
from typing import Any

import numpy as np
import polars as pl

from tidyimb.core.errors import DataError

_MOST_PAIRED, _MOST_LABELLED = 15, 15
_SPAN = 0.75


def correlation_plot(table: pl.DataFrame) -> Any:
    """A heat map of a `table` of correlations, whose first column labels the rows."""
    import plotnine as p9

    rows, names = table.to_series().to_list(), table.columns[1:]
    cells = pl.DataFrame(list(product(rows, names)), ["y", "x"], orient="row").with_columns(
        r=table.drop(table.columns[0]).to_numpy().ravel()
    )
    cells = cells.with_columns(label=pl.Series([f"{r:.2f}" if np.isfinite(r) else "" for r in cells["r"]]))
    return p9.ggplot(cells, p9.aes("x", "y", fill="r")) + [  # noqa: RUF005
        p9.geom_tile(color="white"),
        *(
            [p9.geom_text(p9.aes(label="label"), size=min(9, 80 / len(names)))]
            * (len(names) <= _MOST_LABELLED)
        ),
        p9.scale_fill_gradient2(low="#d6604d", mid="white", high="#4393c3", limits=(-1.001, 1.001)),
        p9.scale_x_discrete(limits=names),
        p9.scale_y_discrete(limits=rows[::-1]),
        p9.coord_fixed(),
        p9.labs(x="", y="", fill="Correlation"),
        p9.theme_minimal(),
        p9.theme(axis_text_x=p9.element_text(rotation=45, ha="right"), panel_grid=p9.element_blank()),
    ]


def pairs_plot(df: pl.DataFrame, color: str | None = None, legend: str = "") -> Any:
    """Each pair of columns: points below the diagonal, distributions on it, and correlations above it.

    A column of labels is drawn by the positions of its levels. The column `color` only colours the points,
    and `legend` is its title.
    """
    import plotnine as p9

    groups = pl.repeat("", df.height, eager=True) if color is None else df[color]
    df = df if color is None else df.drop(color)
    names = df.columns[:_MOST_PAIRED]
    values = {name: _positions(df[name]) for name in names}
    points, curves, labels = [], [], []
    for (i, row), (j, column) in product(enumerate(names), repeat=2):
        panel = {"row": pl.lit(row, pl.Enum(names)), "column": pl.lit(column, pl.Enum(names))}
        pair = pl.DataFrame({"x": values[column], "y": values[row], "group": groups}).drop_nulls(["x", "y"])
        if i > j:
            points.append(pair.with_columns(**panel))
        elif i == j:
            curves.append(_distribution(pair["x"]).with_columns(**panel))
        else:
            r = pair.select(pl.corr("x", "y")).item()
            has_numbers = df.schema[row].is_numeric() and df.schema[column].is_numeric() and r is not None
            middle = pair.select((pl.col("x", "y").min() + pl.col("x", "y").max()) / 2)
            labels.append(middle.with_columns(label=pl.lit(f"{r:.3f}" if has_numbers else ""), **panel))
    if not points:
        raise DataError("A plot of pairs needs two columns or more.")
    size, cut = max(6, 1.1 * len(names)), f"The first {len(names)} of {df.width} columns"
    return p9.ggplot(mapping=p9.aes("x", "y")) + [  # noqa: RUF005
        p9.geom_point(
            p9.aes() if color is None else p9.aes(color="group"),
            pl.concat(points),
            size=0.7,
            alpha=0.5,
            stroke=0.1,
        ),
        p9.geom_rect(p9.aes(xmin="x", xmax="right", ymin="low", ymax="y"), pl.concat(curves), fill="#9e9e9e"),
        p9.geom_text(p9.aes(label="label"), pl.concat(labels), size=9, na_rm=True),
        p9.facet_grid("row", "column", scales="free"),
        p9.labs(x="", y="", color=legend, caption=cut * (df.width > len(names))),
        p9.theme_bw(base_size=8),
        p9.theme(figure_size=(size, size), axis_text_x=p9.element_text(rotation=90)),
    ]


def _positions(column: pl.Series) -> pl.Series:
    numbers = column if column.dtype.is_numeric() else column.rank("dense")
    return numbers.cast(pl.Float64).set(~numbers.cast(pl.Float64).is_finite().fill_null(False), None)


def _distribution(values: pl.Series) -> pl.DataFrame:
    """A histogram that is stretched over the range of its row's y axis."""
    counts, edges = np.histogram(values.to_numpy(), bins=20)
    heights = edges[0] + counts / max(counts.max(), 1) * (edges[-1] - edges[0])
    return pl.DataFrame({"x": edges[:-1], "right": edges[1:], "low": edges[0], "y": heights})


def loess_smoother(data: Any, xseq: Any, params: dict[str, Any]) -> Any:
    """A `method` for `geom_smooth`: R's local quadratic regression, for which plotnine needs another package.

    plotnine gives it the layer's `data`, the points `xseq` to predict at, and the layer's `params`. The band
    approximates R's, as its residuals are interpolated from those points.
    """
    import pandas as pd
    from scipy import stats

    x, y, xseq = (np.asarray(each, dtype=float) for each in (data["x"], data["y"], xseq))
    count = min(len(x), max(int(len(x) * params.get("span", _SPAN)), 3))
    grid = np.unique(xseq) if len(xseq) <= 200 else np.linspace(xseq.min(), xseq.max(), 200)
    fitted, variances, leverages = np.array([_local_fit(x - at, y, count) for at in grid]).T
    curve = pd.DataFrame({"x": grid, "y": fitted})
    if params["se"]:
        freedom = max(len(x) - 1.2 * np.interp(x, grid, leverages).sum(), 1)
        spread = np.sum((y - np.interp(x, grid, fitted)) ** 2) / freedom
        margin = stats.t.ppf((1 + params["level"]) / 2, freedom) * np.sqrt(spread * variances)
        curve = curve.assign(ymin=fitted - margin, ymax=fitted + margin)
    return curve


def _local_fit(offsets: Any, y: Any, count: int) -> tuple[float, float, float]:
    """The fit at offset 0, its variance in units of the noise's, and the leverage of a point there."""
    reach = np.partition(np.abs(offsets), count - 1)[count - 1] or 1.0
    roots = np.clip(1 - np.abs(offsets / reach) ** 3, 0, None) ** 1.5  # of the tricube weights
    first = np.linalg.pinv(np.vander(offsets / reach, 3, increasing=True) * roots[:, None])[0]
    shares = first * roots
    return shares @ y, shares @ shares, first @ first
