"""Two classes in a plane, with a known boundary between them."""

from collections.abc import Callable, Mapping
from typing import Literal

import numpy as np
import polars as pl

from tidyimb.core.arrays import Bools, Floats
from tidyimb.core.checks import OPEN_PROPORTION, Number, OneOf, public
from tidyimb.core.errors import ArgumentError
from tidyimb.core.limits import check_size
from tidyimb.core.random import Stream, stream_for
from tidyimb.core.text import pluralize
from tidyimb.data.levels import labelled

Boundary = Literal["linear", "quadratic", "circle", "moons", "xor", "checkerboard"]

# The part of the square from -1 to 1 that belongs to the event.
_REGIONS: Mapping[str, Callable[[Floats, Floats], Bools]] = {
    "linear": lambda x1, x2: x1 + x2 > 0,
    "quadratic": lambda x1, x2: x2 > 2 * x1**2 - 0.5,
    "circle": lambda x1, x2: x1**2 + x2**2 < 0.6**2,
    "xor": lambda x1, x2: x1 * x2 > 0,
    "checkerboard": lambda x1, x2: (np.floor(2 * x1) + np.floor(2 * x2)) % 2 == 0,
}


@public
def simulate_imbalanced(
    n: int = 1000,
    prevalence: float = 0.1,
    boundary: Boundary = "linear",
    noise: float = 0.1,
    *,
    seed: int | None = None,
) -> pl.DataFrame:
    """Simulate the predictors `x1` and `x2` and the outcome `class`, with the levels "event" and "other".

    Exactly `round(n * prevalence)` rows are events, in random order. Each class is spread over its own part of
    the square from -1 to 1, whatever the prevalence. The events' part depends on `boundary`:

    - "linear": `x1 + x2 > 0`.
    - "quadratic": `x2 > 2 * x1**2 - 0.5`.
    - "circle": within 0.6 of the centre.
    - "moons": the lower of two interlocking arcs.
    - "xor": `x1 * x2 > 0`.
    - "checkerboard": every other one of 16 squares.

    Each coordinate is then moved by a normal error whose standard deviation is `noise`. At 0 the classes are
    perfectly separable, and at 0.5 they overlap heavily. With one seed, another `noise` moves the same points.

    Args:
        n: The number of rows.
        prevalence: The share of the rows that are events.
        boundary: The shape of the events' part of the square, from the list above.
        noise: The standard deviation of the error in each coordinate.
        seed: Fixes the random draws. By default it comes from the stream of `set_seed`.

    >>> ti.simulate_imbalanced(200, prevalence=0.05, boundary="moons")["class"].value_counts(sort=True).rows()
    [('other', 190), ('event', 10)]
    """
    Number(at_least=2, whole=True).check("n", n)
    OPEN_PROPORTION.check("prevalence", prevalence)
    OneOf(*_REGIONS, "moons").check("boundary", boundary)
    Number(at_least=0, at_most=1000).check("noise", noise)
    check_size(n, 3, "Ask for fewer rows.")
    n, events = int(n), round(n * prevalence)
    if events in (0, n):
        raise ArgumentError(
            f"A prevalence of {prevalence} in {n:,} rows gives {pluralize(events, 'event')}, and so only one "
            "class. Raise `n`, or bring `prevalence` nearer to 0.5."
        )
    stream = stream_for(seed)
    is_event = stream.distinct(n, n) < events
    points = np.empty((2, n))
    points[:, is_event] = _points(stream, boundary, events, of_event=True)
    points[:, ~is_event] = _points(stream, boundary, n - events, of_event=False)
    x1, x2 = points + noise * _normal_pairs(stream, n)
    classes = labelled("class", np.where(is_event, 0, 1), ["event", "other"])
    return pl.DataFrame({"x1": x1, "x2": x2, "class": classes})


def _points(stream: Stream, boundary: str, count: int, *, of_event: bool) -> Floats:
    if boundary == "moons":
        angle, radius = np.pi * stream.uniform(count), 0.5 + 0.2 * stream.uniform(count)
        upper: Floats = np.array([radius * np.cos(angle) - 0.3, radius * np.sin(angle) - 0.15])
        return -upper if of_event else upper
    found = np.empty((2, 0))
    while (missing := count - found.shape[1]) > 0:
        tried = 2 * stream.uniform(4 * missing).reshape(2, -1) - 1
        found = np.hstack([found, tried[:, _REGIONS[boundary](tried[0], tried[1]) == of_event]])
    return found[:, :count]


def _normal_pairs(stream: Stream, count: int) -> Floats:
    """By the Box-Muller transform."""
    radius, angle = np.sqrt(-2 * np.log(stream.uniform(count))), 2 * np.pi * stream.uniform(count)
    return np.array([radius * np.cos(angle), radius * np.sin(angle)])
