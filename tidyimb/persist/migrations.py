"""Bringing the JSON of an older file up to date.

When a saved class gains, loses or renames a field, or a field changes its meaning:

1. Raise `FORMAT_VERSION`, and add to `MIGRATIONS` a function under the old version. It gets each record of the
   old file, innermost first, and returns it as the new version would have written it::

       def _add_clipping(record):
           return record | {"clipping": True} if record["$"] == "fitted.range" else record

2. Run `python -m tests.fixtures.saved.write`, which adds a folder of files in the new version. The old
   folders never change.
"""

from collections.abc import Callable
from typing import Any, TypeAlias

from tidyimb.data.times import TICKS_IN_A_DAY

Record: TypeAlias = dict[str, Any]  # "$" names its kind


def _from_version_1(record: Record) -> Record:
    """Three or more classes had no named event or threshold, a model alone had no workflow, and rows no relations."""
    if record["$"] == "formula_preprocessor":
        record = _as_workflow(record)
    if record["$"] == "workflow":
        unrelated = {"$": "related_by", "group": None, "time": None, "in_row_order": False, "gap": 0}
        return record | {"related_by": unrelated}
    if record["$"] == "fitted_model":
        return _with_day_constants(record, record)
    if record["$"] == "fitted_workflow":
        return record | {"workflow": _with_day_constants(record["workflow"], record["model"])}
    if record["$"] == "engine.trees":
        return record | {"oob_error": None}
    if record["$"] == "fitted_tailor":
        return record | {"held_out": None}
    if record["$"] == "outcome.classes":
        return record | {"is_named": False}
    if record["$"] == "quantifier.count_of_classes" and len(record["classes"]["levels"]["items"]) > 2:
        return record | {"threshold": None}
    return record


def _with_day_constants(part: Record, model: Record) -> Record:
    """A formula compared a duration with a number of its ticks, where it now takes days."""
    inputs = model["input"]["design"]["inputs"]
    ticks = {
        name: TICKS_IN_A_DAY[dtype["parameters"][0]]
        for name, dtype in zip(inputs["keys"], inputs["values"], strict=True)
        if dtype["name"] == "Duration"
    }

    def change(node: Record) -> Record:
        if node["$"] == "formula.operation":
            sides = node["first"], node["rest"]["items"][0]["items"][1]
            for column, constant in (sides, sides[::-1]):
                if column.get("name") in ticks and isinstance(constant.get("value"), float):
                    constant["value"] /= ticks[column["name"]]
        return node

    changed: Record = rewrite(part, change) if ticks else part
    return changed


def _as_workflow(preprocessor: Record) -> Record:
    weights = preprocessor["weights"]
    is_column = weights is not None and weights["$"] == "weights.column"
    return {
        "$": "workflow",
        "preprocessor": preprocessor["formula"],
        "model": None,
        "model_formula": None,
        "postprocessor": None,
        "weight_column": weights if is_column else None,
        "weight_scheme": None if is_column else weights,
        "event_choice": {"$": "outcome.event_choice", "event": None, "event_level": None},
    }


# By kind, the fields that version 3 added, with the values that older fits have.
_ADDED_IN_VERSION_3: dict[str, Record] = {
    "fitted_model": {"trained_on": None},
    "fitted_workflow": {"trained_on": None},
    "fitted_stack": {"trained_on": None},
    "engine.neighbors": {"scan": None},
    "engine.least_squares": {"covariance_root": None},
    "engine.gaussian": {"covariance_root": None},
    "engine.logistic": {"covariance_root": None},
    "step.upsample": {"resample_larger": False},
}


def _from_version_2(record: Record) -> Record:
    return record | _ADDED_IN_VERSION_3.get(record["$"], {})


FORMAT_VERSION = 3
MIGRATIONS: dict[int, Callable[[Record], Record]] = {1: _from_version_1, 2: _from_version_2}


def migrate(document: Any, version: int) -> Any:
    for old in range(version, FORMAT_VERSION):
        document = rewrite(document, MIGRATIONS[old])
    return document


def rewrite(value: Any, change: Callable[[Record], Record]) -> Any:
    if isinstance(value, list):
        return [rewrite(item, change) for item in value]
    if isinstance(value, dict):
        return change({name: rewrite(item, change) for name, item in value.items()})
    return value
