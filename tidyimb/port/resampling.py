"""The arguments of rsample's functions that R does not read as plain values."""

import datetime as dt

from tidyimb.port.r.tree import Argument, Node, RCall, RConstant, call_name, operands
from tidyimb.port.scope import Scope
from tidyimb.port.values import Kind, Untranslatable, frame
from tidyimb.port.vectors import as_scalar

_LENGTHS = ("lookback", "assess_start", "assess_stop")
_UNITS = ("seconds", "minutes", "hours", "days", "weeks")


def resampling_argument(function: str, name: str, node: Node, scope: Scope) -> str | None:
    """Its code, if it is one of those arguments."""
    if function == "nested_cv" and name in ("outside", "inside") and isinstance(node, RCall):
        return _as_function_of_rows(node, scope)
    if (function, name) == ("nested_cv", "inside"):
        raise Untranslatable("nested_cv() needs a call as `inside`")
    if (function, name) == ("rolling_origin", "lag") and node != RConstant(0):
        raise Untranslatable("`lag` scores rows that the model was fitted on, which tidyimb refuses")
    if function == "sliding_index" and name in _LENGTHS:
        return _duration(node, scope)
    if (function, name) == ("sliding_period", "origin"):
        return _date(node)
    return None


def _as_function_of_rows(call: RCall, scope: Scope) -> str:
    """R runs the call later, with the rows as its `data`."""
    name, options = scope.fresh_name("rows", "part"), (each for each in call.arguments if each.name != "data")
    with scope.standing_in(frame(name)) as rows:
        resamples = scope.value(RCall(call.function, (Argument(rows, "data"), *options), span=call.span))
    if resamples.kind not in (Kind.OBJECT, Kind.UNKNOWN):
        raise Untranslatable(f"nested_cv() is given {resamples.kind.value}, where it needs resamples")
    return f"lambda {name}: {resamples.code}"


def _duration(node: Node, scope: Scope) -> str | None:
    """lubridate's periods, such as days(7), and its durations, such as ddays(7)."""
    name = call_name(node)
    unit = name if name in _UNITS else name.removeprefix("d")
    if unit not in _UNITS or len(amounts := operands(node, name)) != 1:
        return None
    if name in ("days", "weeks"):
        scope.differs(f"{name}() counts 24 hours to a day, even when the clocks change (Ported code).")
    return f"datetime.timedelta({unit}={as_scalar(scope.value(amounts[0]))})"


def _date(node: Node) -> str | None:
    match operands(node, "as.Date", "as_date", "ymd"):
        case [RConstant(str(text))]:
            try:
                return repr(dt.date.fromisoformat(text))
            except ValueError:
                raise Untranslatable(f"the date {text!r} is not written as 2020-01-31") from None
    return None
