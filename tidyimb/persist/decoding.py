"""One walk that turns JSON values back into a fit. It builds only the kinds in a fixed table."""

import re
from collections.abc import Callable
from typing import Any

import polars as pl

import tidyimb
from tidyimb.persist import arrays, boosters, dtypes, forests, metrics
from tidyimb.persist.consistency import check_part
from tidyimb.persist.faults import Damaged, Unreadable, require
from tidyimb.persist.fields import saved_fields
from tidyimb.persist.kinds import NEVER_SAVED, class_of, is_known
from tidyimb.persist.limits import MAX_NESTING, too_deep

_NOT_FINITE = {text: float(text) for text in ("nan", "inf", "-inf")}

# The kinds that are not classes of ours, each built from its record's fields.
VALUES: dict[str, Callable[..., Any]] = {
    "float": lambda text: _NOT_FINITE[text],
    "tuple": lambda items: tuple(items),
    "mapping": lambda keys, values: dict(zip(keys, values, strict=True)),
    "pattern": lambda text, ignore_case: re.compile(text, re.IGNORECASE if ignore_case else 0),
    "dtype": dtypes.from_record,
    "columns": lambda schema: pl.DataFrame(schema=schema),
    "metric": metrics.from_record,
    "forest": lambda **fields: forests.Forest(**fields).trees(),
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
        if kind not in VALUES and not is_known(kind):
            raise self._unknown(str(kind)[:80])
        fields = {name: self.decode(part, depth + 1) for name, part in value.items() if name != "$"}
        return VALUES[kind](**fields) if kind in VALUES else _instance(kind, fields)

    def _unknown(self, kind: str) -> Unreadable:
        if self.release == tidyimb.__version__:
            return Damaged(f"it has a part of the unknown kind {kind!r}")
        return Unreadable(
            f"comes from tidyimb {self.release} and holds a {kind!r}, which tidyimb {tidyimb.__version__} "
            "does not know. Upgrade tidyimb."
        )


def _instance(kind: str, fields: dict[str, Any]) -> Any:
    """Validators are passed over: a rule that a later release tightens must not lock old files out."""
    tests = saved_fields(kind)
    require(fields.keys() == tests.keys(), f"a {kind} has the wrong fields")
    instance: Any = object.__new__(class_of(kind))
    for name, value in fields.items():
        require(tests[name](value), f"the {name} of a {kind} has the wrong type")
        object.__setattr__(instance, name, value)
    if kind in NEVER_SAVED:
        object.__setattr__(instance, NEVER_SAVED[kind], None)
    check_part(kind, instance)
    return instance
