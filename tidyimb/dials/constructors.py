"""Making parameters from users' arguments."""

import math
from collections.abc import Iterable, Mapping, Sequence
from numbers import Real
from typing import Any, Literal, TypeAlias

import attrs
import numpy as np

from tidyimb.core.checks import FLAG, OneOf, check_type, public
from tidyimb.core.errors import ArgumentError, warn
from tidyimb.core.text import format_list
from tidyimb.dials.parameter import Parameter

Ends: TypeAlias = Sequence[float | None]
Label: TypeAlias = str | Mapping[str, str] | None

_SUSPECT_EXPONENT = 0.1  # nobody means 10 ** 0.001 as the lower end of a range


@attrs.frozen(repr=False)
class Transform:
    """A log scale."""

    base: int

    def __repr__(self) -> str:
        return f"transform_log{self.base}()"


LOG10, LOG2 = Transform(10), Transform(2)


def transform_log10() -> Transform:
    """The scale on which a parameter's `range` holds exponents of 10.

    >>> ti.value_seq(ti.trees((1, 3), trans=ti.transform_log10()), 3)
    [10, 100, 1000]
    """
    return LOG10


def transform_log2() -> Transform:
    """The scale on which a parameter's `range` holds exponents of 2.

    >>> ti.value_seq(ti.hidden_units((3, 5), trans=ti.transform_log2()), 3)
    [8, 16, 32]
    """
    return LOG2


log10_trans, log2_trans = transform_log10, transform_log2  # their older names in R


def unknown() -> None:
    """An end of a range that `finalize` will settle. It is R's spelling of `None`.

    >>> ti.range_get(ti.finalize(ti.mtry((2, ti.unknown())), 10))
    (2, 10)
    """


@public
def new_quant_param(
    type: Literal["double", "integer"] = "double",
    range: Ends | None = None,
    inclusive: Sequence[bool] = (True, True),
    trans: Transform | None = None,
    values: Iterable[float] | None = None,
    label: Label = None,
) -> Parameter:
    """A numeric parameter of your own, with a `range` or a list of `values`.

    Use it for an argument that has no function such as :func:`penalty`. For text or Booleans, use
    :func:`new_qual_param`.

    Args:
        type: "double" for any numbers, or "integer" for whole ones.
        range: The lowest and highest values to try. An end that is None waits for :func:`finalize`.
        inclusive: Whether each end may itself be tried.
        trans: With :func:`transform_log10` or :func:`transform_log2`, `range` holds exponents and the search is on
            that scale.
        values: In place of `range`, the only values to try.
        label: Its name, which is its id in a grid, or `{name: label}` to give it a label too.

    >>> ti.new_quant_param("double", (0, 5), label={"gamma": "Focus"})
    Focus (quantitative)
    Range: [0, 5]
    """
    OneOf("double", "integer").check("type", type)
    if values is not None:
        if trans is not None:
            raise ArgumentError("`values` are used as they are, so leave out `trans`.")
        return qualitative(*_name_and_label(label), values, type)
    if not isinstance(inclusive, Sequence) or len(inclusive) != 2:
        raise ArgumentError(f"`inclusive` must be two of True and False, not {inclusive!r}.")
    for flag in inclusive:
        FLAG.check("inclusive", flag)
    flags = inclusive[0], inclusive[1]
    return quantitative(*_name_and_label(label), range, trans, whole=type == "integer", inclusive=flags)


@public
def new_qual_param(
    type: Literal["character", "logical"] | None = None,
    values: Iterable[Any] | None = None,
    label: Label = None,
) -> Parameter:
    """A parameter of your own that takes one of a few `values`. For numbers, use :func:`new_quant_param`.

    Args:
        type: "character" or "logical", against which the values are checked. By default they decide.
        values: The choices to try, all of one type.
        label: Its name, which is its id in a grid, or `{name: label}` to give it a label too.

    >>> ti.new_qual_param(values=["majority", "all"], label="clean")
    clean (qualitative)
    Values: 'majority', 'all'
    """
    if type not in ("character", "logical", None):
        raise ArgumentError(
            f"`type` must be 'character' or 'logical', not {type!r}. Pass the choices as values=."
        )
    return qualitative(*_name_and_label(label), values, type)


def quantitative(
    name: str,
    label: str,
    range: Ends | None,
    trans: Transform | None,
    *,
    whole: bool = False,
    inclusive: tuple[bool, bool] = (True, True),
    counts: Literal["columns", "rows"] = "columns",
) -> Parameter:
    if isinstance(range, Real) and isinstance(trans, Real):
        raise ArgumentError(f"The ends go together, as in range=({range}, {trans}).")
    if trans is not None:
        check_type("trans", trans, Transform, "transform_log10(), transform_log2() or None")
    base = None if trans is None else trans.base
    return with_range(Parameter(name, label, (None, None), whole, base, None, inclusive, counts), range)


def with_range(parameter: Parameter, range: object) -> Parameter:
    ends = range.tolist() if isinstance(range, np.ndarray) else range
    if not isinstance(ends, tuple | list) or len(ends) != 2:
        raise ArgumentError(f"`range` must be two numbers, as in range=(1, 10), not {range!r}.")
    low, high = ends
    changed = attrs.evolve(parameter, range=(low, high), values=None)
    if changed.log_base is not None and low is not None and 0 < low <= _SUSPECT_EXPONENT:
        warn(
            f"The range of {changed.name!r} holds exponents of {changed.log_base:g}, so ({low}, {high}) means "
            f"{changed.describe()}. For the values themselves, pass trans=None or give their logarithms."
        )
    return changed


def qualitative(name: str, label: str, values: object, type: str | None = None) -> Parameter:
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise ArgumentError(f"`values` must be a list, not {values!r}.")
    given = [value.item() if isinstance(value, np.generic) else value for value in values]
    if not given:
        raise ArgumentError("`values` needs at least one value.")
    kinds = {_type_of(value) for value in given}
    if kinds <= {"integer", "double"} and ("double" in kinds or type == "double"):
        given = [float(value) for value in given]
        kinds = {"double"}
    if len(kinds) > 1 or "other" in kinds:
        raise ArgumentError(
            f"`values` must be all text, all Boolean or all finite numbers, unlike {format_list(given)}."
        )
    if type is not None and kinds != {type}:
        raise ArgumentError(f"`values` must be of the type {type!r}, unlike {format_list(given)}.")
    return Parameter(name, label, whole=kinds == {"integer"}, values=tuple(dict.fromkeys(given)))


def _type_of(value: object) -> str:
    if isinstance(value, bool):
        return "logical"
    if isinstance(value, int):
        return "integer"
    if isinstance(value, str):
        return "character"
    return "double" if isinstance(value, Real) and math.isfinite(value) else "other"


def _name_and_label(label: Label) -> tuple[str, str]:
    if label is None:
        return "", "Unnamed parameter"
    if isinstance(label, Mapping) and len(label) == 1:
        ((name, text),) = label.items()
        return str(name), str(text)
    if not isinstance(label, str):
        raise ArgumentError(f"`label` must be a name or one {{name: label}} pair, not {label!r}.")
    return label, label
