"""Turn a fit into JSON values, with its arrays set aside."""

import math
import re
from collections.abc import Mapping
from functools import cached_property
from numbers import Integral, Real
from typing import Any

import attrs
import numpy as np
import polars as pl

from tidyimb.core.saved import CLASS_BY_NAME, is_outside_name, saved_name
from tidyimb.persist import arrays, boosters, dtypes, metrics
from tidyimb.persist.consistency import check_part
from tidyimb.persist.errors import Unsavable
from tidyimb.persist.expressions.recognising import operations_of
from tidyimb.persist.fields import saved_fields
from tidyimb.persist.limits import MAX_NESTING
from tidyimb.persist.migrations import Record
from tidyimb.persist.refusals import refuse


class Encoder:
    def __init__(self, *, allow_descriptions: bool = True) -> None:
        self.allow_descriptions = allow_descriptions  # in place of code that predictions do not need
        self.members: dict[str, bytes] = {}

    def encode(self, value: Any, depth: int = 0) -> Any:
        if depth > MAX_NESTING:
            raise Unsavable(f"It is nested more than {MAX_NESTING} levels deep. Simplify it.")
        if value is None or isinstance(value, str | bool):
            return value
        if isinstance(value, float):
            return float(value) if math.isfinite(value) else {"$": "float", "text": str(float(value))}
        if isinstance(value, list | range):
            return [self.encode(item, depth + 1) for item in value]
        if isinstance(value, Integral | np.bool_):
            return bool(value) if isinstance(value, np.bool_) else int(value)
        if isinstance(value, Real):
            return self.encode(float(value), depth)
        if isinstance(value, np.ndarray):
            if not arrays.is_plain(value):
                return self.encode(value.tolist(), depth)
            return {"$": "array", "member": self._add(arrays.to_npy(value), "npy")}
        members = len(self.members)
        try:
            return self._record(value, depth)
        except Unsavable:
            if not self.allow_descriptions:
                raise
            from tidyimb.persist.descriptions import describe

            if (description := describe(value, can_save)) is None:
                raise
        while len(self.members) > members:
            self.members.popitem()
        return self._record(description, depth)

    def _record(self, value: Any, depth: int) -> Record:
        if boosters.is_booster(value):
            return {"$": "xgboost", "member": self._add(boosters.to_ubjson(value), "ubj")}
        kind, parts = _to_record(value)
        record: Record = {"$": kind}
        try:
            for name, part in parts.items():
                record[name] = self.encode(part, depth + 1)
        except Unsavable as refusal:
            if kind == "recipe.trained_step":
                refusal.args = (f"{value.step.title}() cannot be saved. {refusal}",)
            raise
        check_part(kind, value)
        return record

    def _add(self, content: bytes, suffix: str) -> str:
        name = f"data/{len(self.members)}.{suffix}"
        self.members[name] = content
        return name


def can_save(value: object) -> bool:
    """Whole, with no description standing in for any part."""
    try:
        Encoder(allow_descriptions=False).encode(value)
    except Unsavable:
        return False
    return True


def _to_record(value: Any) -> tuple[str, Mapping[str, Any]]:
    if kind := saved_name(value):
        return kind, _fields(kind, value)
    if isinstance(value, tuple):
        return "tuple", {"items": list(value)}
    if isinstance(value, Mapping):
        return "mapping", {"keys": list(value), "values": list(value.values())}
    if isinstance(value, re.Pattern):
        return "pattern", {"text": value.pattern, "ignore_case": bool(value.flags & re.IGNORECASE)}
    if isinstance(value, pl.DataType | type(pl.DataType)) and (dtype := dtypes.to_record(value)):
        return "dtype", {"name": dtype[0], "parameters": dtype[1]}
    if isinstance(value, pl.DataFrame) and value.is_empty():
        return "columns", {"schema": value.schema}
    if isinstance(value, pl.Expr):
        return "polars_expression", {"operations": [list(each) for each in operations_of(value)]}
    if metric := metrics.to_record(value):
        return "metric", metric
    raise refuse(value)


def _fields(kind: str, value: Any) -> dict[str, Any]:
    if kind == "recipe":
        value = value._without_rows()
        if not can_save(value.role_updates):  # printing it would apply their selectors to its columns
            value = attrs.evolve(value, data=None)
    cls: type = type(value)
    tests = saved_fields(kind, cls)
    if is_outside_name(kind):
        _check_outside_class(kind, value)
    fields = {name: getattr(value, name) for name in tests}
    for name, part in fields.items():
        loads_as_list = isinstance(part, np.ndarray) and not arrays.is_plain(part)
        if not tests[name](part.tolist() if loads_as_list else part):
            found = f"array of {part.dtype}" if loads_as_list else type(part).__name__
            raise Unsavable(f"The `{name}` of {cls.__name__} has the unexpected type {found}.")
    return fields


def _check_outside_class(kind: str, value: object) -> None:
    """Refuse what would load as something else."""
    cls: type = type(value)
    fields, current = saved_fields(kind, cls).keys(), CLASS_BY_NAME.get(kind, cls)
    if (current.__name__, saved_fields(kind, current).keys()) != (cls.__name__, fields):
        raise Unsavable(
            f"The name {kind!r} belongs to another class than this {cls.__name__}. Give each class its own name, "
            "put @saved_as above @attrs.frozen, and fit again after changing a class."
        )
    for name in getattr(value, "__dict__", {}).keys() - fields:
        if not isinstance(getattr(cls, name, None), cached_property):
            raise Unsavable(f"{cls.__name__} keeps `{name}` outside its attrs fields. Make it a field.")
