"""Plots of `explain` and `partial_dependence`."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from tidyimb.core.arrays import Floats
from tidyimb.core.checks import COUNT, OneOf
from tidyimb.core.errors import ArgumentError, DataError
from tidyimb.core.text import pluralize
from tidyimb.plots.lines import BLUE, GREY, as_ordered_enums, color_scale
from tidyimb.plots.theme import with_theme

if TYPE_CHECKING:
    from plotnine import ggplot

SHAPLEY = (".row", "variable", "value", "number", "contribution", "baseline", "scale")
DEPENDENCE = ("variable", "value", "number", "prediction", "scale")

LEVEL = "level"  # `.level`, under a name that plotnine can read
_RED = "#d55e00"
_SCALES = {"probability": "Probability", "log_odds": "Log-odds", "log_ratio": "Log-ratio"}
_MOST_DOTS, _MOST_CURVES = 2000, 100  # for each variable
_LONGEST_LABEL = 24
_MOST_LEVELS_NAMED = 3  # beside a variable's dots


def plot_shapley(result: pl.DataFrame, type: str | None = None, num_features: int = 10) -> "ggplot":
    """A "waterfall" for one row, and for many a "beeswarm", or the mean sizes as "importance"."""
    OneOf("waterfall", "beeswarm", "importance", None).check("type", type)
    COUNT.check("num_features", num_features)
    table = _with_levels(result.drop_nulls("contribution"))
    rows = table[".row"].n_unique()
    if type == "waterfall" and rows > 1:
        raise ArgumentError(f"A waterfall shows one row, not {rows:,}. Choose it with filter() on '.row'.")
    sizes = table.group_by("variable", maintain_order=True).agg(size=pl.col("contribution").abs().mean())
    shown = (
        sizes.sort("size", descending=True, maintain_order=True)["variable"].head(int(num_features)).to_list()
    )
    if type == "importance":
        return _mean_sizes(table, shown)
    return _waterfall(table, shown) if rows == 1 and type != "beeswarm" else _beeswarm(table, shown)


def _waterfall(table: pl.DataFrame, shown: list[str]) -> "ggplot":
    """From the baseline at the bottom to the prediction at the top, with the largest step last."""
    import plotnine as p9

    values = dict(table.select("variable", "value").iter_rows())
    labels = [f"{name} = {_short(values[name])}" for name in shown]
    if others := len(values) - len(shown):
        labels.append(pluralize(others, "other variable"))
    heights = {name: len(labels) - rank for rank, name in enumerate(shown)}
    change, end = pl.col("contribution"), pl.col("baseline") + pl.col("contribution").cum_sum().over(LEVEL)
    steps = (
        table.group_by(LEVEL, y=pl.col("variable").replace_strict(heights, default=1), maintain_order=True)
        .agg(change.sum(), pl.col("baseline").first())
        .sort("y", maintain_order=True)
        .with_columns(
            end=end, start=end - change, sign=pl.when(change > 0).then(pl.lit("+")).otherwise(pl.lit("-"))
        )
    )
    steps = steps.with_columns(
        right=pl.max_horizontal("start", "end"),
        text=pl.Series([f" {value:+.3g}" for value in steps["contribution"]]),
    )
    ends = steps.group_by(LEVEL, maintain_order=True).agg(pl.col("baseline", "end").last())
    title = (
        f"From a baseline of {ends['baseline'][0]:.3g} to {ends['end'][0]:.3g}" if ends.height == 1 else ""
    )
    return with_theme(
        p9.ggplot(steps),
        p9.geom_vline(p9.aes(xintercept="baseline"), ends, color=GREY, linetype="dashed"),
        p9.geom_vline(p9.aes(xintercept="end"), ends, color=GREY),
        p9.geom_rect(p9.aes(xmin="start", xmax="end", ymin="y - 0.35", ymax="y + 0.35", fill="sign")),
        p9.geom_text(p9.aes("right", "y", label="text"), ha="left", size=8),
        p9.scale_fill_manual({"+": _RED, "-": BLUE}, guide=None),
        p9.scale_x_continuous(expand=(0.05, 0, 0.18 if ends.height == 1 else 0.4, 0)),
        p9.scale_y_continuous(breaks=list(range(len(labels), 0, -1)), labels=labels, minor_breaks=[]),
        p9.labs(x=_score_name(table), y="", title=title),
        *_by_level(table),
    )


def _beeswarm(table: pl.DataFrame, shown: list[str]) -> "ggplot":
    """Numbers and dates are coloured by their rank. The levels that matter most are named instead."""
    import plotnine as p9

    rows, number = table[".row"].unique(maintain_order=True), pl.col("number")
    table = table.filter(
        pl.col("variable").is_in(shown), pl.col(".row").is_in(_spread(rows, _MOST_DOTS).to_list())
    )
    # The text of dates sorts by time.
    is_date = pl.col("value").str.contains(r"^\d{4}-\d\d-\d\d").all().over("variable")
    table = table.with_columns(
        number.fill_null(pl.when(is_date).then(pl.col("value").rank().over("variable")))
    )
    ranks = number.rank().over("variable", LEVEL)
    table = table.with_columns(
        y=pl.col("variable").replace_strict({name: len(shown) - rank for rank, name in enumerate(shown)}),
        rank=((ranks - ranks.min().over("variable")) / (ranks.max() - ranks.min()).over("variable")).fill_nan(
            0.5
        ),
    )
    width = np.ptp(table["contribution"].to_numpy()) or 1
    parts = table.partition_by("variable", LEVEL, maintain_order=True)
    dots = pl.concat(
        part.with_columns(height=pl.col("y") + _swarm(part["contribution"].to_numpy() / width))
        for part in parts
    )
    layers: list[Any] = [
        p9.geom_point(data=dots.filter(number.is_null()), color=GREY, size=1.3, alpha=0.6, stroke=0)
    ]
    if dots["number"].count():
        layers += [
            p9.geom_point(p9.aes(color="rank"), dots.drop_nulls("number"), size=1.3, alpha=0.8, stroke=0),
            p9.scale_color_gradientn(
                [BLUE, "#c9b6cf", _RED], limits=(0, 1), breaks=[0, 1], labels=["Low", "High"]
            ),
        ]
    if not (names := _level_names(table, width)).is_empty():
        layers.append(p9.geom_text(p9.aes("contribution", "y + 0.42", label="text"), names, size=7))
    return with_theme(
        p9.ggplot(dots, p9.aes("contribution", "height")),
        p9.geom_vline(xintercept=0, color=GREY),
        *layers,
        p9.scale_y_continuous(breaks=list(range(len(shown), 0, -1)), labels=shown, minor_breaks=[]),
        p9.labs(x=f"Contribution to the {_score_name(table, lower=True)}", y="", color="Value"),
        *_by_level(table),
    )


def _swarm(x: Floats) -> Floats:
    """Heights that spread dots by how many lie near them. `x` is in shares of the axis."""
    _, bins, counts = np.unique(np.round(x * 80), return_inverse=True, return_counts=True)
    turns = pl.Series(bins).to_frame("bin").select(pl.int_range(pl.len()).over("bin")).to_series().to_numpy()
    evenly = (turns + 0.5) / counts[bins] * 2 - 1
    return np.asarray(0.3 * evenly * np.sqrt(counts[bins] / max(counts.max(), 6)))


def _level_names(table: pl.DataFrame, width: float) -> pl.DataFrame:
    """The levels that move the score most, at their mean contributions, if they have room."""
    value = pl.col("value")
    # Values that mostly belong to one row each, such as names, are not levels.
    has_levels = (value.n_unique() <= pl.max_horizontal(pl.len() / 2, _MOST_LEVELS_NAMED)).over(LEVEL, "y")
    means = (
        table.filter(pl.col("number").is_null(), has_levels | value.is_null())
        .group_by(LEVEL, "y", "value", maintain_order=True)
        .agg(pl.col("contribution").mean())
        .filter(pl.col("contribution").abs() > 0.02 * width)
        .sort(pl.col("contribution").abs(), descending=True, maintain_order=True)
    )
    taken: dict[tuple[str, int], list[tuple[float, float]]] = {}
    kept, texts, panels = [], [], table[LEVEL].n_unique()
    for position, (level, y, value, x) in enumerate(means.iter_rows()):
        others, text = taken.setdefault((level, y), []), _short(value)
        reach = 0.009 * panels * width * (len(text) + 1)
        if len(others) < _MOST_LEVELS_NAMED and all(abs(x - at) > reach + its for at, its in others):
            others.append((x, reach))
            kept.append(position)
            texts.append(text)
    return means[kept].with_columns(text=pl.Series(texts, dtype=pl.String)) if kept else means.clear()


def _mean_sizes(table: pl.DataFrame, shown: list[str]) -> "ggplot":
    import plotnine as p9

    sizes = table.group_by(LEVEL, "variable", maintain_order=True).agg(pl.col("contribution").abs().mean())
    return with_theme(
        p9.ggplot(sizes.filter(pl.col("variable").is_in(shown)), p9.aes("variable", "contribution")),
        p9.geom_col(fill="#6b9fd0", width=0.7),
        p9.scale_x_discrete(limits=shown[::-1]),
        p9.coord_flip(),
        p9.labs(x="", y=f"Mean size of the contribution to the {_score_name(table, lower=True)}"),
        *_by_level(table),
    )


def plot_dependence(result: pl.DataFrame, num_features: int = 12) -> "ggplot":
    """A panel for each variable, or if there are more, for those whose curves move most."""
    import plotnine as p9

    COUNT.check("num_features", num_features)
    table = _with_levels(result.drop_nulls("prediction"))
    row = pl.col(".row")
    if ".row" in table:
        drawn = _spread(table[".row"].drop_nulls().unique(maintain_order=True), _MOST_CURVES)
        table = table.filter(row.is_null() | row.is_in(drawn.to_list()))
    else:
        table = table.with_columns(pl.lit(None, pl.Int64).alias(".row"))
    reach = (pl.col("prediction").max() - pl.col("prediction").min()).over("variable", LEVEL, ".row")
    moving = table.sort(row.is_null(), reach, descending=True, maintain_order=True)["variable"]
    shown = moving.unique(maintain_order=True).head(int(num_features)).to_list()
    panels = table.filter(pl.col("variable").is_in(shown)).partition_by("variable", maintain_order=True)
    # Panels cannot have axes of different kinds, so each gets its own stretch of one axis, with its own labels.
    placed = [_placed(panel, start=3 * number) for number, panel in enumerate(panels)]
    ticks = {at: label for _, own in placed for at, label in own.items()}
    table = as_ordered_enums(pl.concat(panel for panel, _ in placed), "variable")
    table = table.with_columns(curve=pl.format("{} {}", row.fill_null(-1), LEVEL))
    means, curves = table.filter(row.is_null()), table.filter(row.is_not_null())
    levels = table[LEVEL].n_unique()
    by_level = {"color": "level"} if levels > 1 else {}
    bold: dict[str, Any] = {} if by_level else {"color": BLUE}
    faint: dict[str, Any] = {} if by_level else {"color": GREY}
    is_line = pl.col("x").n_unique().over("variable") > 1
    layers: list[tuple[pl.DataFrame, Callable[[Any], Any]]] = [
        (curves.filter(is_line), lambda data: p9.geom_line(data=data, size=0.3, alpha=0.3, **faint)),
        (means.filter(is_line, "is_ordered"), lambda data: p9.geom_line(data=data, size=1, **bold)),
        (
            means.filter(~is_line | ~pl.col("is_ordered")),
            lambda data: p9.geom_point(data=data, size=2.5, **bold),
        ),
    ]
    lines = -(-len(panels) // 3)
    return with_theme(
        p9.ggplot(table, p9.aes("x", "prediction", group="curve", **by_level)),
        p9.geom_blank(p9.aes(x="edge")),
        *(layer(data) for data, layer in layers if not data.is_empty()),
        *(color_scale(levels) if by_level else []),
        p9.scale_x_continuous(breaks=list(ticks), labels=list(ticks.values()), minor_breaks=[]),
        p9.facet_wrap("variable", ncol=3, scales="free_x"),
        p9.labs(x="", y=_score_name(table), color=""),
        axis_text_x=p9.element_text(rotation=30, ha="right", size=7),
        figure_size=(8, max(4, 2.3 * lines)),
    )


def _placed(panel: pl.DataFrame, start: int) -> tuple[pl.DataFrame, dict[float, str]]:
    """The panel with its `x` between `start` and `start + 1`, and the labels of its axis."""
    from mizani.breaks import breaks_extended

    numbers = panel["number"].to_numpy()
    if is_ordered := bool(np.isfinite(numbers).all() and panel["number"].n_unique() > 2):
        low, span = numbers.min(), np.ptp(numbers)
        breaks = [at for at in breaks_extended(n=4)((low, low + span)) if low <= at <= low + span]
        x, ticks = (numbers - low) / span, {(at - low) / span: f"{at:,.10g}" for at in breaks}
    else:
        values = panel["value"].unique(maintain_order=True).to_list()
        places = {value: (place + 0.5) / len(values) for place, value in enumerate(values)}
        x = np.array([places[value] for value in panel["value"]])
        ticks = {at: _short(value) for value, at in list(places.items())[:: -(-len(values) // 15)]}
    panel = panel.with_columns(x=x + start, edge=np.round(x) + start, is_ordered=is_ordered)
    return panel, {start + at: label for at, label in ticks.items()}


def _with_levels(table: pl.DataFrame) -> pl.DataFrame:
    if table.is_empty():
        raise DataError("There is nothing to plot: the frame has no values.")
    if table["scale"].n_unique() > 1:
        raise DataError("The frame has values on several scales. Plot one at a time.")
    return as_ordered_enums(
        table.with_columns(level=pl.col(".level") if ".level" in table else pl.lit("")), LEVEL
    )


def _by_level(table: pl.DataFrame) -> list[Any]:
    import plotnine as p9

    return [p9.facet_wrap(LEVEL)] if table[LEVEL].n_unique() > 1 else []


def _score_name(table: pl.DataFrame, *, lower: bool = False) -> str:
    name = _SCALES.get(table["scale"][0], "Prediction")
    name = name.lower() if lower else name
    return f"{name} of {table[LEVEL][0]}" if table[LEVEL].n_unique() == 1 and table[LEVEL][0] else name


def _spread(values: pl.Series, most: int) -> pl.Series:
    return values.gather_every(max(-(-len(values) // most), 1))


def _short(value: str | None) -> str:
    if value is None:
        return "missing"
    if "." in value and len(value) > 8 and (number := pl.Series([value]).cast(pl.Float64, strict=False)[0]):
        return f"{number:.6g}"
    return value if len(value) <= _LONGEST_LABEL else f"{value[: _LONGEST_LABEL - 1]}…"
