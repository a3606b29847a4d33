"""Turn JSON values back into a fit. Only plain values and classes marked with `saved_as` are built."""

import re
from collections.abc import Callable
from typing import Any

import polars as pl

import tidyimb
from tidyimb.core.saved import is_outside_name
from tidyimb.persist import arrays, boosters, dtypes, forests, metrics
from tidyimb.persist.consistency import check_part
from tidyimb.persist.errors import Damaged, Unreadable, require
from tidyimb.persist.expressions import building
from tidyimb.persist.fields import NEVER_SAVED, saved_fields
from tidyimb.persist.limits import MAX_NESTING, too_deep
from tidyimb.persist.lookup import class_saved_as

_NOT_FINITE = {text: float(text) for text in ("nan", "inf", "-inf")}

# The kinds that are not saved classes, each built from its record's fields.
VALUES: dict[str, Callable[..., Any]] = {
    "float": lambda text: _NOT_FINITE[text],
    "tuple": lambda items: tuple(items),
    "mapping": lambda keys, values: dict(zip(keys, values, strict=True)),
    "pattern": lambda text, ignore_case: re.compile(text, re.IGNORECASE if ignore_case else 0),
    "dtype": dtypes.from_record,
    "columns": lambda schema: pl.DataFrame(schema=schema),
    "metric": metrics.from_record,
    "polars_expression": building.build,
    "forest": forests.from_format_1,
}
MEMBERS: dict[str, Callable[[bytes], Any]] = {"array": arrays.from_npy, "xgboost": boosters.from_ubjson}


class Decoder:
    def __init__(self, members: dict[str, bytes], release: str) -> None:
        self.members, self.release = members, release

    def decode(self, value: Any, depth: int = 0) -> Any:
        if depth > MAX_NESTING:
            raise too_deep()
        if type(value) is list:
            return [self.decode(item, depth + 1) for item in value]
        if type(value) is not dict:
            return value
        kind = value["$"]
        if kind in MEMBERS:
            # Taking it out frees its memory, and stops a small file from naming one large array many times.
            require(value["member"] in self.members, f"{value['member']} is missing")
            return MEMBERS[kind](self.members.pop(value["member"]))
        cls = None if kind in VALUES else class_saved_as(kind)
        if cls is None and kind not in VALUES:
            raise self._unknown(str(kind)[:80])
        fields = {name: self.decode(part, depth + 1) for name, part in value.items() if name != "$"}
        return VALUES[kind](**fields) if cls is None else _instance(kind, cls, fields)

    def _unknown(self, kind: str) -> Unreadable:
        if is_outside_name(kind):
            return Unreadable(
                f"holds a {kind!r}, which is not part of tidyimb. Import the module that defines it, with "
                f"@saved_as({kind!r}), and load the file again."
            )
        if self.release == tidyimb.__version__:
            return Damaged(f"it has a part of the unknown kind {kind!r}")
        return Unreadable(
            f"comes from tidyimb {self.release} and holds a {kind!r}, which tidyimb {tidyimb.__version__} "
            "does not know. Upgrade tidyimb."
        )


def _instance(kind: str, cls: type, fields: dict[str, Any]) -> Any:
    """Validators are skipped: a rule that a later release tightens must not lock old files out."""
    tests = saved_fields(kind, cls)
    if is_outside_name(kind) and fields.keys() != tests.keys():
        raise Unreadable(
            f"holds a {kind!r} with the fields {list(fields)}, but {cls.__name__} has {list(tests)}. "
            "Import the version of the class that wrote the file."
        )
    require(fields.keys() == tests.keys(), f"a {kind} has the wrong fields")
    instance: Any = object.__new__(cls)
    for name, value in fields.items():
        require(tests[name](value), f"the {name} of a {kind} has the wrong type")
        object.__setattr__(instance, name, value)
    if kind in NEVER_SAVED:
        object.__setattr__(instance, NEVER_SAVED[kind], None)
    check_part(kind, instance)
    return instance
