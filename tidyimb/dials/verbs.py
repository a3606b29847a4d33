"""dials' functions on parameters."""

from collections.abc import Iterable
from typing import Any, ParamSpec, Protocol, TypeVar

from tidyimb.core.checks import FLAG, public
from tidyimb.core.errors import ArgumentError
from tidyimb.core.random import stream_for
from tidyimb.data.frames import AnyFrame
from tidyimb.dials.constructors import Ends, qualitative, with_range
from tidyimb.dials.grids import checked_size
from tidyimb.dials.parameter import Parameter
from tidyimb.dials.parameter_set import ParameterSet, check_parameter
from tidyimb.verbs.functions import applicable

P = ParamSpec("P")
R = TypeVar("R", covariant=True)
Finalized = TypeVar("Finalized", Parameter, ParameterSet)


class _Updates(Protocol[P, R]):
    def update(self, *args: P.args, **kwargs: P.kwargs) -> R: ...


def update(x: _Updates[P, R], /, *args: P.args, **kwargs: P.kwargs) -> R:
    """Change a parameter set or a model: see :meth:`ParameterSet.update` and :meth:`ModelSpec.update`."""
    return applicable(x, "update").update(*args, **kwargs)


@public
def finalize(x: Finalized, data: "AnyFrame | int") -> Finalized:
    """Settle the unknown ends of a parameter or a set, from a frame of predictors or from their number.

    As in R, every column counts, so leave the outcome out.

    >>> ti.finalize(ti.mtry(), ti.datasets.haberman().drop("Survival"))
    # Randomly Selected Predictors (quantitative)
    Range: [1, 3]
    """
    if not isinstance(x, ParameterSet):
        check_parameter("x", x)
    return x.finalize(data)


@public
def value_seq(x: Parameter, n: int, original: bool = True) -> list[Any]:
    """Up to `n` different values, evenly spaced on the parameter's scale. `original=False` gives exponents.

    >>> ti.value_seq(ti.cost((-1, 2)), 4)
    [0.5, 1.0, 2.0, 4.0]
    """
    check_parameter("x", x)
    FLAG.check("original", original)
    return x.sequence(checked_size("n", n), original)


@public
def value_sample(x: Parameter, n: int, original: bool = True, *, seed: int | None = None) -> list[Any]:
    """`n` random values, uniform on the parameter's scale. `original=False` gives exponents."""
    check_parameter("x", x)
    FLAG.check("original", original)
    return x.sample(checked_size("n", n), stream_for(seed), original)


@public
def value_set(x: Parameter, values: Iterable[Any]) -> Parameter:
    """The parameter with only these values, which are on the natural scale."""
    check_parameter("x", x)
    kind = None if x.range is None else "integer" if x.whole else "double"
    return qualitative(x.name, x.label, values, kind)


@public
def range_set(x: Parameter, range: Ends) -> Parameter:
    """The parameter with another range, on the scale that it has."""
    _range_of(x)
    return with_range(x, range)


@public
def range_get(x: Parameter, original: bool = True) -> tuple[float | None, float | None]:
    """The ends of a parameter's range. `original=False` gives exponents."""
    FLAG.check("original", original)
    ends = _range_of(x)
    low, high = (x.log_base**end if original and x.log_base and end is not None else end for end in ends)
    return low, high


def _range_of(x: Parameter) -> tuple[float | None, float | None]:
    check_parameter("x", x)
    if x.range is None:
        raise ArgumentError(f"{x.name!r} has values rather than a range. Change them with value_set().")
    return x.range
