"""From an expression to its operations.

A part counts as recognised only if building it again gives an equal expression. So a change in Polars can make `save`
refuse, but cannot make it write the wrong thing.
"""

import itertools
import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import polars as pl

from tidyimb.core.errors import every_warning
from tidyimb.persist.errors import Unsavable
from tidyimb.persist.expressions.building import MAX_OPERATIONS, Operation, build
from tidyimb.persist.expressions.functions import FUNCTIONS

_UNITS = {"Milliseconds": "ms", "Microseconds": "us", "Nanoseconds": "ns"}
_SHOWN = 80  # characters


def operations_of(expr: pl.Expr) -> list[Operation]:
    backwards: list[Operation] = []
    pending = [expr]
    with every_warning():  # which wrong guesses may give
        while pending:
            part = pending.pop()
            operations, inputs = (_constant(part), []) if part.meta.is_literal() else _function(part)
            backwards += reversed(operations)
            pending += inputs
            if len(backwards) > MAX_OPERATIONS:
                raise Unsavable(f"Its expression has over {MAX_OPERATIONS:,} parts. Split it into several.")
    return backwards[::-1]


def _function(part: pl.Expr) -> tuple[list[Operation], list[pl.Expr]]:
    inputs = part.meta.pop()[::-1]
    # Polars does not promise their order.
    orders = list(map(list, itertools.permutations(inputs))) if len(inputs) <= 3 else [inputs]
    for name, free in _guesses(part):
        function = FUNCTIONS[name]
        if function.inputs not in (len(inputs), None):
            continue
        for order, chosen in itertools.product(orders, itertools.product(*function.choices.values())):
            options = {**free, **dict(zip(function.choices, chosen, strict=True))}
            with suppress(Exception):
                if function.build(*order, **options).meta.eq(part):
                    return [(name, len(order), options)], order
    raise _refusal(part)


def _guesses(part: pl.Expr) -> Iterator[tuple[str, dict[str, Any]]]:
    """Functions that it may be, with their free options."""
    if part.meta.is_column():
        yield "column", {"name": part.meta.output_name()}
    yield from ((name, {}) for name, function in FUNCTIONS.items() if not function.free)
    try:
        guess = _with_options(json.loads(part.meta.serialize(format="json")))
    except Exception:  # as for a Python function that cannot be pickled
        return
    if guess is not None:
        yield guess


def _with_options(tree: Any) -> tuple[str, dict[str, Any]] | None:
    """Polars shows a function's options only in its JSON, which is read here and never written or loaded."""
    match tree:
        case {"Alias": [_, name]}:
            return "alias", {"name": name}
        case {"Cast": {"dtype": dtype}}:
            return "cast", {"dtype": _dtype(dtype)}
        case {"Selector": {"ByName": {"names": names}}}:
            return "columns", {"names": names}
        case {"Selector": {"Matches": pattern}}:
            return "column", {"name": pattern}
    function = tree["Function"]["function"]
    match function.get("StringExpr") or function.get("TemporalExpr") or function:
        case {"Round": {"decimals": decimals}}:
            return "round", {"decimals": decimals}
        case {"RoundSF": {"digits": digits}}:
            return "round_sig_figs", {"digits": digits}
        case {"ReplaceStrict": {"return_dtype": dtype}}:
            return "replace_strict", {"return_dtype": dtype and _dtype(dtype)}
        case {"ConcatHorizontal": {"delimiter": separator}}:
            return "concat_str", {"separator": separator}
        case {"Extract": group}:
            return "str.extract", {"group_index": group}
        case {"Strptime": [dtype, {"format": format}]}:
            return "str.strptime", {"dtype": _dtype(dtype), "format": format}
        case {"ToString": format}:
            return "dt.to_string", {"format": format}
        case {"ConvertTimeZone": zone}:
            return "dt.convert_time_zone", {"time_zone": zone["inner"]}
        case {"ReplaceTimeZone": [zone, _]}:
            return "dt.replace_time_zone", {"time_zone": zone and zone["inner"]}
    return None


def _dtype(tree: Any) -> pl.DataType:
    match tree.get("Literal", tree) if isinstance(tree, dict) else tree:
        case {"Datetime": [unit, zone]}:
            return pl.Datetime(_UNITS[unit], zone and zone["inner"])  # type: ignore[arg-type]
        case {"Duration": unit}:
            return pl.Duration(_UNITS[unit])  # type: ignore[arg-type]
        case {"Decimal": [precision, scale]}:
            return pl.Decimal(precision, scale)
        case {"Enum": {"strings": table}}:
            return pl.Enum(pl.read_ipc_stream(bytes(table)).to_series())
        case {"Categorical": _}:
            return pl.Categorical()
        case {"List": inner}:
            return pl.List(_dtype(inner))
        case name:
            dtype: pl.DataType = getattr(pl, name)()
            return dtype


def _constant(part: pl.Expr) -> list[Operation]:
    """As numbers or text, with a cast if its type is another."""
    with suppress(Exception):
        values = pl.select(part).to_series().alias("")
        value = values[0] if len(values) == 1 else []
        if isinstance(value, str | int | float | None) and pl.lit(value).meta.eq(part):
            # It has no type of its own, and takes that of what it meets.
            return [("constant", 0, {"value": value, "dtype": None})]
        plain = values.cast(_plain_type(values.dtype))
        operations: list[Operation] = [
            (
                "constant",
                0,
                {"value": plain.to_list()[0], "dtype": None if plain.dtype == pl.String else plain.dtype},
            )
            if len(values) == 1 and "Series" not in json.loads(part.meta.serialize(format="json"))["Literal"]
            else ("series", 0, {"values": plain.to_list(), "dtype": plain.dtype})
        ]
        if plain.dtype != values.dtype:
            operations.append(("cast", 1, {"dtype": values.dtype, "strict": True}))
        if pl.select(build(operations)).to_series().equals(values, check_dtypes=True):
            return operations
    raise _refusal(part)


def _plain_type(dtype: pl.DataType) -> pl.DataType:
    if isinstance(dtype, pl.List):
        return pl.List(_plain_type(dtype.inner))  # type: ignore[arg-type]
    if dtype.is_temporal():
        return pl.Int64()
    return pl.String() if isinstance(dtype, pl.Enum | pl.Categorical | pl.Decimal) else dtype


def _refusal(part: pl.Expr) -> Unsavable:
    text = " ".join(str(part).split())
    shown = text if len(text) <= _SHOWN else f"...{text[-_SHOWN:]}"
    if text.endswith("python_udf()"):
        return Unsavable(
            f"Its expression calls a Python function, in {shown}, and a file holds no code. Use Polars' own "
            "methods, such as .log() for np.log(), and fit again."
        )
    if part.meta.is_column_selection():
        return Unsavable(f"Its expression chooses columns with {shown}. Name them, and fit again.")
    return Unsavable(
        f"Its expression has {shown}, which is not among the Polars functions that a file can hold. Write it with "
        "others or as SQL text, or compute the column before the recipe."
    )
