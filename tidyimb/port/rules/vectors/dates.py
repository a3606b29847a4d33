"""lubridate, and base R's dates."""

import re

import attrs

from tidyimb.port.arguments import Arguments, rule
from tidyimb.port.r.tree import Node, RCall, RConstant, RName, call_name, name_of, operands
from tidyimb.port.runtime.vectors.dates import MONTHS
from tidyimb.port.scope import Scope
from tidyimb.port.values import Kind, Untranslatable, Value, commas
from tidyimb.port.vectors import as_expr, elementwise, polars_value, vectorised

_ORDERS = "ymd mdy dmy ydm ym my " + " ".join(
    f"{day}_{clock}" for day in ("ymd", "mdy", "dmy") for clock in ("hms", "hm", "h")
)
_GIVE_DATES = ("as.Date", "as_date", "make_date", *_ORDERS.split())
_DAY_PARTS = {"year": "year", "day": "day", "mday": "day", "yday": "ordinal_day", "quarter": "quarter"}
_DAY_PARTS |= {"isoweek": "week"}
_WEEKDAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"]
_SECONDS = {"secs": 1, "mins": 60, "hours": 3600, "days": 86_400, "weeks": 604_800}
_DAYS = {"days": 1, "weeks": 7}
_DATE_NAME = re.compile(r"(?<![a-z])date(?![a-z])|Date")
_UNITS = {"hour": "1h", "day": "1d", "month": "1mo", "quarter": "1q", "year": "1y"}


def _dates(node: Node, scope: Scope) -> Value:
    """lubridate's functions also take dates that are still text."""
    value = vectorised(scope.value(node))
    return value if call_name(node) in _GIVE_DATES else Value(f"as_date({value.code})", value.kind)


def _number(dates: Value, step: str, scope: Scope) -> Value:
    """Polars' small integers would overflow in later arithmetic."""
    return attrs.evolve(
        elementwise(dates, lambda x: f"{x}{step}.cast(int)", "number", scope), is_integer=True
    )


@rule(_ORDERS, "x ... quiet tz")
def _parse(args: Arguments, scope: Scope) -> Value:
    if args.unnamed or ("tz" in args and ("_" not in args.function or scope.literal(args["tz"]) != "UTC")):
        raise Untranslatable(f"{args.function}() is translated for one vector, without a time zone")
    value, scope.reads_files = vectorised(scope.value(args["x"])), True  # so that comparisons expect dates
    return Value(f"parse_date({value.code}, {args.function!r})", value.kind)


@rule("as.Date as_date date", "x format ... origin")
def _as_date(args: Arguments, scope: Scope) -> Value:
    if args.unnamed or scope.literal(args.get("origin"), "1970-01-01") != "1970-01-01":
        raise Untranslatable(f"{args.function}() is translated only with days that count from 1970")
    value, scope.reads_files = vectorised(scope.value(args["x"])), True
    layout = [scope.code(args["format"])] if "format" in args else []
    return Value(f"as_date({commas([value.code], layout)})", value.kind)


@rule("make_date", "year month day")
def _make_date(args: Arguments, scope: Scope) -> Value:
    parts = {name: scope.value(args[name]) for name in ("year", "month", "day") if name in args}
    codes = {"year": "1970", "month": "1", "day": "1"} | {name: as_expr(part) for name, part in parts.items()}
    return polars_value(f"pl.date({commas(codes.values())})", None, scope, *parts.values())


@rule("today Sys.Date", "")
def _today(args: Arguments, scope: Scope) -> Value:
    return Value("datetime.date.today()", Kind.SCALAR, never_na=True)


@rule(" ".join(_DAY_PARTS), "x")
def _part_of_a_date(args: Arguments, scope: Scope) -> Value:
    return _number(_dates(args["x"], scope), f".dt.{_DAY_PARTS[args.function]}()", scope)


@rule("week", "x")
def _week(args: Arguments, scope: Scope) -> Value:
    return elementwise(
        _dates(args["x"], scope), lambda x: f"(({x}.dt.ordinal_day().cast(int) + 6) // 7)", "number", scope
    )


@rule("hour minute", "x")
def _part_of_a_time(args: Arguments, scope: Scope) -> Value:
    return _number(scope.value(args["x"]), f".dt.{args.function}()", scope)


def _labelled(args: Arguments, names: list[str], code: str, scope: Scope) -> Value:
    is_short = scope.literal(args.get("abbr"), True)
    levels = [name[:3] if is_short else name for name in names]
    step = f".dt.to_string('%{code.lower() if is_short else code}').cast(pl.Enum({levels}))"
    return elementwise(_dates(args["x"], scope), lambda x: x + step, "text", scope)


@rule("month", "x label abbr")
def _month(args: Arguments, scope: Scope) -> Value:
    if not scope.literal(args.get("label")):
        return _number(_dates(args["x"], scope), ".dt.month()", scope)
    return _labelled(args, MONTHS, "B", scope)


@rule("wday", "x label abbr week_start")
def _weekday(args: Arguments, scope: Scope) -> Value:
    if not isinstance(start := scope.literal(args.get("week_start"), 7), int):
        raise Untranslatable("`week_start` must be a number")
    if scope.literal(args.get("label")):
        return _labelled(args, _WEEKDAYS[start - 1 :] + _WEEKDAYS[: start - 1], "A", scope)
    shift = f" + {7 - start}" * (start != 7)
    return elementwise(
        _dates(args["x"], scope), lambda x: f"(({x}.dt.weekday().cast(int){shift}) % 7 + 1)", "number", scope
    )


@rule(
    "weekdays months",
    "x abbreviate",
    when=lambda call, _: not isinstance(next(iter(call.operands), None), RConstant),
)
def _name_of_a_date(args: Arguments, scope: Scope) -> Value:
    code = "%A" if args.function == "weekdays" else "%B"
    code = code.lower() if scope.literal(args.get("abbreviate")) else code
    return elementwise(scope.value(args["x"]), lambda x: f"{x}.dt.to_string({code!r})", "text", scope)


@rule("floor_date", "x unit")
def _floor(args: Arguments, scope: Scope) -> Value:
    unit = str(scope.literal(args["unit"])).removesuffix("s")
    if unit == "week":  # lubridate's starts on Sunday, and Polars' on Monday
        step = ".dt.offset_by('1d').dt.truncate('1w').dt.offset_by('-1d')"
    elif unit in _UNITS:
        step = f".dt.truncate({_UNITS[unit]!r})"
    else:
        raise Untranslatable(f"floor_date() is not translated for the unit {unit!r}")
    return elementwise(scope.value(args["x"]), lambda x: x + step, None, scope)


@rule("difftime", "time1 time2 ... units")
def _difference(args: Arguments, scope: Scope) -> Value:
    unit = str(scope.literal(args["units"]))
    seconds = next((size for name, size in _SECONDS.items() if name.startswith(unit)), None)
    if args.unnamed or not seconds:
        raise Untranslatable(f"difftime() is translated with `units` of {', '.join(_SECONDS)}")
    ends = [scope.value(args[name]) for name in ("time1", "time2")]
    if any(end.element == "text" for end in ends):
        raise Untranslatable("difftime() would read text in the computer's time zone. Use ymd() first")
    later, earlier = (f"{as_expr(end)}.dt.epoch('us')" for end in ends)
    return polars_value(f"(({later} - {earlier}) / {seconds * 1e6})", "number", scope, *ends)


@rule("as.POSIXct as.POSIXlt as_datetime", "x tz format")
@rule("strptime", "x format tz")
def _as_time(args: Arguments, scope: Scope) -> Value:
    if scope.literal(args.get("tz"), "UTC" if args.function == "as_datetime" else "") not in ("UTC", "GMT"):
        scope.differs(
            f"{args.function}() reads clock times as UTC, so spans across a change of clocks differ."
        )
    value, scope.reads_files = vectorised(scope.value(args["x"])), True
    layout = [scope.code(args["format"])] if "format" in args else []
    return Value(f"as_time({commas([value.code], layout)})", value.kind)


def _moves_a_date(call: RCall, scope: Scope) -> bool:
    """Guessed from the left side's name or function. The translation is right for numbers too."""
    match call.operands:
        case [_, RCall(RName(unit))] if unit in _DAYS:
            return True
        case [left, RConstant(int())]:
            name = name_of([left, *operands(left, "$")][-1]) or ""
            return call_name(left) in (*_GIVE_DATES, "today", "Sys.Date") or bool(_DATE_NAME.search(name))
    return False


@rule("+ -", "e1 e2", when=_moves_a_date)
def _moved(args: Arguments, scope: Scope) -> Value:
    dates, unit = vectorised(scope.value(args["e1"])), call_name(args["e2"])
    count = scope.literal((operands(args["e2"], *_DAYS) or [args["e2"]])[0])
    if not isinstance(count, int):
        raise Untranslatable(f"{unit}() is translated for a whole number")
    count *= -1 if args.function == "-" else 1
    if unit:
        return elementwise(dates, lambda x: f"{x}.dt.offset_by('{count * _DAYS[unit]}d')", None, scope)
    return Value(f"plus({dates.code}, {count})", dates.kind, dates.element)
