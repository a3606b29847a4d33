"""Finding all the classes, when the truth and the predictions each hold only some of them."""

from collections.abc import Sequence

import polars as pl

from tidyimb.core.errors import DataError
from tidyimb.core.text import format_list, suggestion
from tidyimb.data.frames import values_of
from tidyimb.data.levels import levels_of, sorted_labels
from tidyimb.data.outcome import check_spellings, classes_in
from tidyimb.data.predictions import PRED_CLASS, PRED_SCORE, PROBABILITY_PREFIX

_PAIRS = (["0", "1"], ["False", "True"])  # one of these alone implies the other
_R_LOGICALS = {"TRUE": "True", "FALSE": "False"}


def level_named_by(column: str, levels: Sequence[str]) -> str | None:
    """The class of a column called `.pred_<level>` or just `<level>`."""
    label = column.removeprefix(PROBABILITY_PREFIX)
    return next((level for level in (label, _R_LOGICALS.get(label)) if level in levels), None)


def all_levels(frame: pl.DataFrame, truth: str, estimate: str | None, scores: list[str]) -> list[str]:
    """The classes that occur or could have been predicted, in the truth's order."""
    values = values_of(frame, truth)
    if not (observed := classes_in(truth, values)):
        raise DataError(f"{truth!r} has no values to score against.")
    if estimate is None and isinstance(frame.schema.get(PRED_CLASS), pl.Enum):
        estimate = PRED_CLASS
    possible = (
        _levels_from_columns(scores or frame.columns, observed)
        if estimate is None
        else _predicted_levels(frame, truth, estimate, observed)
    )
    found = {*observed, *possible}

    declared = levels_of(values) if isinstance(values.dtype, pl.Enum) else []
    if len(found) < 2:
        found.update(declared or next((pair for pair in _PAIRS if found < set(pair)), []))
    if len(found) < 2:
        raise DataError(f"{truth!r} needs at least two classes, but has {format_list(observed)}.")
    if not declared:
        check_spellings(truth, sorted(found))
    order = [*(declared or (observed if len(observed) == len(found) else [])), *sorted_labels(found)]
    return [level for level in dict.fromkeys(order) if level in found]


def _levels_from_columns(columns: Sequence[str], observed: list[str]) -> list[str]:
    """The classes of the `.pred_<level>` columns, if they cover the truth."""
    names = [
        name
        for name in columns
        if name.startswith(PROBABILITY_PREFIX) and name not in (PRED_CLASS, PRED_SCORE)
    ]
    levels = [name.removeprefix(PROBABILITY_PREFIX) for name in names]
    return levels if set(observed) <= set(levels) else []


def _predicted_levels(frame: pl.DataFrame, truth: str, estimate: str, observed: list[str]) -> list[str]:
    """The estimate's classes. Labels that do not line up would silently turn two classes into more."""
    actual, predicted = values_of(frame, truth), values_of(frame, estimate)
    truth_is_enum, estimate_is_enum = (isinstance(values.dtype, pl.Enum) for values in (actual, predicted))
    possible = levels_of(predicted) if estimate_is_enum else classes_in(estimate, predicted)
    allowed = levels_of(actual) if truth_is_enum else observed
    only_true = [level for level in observed if level not in possible]
    only_predicted = [level for level in possible if level not in allowed]
    if estimate_is_enum:
        clash = bool(only_true)
    else:
        clash = bool(only_predicted) and (
            truth_is_enum or (bool(only_true) and len({*observed, *possible}) > 2)
        )
    if clash:
        hint = f" {suggestion(only_predicted[0], allowed)}" if only_predicted else ""
        raise DataError(
            f"{truth!r} has the classes {format_list(allowed)}, but {estimate!r} has {format_list(possible)}. "
            f"Give both the same labels, for example with factor().{hint}"
        )
    return possible
