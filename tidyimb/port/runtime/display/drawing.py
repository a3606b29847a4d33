"""Drawing a plot as ggplot2 does, where that depends on the data, and going on without what cannot be shown."""

import copy
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import polars as pl

import tidyimb as ti
from tidyimb.core.errors import warn

_OTHER_AXIS = {
    f"{axis}{end}": f"{other}{end}"
    for axis, other in ("xy", "yx")
    for end in ("", "min", "max", "end", "intercept")
}


def warn_skipped(place: str) -> None:
    """Say that the R code at this `place` was not translated. No result depends on it."""
    warn(f"Nothing is shown for {place}, which was not translated.")


class _Computed(str):
    """The label of an aesthetic, with the way to compute it."""

    values: Any

    def __deepcopy__(self, memo: object) -> "_Computed":
        return self


def computed(label: str, values: Any) -> str:
    """An aesthetic for `aes` that `show` adds to each layer's data, unless that has a column named `label`.

    `values` is a Polars expression, a function that makes one from the frame, a Series or a single value.

    >>> computed("log(x)", pl.col("x").log())
    'log(x)'
    """
    result = _Computed(label)
    result.values = values
    return result


def show(plot: Any) -> None:
    """Draw a plot or a composition of them. One that cannot be drawn gives a warning, and the script goes on.

    As in ggplot2, bars and boxes lie sideways if y holds the groups, and each layer with jitter takes one
    integer from the random stream.
    """
    with optional_plot():
        prepared(plot).show()


@contextmanager
def optional_plot() -> Iterator[None]:
    """An error in the block, which only makes a plot, becomes a warning."""
    try:
        yield
    except Exception as error:  # plotnine and Matplotlib have no one class for what they cannot draw
        warn(f"A plot could not be drawn. {type(error).__name__}: {error}")


def save_plot(plot: Any, filename: str | Path, **options: Any) -> None:
    """Write to `filename` what `show` would draw. The `options` are those of plotnine's `save`."""
    with optional_plot():
        prepared(plot).save(filename, verbose=False, **options)


def plot_grid(*plots: Any, ncol: int | None = None, nrow: int | None = None) -> Any:
    """The `plots` in rows of `ncol`, or in `nrow` rows, and otherwise in about a square."""
    from plotnine.composition import Beside, Stack, plot_spacer

    count = len(plots)
    width = int(ncol or (math.ceil(count / nrow) if nrow else count if count < 4 else math.ceil(count**0.5)))
    cells = [*plots, *(plot_spacer() for _ in range(-count % width))]
    rows = [Beside(cells[i : i + width]) if width > 1 else cells[i] for i in range(0, len(cells), width)]
    return Stack(rows) if rows[1:] else rows[0]


def prepared(plot: Any) -> Any:
    """A copy that plotnine draws as ggplot2 would draw the original."""
    plot = copy.deepcopy(plot)
    for each in _single_plots(plot):
        _seed_jitters(each)
    for each in _single_plots(plot):
        _prepare(each)
    return plot


def _single_plots(plot: Any) -> Iterator[Any]:
    from plotnine.composition import Compose

    if isinstance(plot, Compose):
        for item in plot:
            yield from _single_plots(item)
    else:
        yield plot


def _seed_jitters(plot: Any) -> None:
    from plotnine import position_jitter, position_jitterdodge

    for layer in plot.layers:
        position = layer.position
        if (
            isinstance(position, position_jitter | position_jitterdodge)
            and position.params["random_state"] is None
        ):
            position.params["random_state"] = ti.sample_int(2**31 - 1, 1).item()


def _prepare(plot: Any) -> None:
    is_sideways = False
    for layer in plot.layers:
        geom = layer.geom
        mapping = {**(plot.mapping if layer.inherit_aes else {}), **layer.mapping}
        mapping = {name: each for name, each in mapping.items() if name not in geom.aes_params}
        data = plot.data if geom.data is None else geom.data
        if wanted := [each for each in mapping.values() if isinstance(each, _Computed)]:
            geom.data = data = _with_computed(data, wanted)
        is_sideways |= _is_sideways(layer, mapping, _holds_groups(data, mapping))
    if is_sideways:
        _turn(plot)
    for owner in [plot, *(layer.geom for layer in plot.layers)]:
        owner.data = _with_plain_factors(owner.data)
    plot.layers[:] = [layer.geom.to_layer() for layer in plot.layers]


def _with_plain_factors(data: Any) -> Any:
    """An Enum reaches plotnine as an ordered factor, which would get other colours than R's plain one."""
    if not isinstance(data, pl.DataFrame):
        return data
    frame = data.to_pandas()
    for name, dtype in data.schema.items():
        if dtype == pl.Enum:
            frame[name] = frame[name].cat.as_unordered()
    return frame


def _with_computed(data: Any, wanted: list[_Computed]) -> pl.DataFrame:
    frame = pl.DataFrame(data)
    columns = {}
    for each in wanted:
        if each not in frame:
            values = each.values(frame) if callable(each.values) else each.values
            values = pl.Series(values) if isinstance(values, list) else values
            if isinstance(values, pl.Series) and len(values) == 1:
                values = values.item()
            columns[str(each)] = values if isinstance(values, pl.Expr) else pl.lit(values)
    return frame.with_columns(**columns)


def _holds_groups(data: Any, mapping: dict[str, Any]) -> Callable[[str], bool]:
    def check(axis: str) -> bool:
        name = mapping.get(axis)
        if isinstance(data, pl.DataFrame) and isinstance(name, str) and name in data:
            return isinstance(data.schema[name], pl.String | pl.Enum | pl.Categorical | pl.Boolean)
        return isinstance(name, str) and name.startswith(("factor(", "'"))

    return check


def _is_sideways(layer: Any, mapping: dict[str, Any], holds_groups: Callable[[str], bool]) -> bool:
    geom, stat = type(layer.geom).__name__, type(layer.stat).__name__
    if stat in ("stat_count", "stat_bin", "stat_density"):
        return "y" in mapping and "x" not in mapping
    if (
        geom in ("geom_errorbar", "geom_linerange", "geom_pointrange", "geom_crossbar")
        and stat == "stat_identity"
    ):
        return "xmin" in mapping and "ymin" not in mapping
    if geom in ("geom_boxplot", "geom_violin") and not {"x", "y"} <= mapping.keys():
        layer.geom.mapping["y" if "x" in mapping else "x"] = "''"  # one group
        return "x" in mapping
    is_grouped = geom in ("geom_col", "geom_bar", "geom_boxplot", "geom_violin", "geom_sina")
    return is_grouped and holds_groups("y") and not holds_groups("x")


def _turn(plot: Any) -> None:
    """plotnine's layers are all upright, so x and y are exchanged and the coordinates are flipped."""
    import plotnine as p9

    crossed = {
        p9.geom_hline: p9.geom_vline,
        p9.geom_vline: p9.geom_hline,
        p9.geom_errorbarh: p9.geom_errorbar,
    }
    plot.mapping = p9.aes(**_exchanged(plot.mapping))
    for layer in plot.layers:
        geom = layer.geom
        geom.mapping, geom.aes_params = p9.aes(**_exchanged(geom.mapping)), _exchanged(geom.aes_params)
        if other := crossed.get(type(geom)):
            layer.geom = other(geom.mapping, geom.data, inherit_aes=layer.inherit_aes, **geom.aes_params)
    for scale in plot.scales:
        scale.aesthetics = [_OTHER_AXIS.get(name, name) for name in scale.aesthetics]
    plot.labels.x, plot.labels.y = plot.labels.y, plot.labels.x
    limits = getattr(plot.coordinates, "limits", None)
    coordinates = p9.coord_cartesian if isinstance(plot.coordinates, p9.coord_flip) else p9.coord_flip
    plot.coordinates = coordinates(xlim=limits and limits.y, ylim=limits and limits.x)


def _exchanged(aesthetics: dict[str, Any]) -> dict[str, Any]:
    return {_OTHER_AXIS.get(name, name): each for name, each in aesthetics.items()}
