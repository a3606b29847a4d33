"""dials' functions on parameters."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, Protocol, Self, TypeVar

from tidyimb.core.checks import FLAG, public
from tidyimb.core.errors import ArgumentError
from tidyimb.core.random import stream_for
from tidyimb.data.frames import AnyFrame
from tidyimb.dials.constructors import Ends, qualitative, with_range
from tidyimb.dials.grids import checked_size
from tidyimb.dials.parameter import Parameter
from tidyimb.dials.parameter_set import ParameterSet, check_parameter
from tidyimb.verbs.functions import applicable

Finalized = TypeVar("Finalized", Parameter, ParameterSet)


class _Updates(Protocol):
    @property
    def update(self) -> Callable[..., Self]: ...


Updated = TypeVar("Updated", bound=_Updates)


def update(x: Updated, values: "Mapping[str, Any] | AnyFrame | None" = None, /, **changes: Any) -> Updated:
    """A copy of a parameter set or a model, with some of its parameters or arguments replaced.

    This is :meth:`ParameterSet.update` or :meth:`ModelSpec.update` as a function.

    Args:
        x: A parameter set or a model.
        values: The changes as a mapping, which serves for ids with spaces. A model also takes a frame of one row.
        changes: The changes by keyword: new parameters for a set, or new arguments for a model.

    >>> ti.update(ti.parameters(ti.mtry()), mtry=ti.mtry((1, 5)))["mtry"].range
    (1, 5)
    >>> ti.update(ti.rand_forest(), trees=50) == ti.rand_forest(trees=50)
    True
    """
    method = applicable(x, "update").update
    return method(**changes) if values is None else method(values, **changes)


@public
def finalize(x: Finalized, data: "AnyFrame | int") -> Finalized:
    """Settle the ends of ranges that depend on the data, such as the upper end of :func:`mtry`.

    Args:
        x: A parameter or a set of them.
        data: A frame of the predictors, or their number. As in R, every column counts, so leave the outcome out.

    Returns:
        A new parameter or set.

    >>> ti.finalize(ti.mtry(), ti.datasets.haberman().drop("Survival"))
    # Randomly Selected Predictors (quantitative)
    Range: [1, 3]
    """
    if not isinstance(x, ParameterSet):
        check_parameter("x", x)
    return x.finalize(data)


@public
def value_seq(x: Parameter, n: int, original: bool = True) -> list[Any]:
    """Up to `n` different values of a parameter, evenly spaced on its scale.

    Args:
        x: A parameter.
        n: How many values to give. A range of whole numbers or a list of choices may have fewer.
        original: If False, a parameter on a log scale gives exponents.

    >>> ti.value_seq(ti.cost((-1, 2)), 4)
    [0.5, 1.0, 2.0, 4.0]
    """
    check_parameter("x", x)
    FLAG.check("original", original)
    return x.sequence(checked_size("n", n), original)


@public
def value_sample(x: Parameter, n: int, original: bool = True, *, seed: int | None = None) -> list[Any]:
    """Random values of a parameter, uniform on its scale.

    Args:
        x: A parameter.
        n: How many values to draw. They may repeat.
        original: If False, a parameter on a log scale gives exponents.
        seed: Fixes the random draws. By default it comes from the stream of `set_seed`.

    >>> set(ti.value_sample(ti.neighbors((1, 3)), 50, seed=1))
    {1, 2, 3}
    """
    check_parameter("x", x)
    FLAG.check("original", original)
    return x.sample(checked_size("n", n), stream_for(seed), original)


@public
def value_set(x: Parameter, values: Iterable[Any]) -> Parameter:
    """The parameter with only these values, in place of its range.

    Args:
        x: A parameter.
        values: The values themselves, even if the parameter was on a log scale.

    >>> ti.value_seq(ti.value_set(ti.neighbors(), [1, 5, 25]), 3)
    [1, 5, 25]
    """
    check_parameter("x", x)
    kind = None if x.range is None else "integer" if x.whole else "double"
    return qualitative(x.name, x.label, values, kind)


@public
def range_set(x: Parameter, range: Ends) -> Parameter:
    """The parameter with another range, on the scale that it has.

    Args:
        x: A parameter that has a range.
        range: The new ends, as exponents if the parameter is on a log scale.

    >>> ti.range_get(ti.range_set(ti.penalty(), (-2, 0)))
    (0.01, 1)
    """
    _range_of(x)
    return with_range(x, range)


@public
def range_get(x: Parameter, original: bool = True) -> tuple[float | None, float | None]:
    """The two ends of a parameter's range. An unknown end is None.

    Args:
        x: A parameter that has a range.
        original: If False, a parameter on a log scale gives exponents.

    >>> ti.range_get(ti.cost((-1, 3))), ti.range_get(ti.cost((-1, 3)), original=False)
    ((0.5, 8), (-1, 3))
    """
    FLAG.check("original", original)
    ends = _range_of(x)
    low, high = (x.log_base**end if original and x.log_base and end is not None else end for end in ends)
    return low, high


def _range_of(x: Parameter) -> tuple[float | None, float | None]:
    check_parameter("x", x)
    if x.range is None:
        raise ArgumentError(f"{x.name!r} has values rather than a range. Change them with value_set().")
    return x.range
