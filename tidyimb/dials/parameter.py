"""One tuning parameter: a range on some scale, or a few values."""

import math
import sys
from collections.abc import Iterable
from typing import Any, Literal

import attrs
import numpy as np
from numpy.typing import ArrayLike

from tidyimb.core.arrays import Floats
from tidyimb.core.checks import COUNT, Number, public_methods
from tidyimb.core.errors import ArgumentError
from tidyimb.core.random import Stream
from tidyimb.core.text import format_list, pluralize
from tidyimb.data.frames import AnyFrame, as_frame

_LARGEST_WHOLE = 2**51  # floats are exact here, and the random stream can draw below twice this
_LARGEST_REAL = 1e300


@public_methods
@attrs.frozen(repr=False)
class Parameter:
    """The values that tuning may try for one argument. Functions such as :func:`penalty` make these.

    It has either a `range` or `values`. With `log_base`, the ends of the range are exponents. An end that is
    `None` is unknown until `finalize` has seen the data.

    >>> parameter = ti.penalty((-3, 0))
    >>> parameter.name, parameter.range, parameter.log_base
    ('penalty', (-3, 0), 10)
    """

    name: str
    label: str
    range: tuple[float | None, float | None] | None = None
    whole: bool = False
    log_base: float | None = None
    values: tuple[Any, ...] | None = None
    inclusive: tuple[bool, bool] = (True, True)
    counts: Literal["columns", "rows"] = "columns"  # what an unknown end depends on

    def __attrs_post_init__(self) -> None:
        if (self.range is None) == (self.values is None):
            raise ArgumentError(f"The parameter {self.name!r} needs either a range or values.")
        if self.range is None:
            return
        for end in self.range:
            Number(whole=self.whole and self.log_base is None, optional=True).check("range", end)
            self._check_size(end)
        low, high = self.range
        if low is not None and high is not None:
            if low > high:
                raise ArgumentError(f"`range` must go from low to high, unlike ({low:g}, {high:g}).")
            if self._included_ends[0] > self._included_ends[1]:
                raise ArgumentError(f"The range {self.describe()} holds no values.")

    def _check_size(self, end: float | None) -> None:
        largest = _LARGEST_WHOLE if self.whole else _LARGEST_REAL
        if end is None:
            return
        if self.log_base is None and abs(end) > largest:
            raise ArgumentError(f"`range` cannot reach beyond {largest:g}, as {end:g} does.")
        if self.log_base is not None and end > math.log(largest, self.log_base):
            raise ArgumentError(
                f"`range` holds exponents, and {self.log_base:g} ** {end:g} is too large. "
                "For the values themselves, pass trans=None."
            )

    @property
    def is_known(self) -> bool:
        """Whether it can give values, which it cannot while an end is unknown."""
        return self.range is None or None not in self.range

    def finalize(self, data: "AnyFrame | int") -> "Parameter":
        """The parameter with its unknown ends settled.

        Args:
            data: A frame of the predictors, without the outcome, or their number.

        >>> ti.mtry().finalize(8).range
        (1, 8)
        """
        if self.range is None or self.is_known:
            return self
        if isinstance(data, int | np.integer):
            COUNT.check("data", data)
            if self.counts == "rows":
                raise ArgumentError(f"The range of {self.name!r} depends on the rows, so pass a frame.")
            rows, columns = 0, int(data)
        else:
            rows, columns = as_frame(data).shape
        found = (max(rows // 10, 1), max(rows // 2, 1)) if self.counts == "rows" else (1, max(columns, 1))
        ends = found if self.log_base is None else self._transformed(found).tolist()
        low, high = (end if given is None else given for given, end in zip(self.range, ends, strict=True))
        if low > high:
            size = pluralize(rows, "row") if self.counts == "rows" else pluralize(columns, "column")
            raise ArgumentError(
                f"The range {self.describe()} of {self.name!r} is empty for data with {size}."
            )
        return attrs.evolve(self, range=(low, high))

    def from_unit(self, unit: ArrayLike, original: bool = True) -> list[Any]:
        """The values at these positions, where 0 is the lower end and 1 the upper.

        Args:
            unit: Positions from 0 to 1, on the parameter's scale.
            original: If False, a parameter on a log scale gives exponents.

        >>> ti.penalty((-2, 0)).from_unit([0, 0.5, 1])
        [0.01, 0.1, 1.0]
        """
        positions = np.atleast_1d(np.asarray(unit, np.float64))
        if not ((positions >= 0) & (positions <= 1)).all():
            raise ArgumentError("`unit` must hold numbers from 0 to 1.")
        if self.values is not None:
            inner_edges = np.linspace(0, 1, len(self.values) + 1)[1:-1]
            return [self.values[index] for index in np.searchsorted(inner_edges, positions)]
        low, high = self._ends
        scaled = np.clip(positions * (high - low) + low, *self._included_ends)
        return self._to_values(scaled, np.rint, original)

    def to_unit(self, values: Iterable[Any]) -> Floats:
        """The positions of values on the natural scale: the inverse of `from_unit`.

        Args:
            values: Values of the parameter, not their exponents.

        >>> ti.penalty((-2, 0)).to_unit([0.01, 0.1, 1]).tolist()
        [0.0, 0.5, 1.0]
        """
        given = list(values)
        if self.values is not None:
            if others := [value for value in given if value not in self.values]:
                raise ArgumentError(f"{self.name!r} takes {format_list(self.values)}, not {others[0]!r}.")
            return np.linspace(0, 1, len(self.values))[[self.values.index(value) for value in given]]
        low, high = self._ends
        if self.log_base is not None and any(value <= 0 for value in given):
            raise ArgumentError(f"{self.name!r} is on a log scale, which has no place for {min(given)!r}.")
        unit: Floats = (self._transformed(given) - low) / ((high - low) or 1)
        return unit

    def sequence(self, n: int, original: bool = True) -> list[Any]:
        """Up to `n` different values, evenly spaced on the parameter's scale.

        Args:
            n: How many values to give. A range of whole numbers or a list of choices may have fewer.
            original: If False, a parameter on a log scale gives exponents.

        >>> ti.neighbors((1, 9)).sequence(3)
        [1, 5, 9]
        """
        if self.values is not None:
            return list(self.values[:n])
        spaced = self._to_values(np.linspace(*self._included_ends, n), np.floor, original)
        return list(dict.fromkeys(spaced))

    def sample(self, n: int, stream: Stream, original: bool = True) -> list[Any]:
        """`n` independent draws, uniform on the parameter's scale.

        :func:`value_sample` does the same from a seed, and is the usual way to call it.

        Args:
            n: How many values to draw.
            stream: The random stream to draw from.
            original: If False, a parameter on a log scale gives exponents.

        >>> set(ti.value_sample(ti.neighbors((1, 3)), 50, seed=1))
        {1, 2, 3}
        """
        if self.values is not None:
            return [self.values[index] for index in stream.integers(len(self.values), n)]
        low, high = self._included_ends
        if self.whole and self.log_base is None:
            return [int(low) + offset for offset in stream.integers(int(high - low) + 1, n).tolist()]
        unit = stream.uniform(n) if high > low else np.zeros(n)  # R draws nothing from an empty interval
        return self._to_values(low + (high - low) * unit, np.floor, original)

    def describe(self) -> str:
        """The range on the natural scale, or the values.

        >>> ti.penalty((-2, 0)).describe()
        '[0.01, 1]'
        """
        if self.range is None:
            return format_list(self.values or ())
        return self._interval(
            end if end is None or not self.log_base else self.log_base**end for end in self.range
        )

    def __repr__(self) -> str:
        if self.range is None:
            return f"{self.label} (qualitative)\nValues: {format_list(self.values or (), 30)}"
        text = f"{self.label} (quantitative)\nRange: {self.describe()}"
        if self.log_base is None:
            return text
        return f"{text}\nRange (log-{self.log_base:g} scale): {self._interval(self.range)}"

    def _interval(self, ends: Iterable[float | None]) -> str:
        low, high = ("?" if end is None else f"{end:g}" for end in ends)
        return f"{'[' if self.inclusive[0] else '('}{low}, {high}{']' if self.inclusive[1] else ')'}"

    @property
    def _ends(self) -> tuple[float, float]:
        low, high = self.range or (None, None)
        if low is None or high is None:
            raise unknown_end(self.name, self)
        return low, high

    @property
    def _included_ends(self) -> tuple[float, float]:
        low, high = self._ends
        return (
            low if self.inclusive[0] else low + self._smallest_step(low),
            high if self.inclusive[1] else high - self._smallest_step(high),
        )

    def _smallest_step(self, end: float) -> float:
        return 1 if self.whole and self.log_base is None else sys.float_info.epsilon * max(abs(end), 1)

    def _transformed(self, natural: ArrayLike) -> Floats:
        values = np.asarray(natural, np.float64)
        return values if self.log_base is None else np.log10(values) / math.log10(self.log_base)

    def _to_values(self, scaled: Floats, to_whole: np.ufunc, original: bool) -> list[Any]:
        if self.log_base is not None:
            if not original:
                return list(scaled.tolist())
            # Python's power gives exactly 1e-05 for 10 ** -5, where NumPy's can be one digit off.
            scaled = np.array([float(self.log_base) ** exponent for exponent in scaled.tolist()])
            if self.whole:
                scaled *= 1 + 4 * sys.float_info.epsilon  # or 10 ** log10(8) is floored to 7
        return list((to_whole(scaled).astype(np.int64) if self.whole else scaled).tolist())


def unknown_end(id: str, parameter: Parameter) -> ArgumentError:
    return ArgumentError(
        f"The range of {id!r} is {parameter.describe()}: it depends on the number of {parameter.counts}. "
        "Call finalize() with the predictors, or give both ends, as in range=(1, 10)."
    )
