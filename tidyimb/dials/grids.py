"""Grids of candidates from parameters' ranges."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import cycle, islice
from typing import Any, Literal, TypeAlias, get_args

import numpy as np
import polars as pl

from tidyimb.core.arrays import Floats
from tidyimb.core.checks import COUNT, FLAG, OneOf, check_keywords, check_type, public
from tidyimb.core.errors import ArgumentError
from tidyimb.core.random import Stream, stream_for
from tidyimb.core.text import format_list, pluralize, suggestion
from tidyimb.data.frames import require_columns
from tidyimb.data.levels import sorted_labels
from tidyimb.dials.designs import latin_hypercube, optimised_hypercube, premade_design
from tidyimb.dials.parameter import Parameter
from tidyimb.dials.parameter_set import Parameters, parameters

MAX_CANDIDATES = 1_000_000

DesignType: TypeAlias = Literal[
    "any", "audze_eglais", "max_min_l1", "max_min_l2", "uniform", "latin_hypercube", "max_entropy"
]


@public
def grid_regular(
    *given: Parameters,
    levels: int | Sequence[int] | Mapping[str, int] = 3,
    original: bool = True,
    filter: pl.Expr | None = None,
    **by_id: Parameter,
) -> pl.DataFrame:
    """Every combination of `levels` evenly spaced values of each parameter. The first varies fastest.

    It shows each parameter's effect clearly, but grows fast with their number. For more than two or three, use
    :func:`grid_space_filling`.

    Args:
        given: Parameters such as `penalty()`, or lists, mappings or sets of them.
        levels: How many values each parameter gets: one number, one for each parameter, or a mapping by id.
        original: If False, a parameter on a log scale gives exponents.
        filter: A Polars expression. Only the candidates for which it is true stay.
        by_id: More parameters, each with its keyword as its id.

    Returns:
        A frame for :func:`tune_grid`, with a column for each id and no repeated row.

    >>> ti.grid_regular(ti.penalty((-2, 0)), k=ti.neighbors(), levels=[3, 2]).rows()
    [(0.01, 1), (0.1, 1), (1.0, 1), (0.01, 10), (0.1, 10), (1.0, 10)]
    """
    known = _grid_parameters(given, by_id, original, ["levels", "filter"])
    counts = _levels_by_id(levels, list(known))
    axes = [pl.DataFrame({id: parameter.sequence(counts[id], original)}) for id, parameter in known.items()]
    grid = cross(axes[::-1], "Lower `levels`, or use grid_space_filling().")
    return _filter_grid(pl.DataFrame(grid.get_columns()[::-1]), filter)


@public
def grid_random(
    *given: Parameters,
    size: int = 5,
    original: bool = True,
    filter: pl.Expr | None = None,
    seed: int | None = None,
    **by_id: Parameter,
) -> pl.DataFrame:
    """Up to `size` candidates, with each parameter drawn independently and uniformly on its scale.

    Random candidates can bunch together, which those of :func:`grid_space_filling` do not.

    Args:
        given: Parameters such as `penalty()`, or lists, mappings or sets of them.
        size: How many candidates to draw. Repeats and `filter` may leave fewer.
        original: If False, a parameter on a log scale gives exponents.
        filter: A Polars expression. Only the candidates for which it is true stay.
        seed: Fixes the random draws. By default it comes from the stream of `set_seed`.
        by_id: More parameters, each with its keyword as its id.

    Returns:
        A frame for :func:`tune_grid`, with a column for each id and no repeated row.

    >>> grid = ti.grid_random(ti.penalty((-3, 0)), ti.mixture(), size=10, seed=1)
    >>> grid.shape, grid["penalty"].is_between(0.001, 1).all()
    ((10, 2), True)
    """
    known = _grid_parameters(given, by_id, original, ["size", "filter", "seed"])
    return _filter_grid(_random_grid(known, checked_size("size", size), stream_for(seed), original), filter)


@public
def grid_latin_hypercube(
    *given: Parameters, size: int = 3, original: bool = True, seed: int | None = None, **by_id: Parameter
) -> pl.DataFrame:
    """Up to `size` random candidates, one in each of `size` equal slices of every parameter's range.

    It covers each range evenly. :func:`grid_space_filling` also keeps the candidates far apart.

    Args:
        given: Parameters such as `penalty()`, or lists, mappings or sets of them.
        size: How many candidates to draw. Repeats may leave fewer.
        original: If False, a parameter on a log scale gives exponents.
        seed: Fixes the random draws. By default it comes from the stream of `set_seed`.
        by_id: More parameters, each with its keyword as its id.

    Returns:
        A frame for :func:`tune_grid`, with a column for each id and no repeated row.

    >>> grid = ti.grid_latin_hypercube(ti.mixture(), ti.penalty(), size=4, seed=1)
    >>> sorted(int(4 * value) for value in grid["mixture"])  # one in each quarter
    [0, 1, 2, 3]
    """
    known = _grid_parameters(given, by_id, original, ["size", "seed"])
    return _design_grid(
        known, latin_hypercube(checked_size("size", size), len(known), stream_for(seed)), original
    )


@public
def grid_space_filling(
    *given: Parameters,
    size: int = 5,
    type: DesignType = "any",
    original: bool = True,
    seed: int | None = None,
    **by_id: Parameter,
) -> pl.DataFrame:
    """Up to `size` candidates that lie far apart. This is the grid that `tune_grid(grid=size)` uses.

    Up to 100 candidates for several parameters come from R's premade designs, with nothing random. One parameter
    gets evenly spaced values. Anything else gets a random Latin hypercube, improved by SciPy.

    Args:
        given: Parameters such as `penalty()`, or lists, mappings or sets of them.
        size: How many candidates to make. Repeats may leave fewer.
        type: The kind of premade design: "any", "audze_eglais", "max_min_l1", "max_min_l2" or "uniform". Where
            there is none, as for "max_entropy", the improved hypercube serves. "latin_hypercube" gives a plain one.
        original: If False, a parameter on a log scale gives exponents.
        seed: Fixes a random design. By default it comes from the stream of `set_seed`.
        by_id: More parameters, each with its keyword as its id.

    Returns:
        A frame for :func:`tune_grid`, with a column for each id and no repeated row.

    >>> ti.grid_space_filling(ti.mixture(), ti.trees(), size=3).rows()
    [(0.0, 2000), (0.5, 1), (1.0, 1000)]
    """
    known = _grid_parameters(given, by_id, original, ["size", "type", "seed"])
    OneOf(*get_args(DesignType)).check("type", type)
    size, stream = checked_size("size", size), stream_for(seed)
    if size == 1:
        return _random_grid(known, size, stream, original)
    if type == "latin_hypercube":
        return _design_grid(known, latin_hypercube(size, len(known), stream), original)
    ranks = np.arange(size)[:, None] if len(known) == 1 else premade_design(size, len(known), type)
    if ranks is None:
        return _design_grid(known, optimised_hypercube(size, len(known), stream), original)
    axes = {id: _recycled(parameter.sequence(size, original), size) for id, parameter in known.items()}
    return _unique_grid({id: [axes[id][rank] for rank in own] for id, own in zip(axes, ranks.T, strict=True)})


def checked_size(name: str, size: int) -> int:
    COUNT.check(name, size)
    _check_candidates(size, f"Lower `{name}`.")
    return int(size)


def cross(frames: Sequence[pl.DataFrame], remedy: str) -> pl.DataFrame:
    """Every combination of the frames' rows. The last varies fastest."""
    heights = [frame.height for frame in frames]
    total = math.prod(heights)
    _check_candidates(total, remedy)
    columns, run = [], total
    for frame in frames:
        run //= max(frame.height, 1)
        columns += frame[np.arange(total) // max(run, 1) % max(frame.height, 1)].get_columns()
    return pl.DataFrame(columns)


def _check_candidates(count: int, remedy: str) -> None:
    if count > MAX_CANDIDATES:
        raise ArgumentError(f"{count:,} candidates are over the limit of {MAX_CANDIDATES:,}. {remedy}")


def _grid_parameters(
    given: Sequence[Parameters], by_id: Mapping[str, Parameter], original: bool, options: list[str]
) -> dict[str, Parameter]:
    for name, value in by_id.items():
        if isinstance(value, list | tuple) and name not in ("level", "levels"):
            raise ArgumentError(f"`{name}` must be a parameter. To cross lists of values, use expand_grid().")
        if not isinstance(value, Parameter) and not callable(value):
            check_keywords("This grid", [name], [*options, "original"])
    FLAG.check("original", original)
    known = parameters(*given, by_id)._known()
    if not known:
        raise ArgumentError("A grid needs at least one parameter, such as penalty().")
    return known


def _levels_by_id(levels: int | Sequence[int] | Mapping[str, int], ids: list[str]) -> dict[str, int]:
    if isinstance(levels, Mapping):
        for id in levels:
            if id not in ids:
                raise ArgumentError(
                    f"`levels` names {id!r}, which is no parameter's id. {suggestion(id, ids)}"
                )
        if missing := [id for id in ids if id not in levels]:
            raise ArgumentError(f"`levels` has no number for {format_list(missing)}.")
        counts = [levels[id] for id in ids]
    else:
        counts = list(levels) if isinstance(levels, Iterable) and not isinstance(levels, str) else [levels]
    if len(counts) == 1:
        counts *= len(ids)
    if len(counts) != len(ids):
        raise ArgumentError(
            f"`levels` has {pluralize(len(counts), 'number')} for {pluralize(len(ids), 'parameter')}."
        )
    return {id: checked_size("levels", count) for id, count in zip(ids, counts, strict=True)}


def _random_grid(known: Mapping[str, Parameter], size: int, stream: Stream, original: bool) -> pl.DataFrame:
    return _unique_grid({id: parameter.sample(size, stream, original) for id, parameter in known.items()})


def _recycled(values: list[Any], size: int) -> list[Any]:
    """`size` values in R's sorted order, repeating them in turn if there are too few."""
    ordered = sorted_labels(values) if isinstance(values[0], str) else sorted(values)
    counts = Counter(islice(cycle(values), size))
    return [value for value in ordered for _ in range(counts[value])]


def _design_grid(known: Mapping[str, Parameter], design: Floats, original: bool) -> pl.DataFrame:
    return _unique_grid(
        {id: known[id].from_unit(unit, original) for id, unit in zip(known, design.T, strict=True)}
    )


def _unique_grid(columns: Mapping[str, list[Any]]) -> pl.DataFrame:
    return pl.DataFrame(columns).unique(maintain_order=True)


def _filter_grid(grid: pl.DataFrame, condition: pl.Expr | None) -> pl.DataFrame:
    if condition is None:
        return grid
    check_type("filter", condition, pl.Expr, 'a Polars expression such as pl.col("mtry") < 5')
    require_columns(grid.columns, condition.meta.root_names())
    try:
        return grid.filter(condition)
    except pl.exceptions.PolarsError as error:
        raise ArgumentError(f"`filter` must give True or False for each row. Polars says: {error}") from None
