"""Where the random stream stops following R's, and which later statements draw from it."""

import re

import attrs

from tidyimb.port import effects
from tidyimb.port.flow import Flow, assigned_names, is_definition
from tidyimb.port.r.tree import Node
from tidyimb.port.scope import PortNote, Scope
from tidyimb.port.values import Kind

# R's versions of these consume a different amount of the stream, once they are fitted or used.
_WITH_OWN_DRAWS = {
    *("rand_forest", "bag_tree", "mlp", "svm_linear", "svm_poly", "svm_rbf", "auto_ml"),
    *("step_impute_bag", "step_bagimpute", "step_impute_knn", "step_knnimpute"),
}
_USES = {"fit", "fit_xy", "fit_best", "last_fit", "predict", "augment", "prep", "bake"}
_SEARCHES = {"tune_bayes", "tune_sim_anneal", "blend_predictions", "fit_members", "grid_max_entropy"}
_NOTED_SHIFT = re.compile(r"R may draw|(tune_|workflow_map|grid_space_filling).* draws ")
_RESAMPLES = re.compile(r"fit_resamples|last_fit|tune_\w+|workflow_map")


@attrs.define
class Stream:
    """Follows the statements at the top level. Without a seed, R's own numbers are not repeatable."""

    _is_seeded: bool = False
    _shifted_at: int = 0  # the line since which the stream may differ
    _parts: dict[str, set[str]] = attrs.Factory(dict)  # the random models and steps that each variable holds

    def follow(self, statement: Node, scope: Scope) -> None:
        """Call it once the statement is translated."""
        if is_definition(statement):
            return
        functions, line = scope.state(Flow).functions, statement.span.line
        calls, read = functions.calls(statement), functions.reads(statement)
        parts = {name for name in read if name in _WITH_OWN_DRAWS or effects.is_sampler(name)}
        parts = parts.union(*(self._parts.get(name, ()) for name in read))
        if "set.seed" in calls:
            self._is_seeded, self._shifted_at = True, 0
        elif self._is_seeded and self._shifted_at and _depends_on_stream(calls, parts):
            text = (
                f"R consumes a different amount of random numbers at line {self._shifted_at}, "
                "so its draws here differ. Set a seed first, in both languages."
            )
            scope.notes.add(PortNote(line, "difference", text))
        self._parts |= {
            name: set() if _holds_data(name, scope) else parts for name in assigned_names(statement)
        }
        if not self._shifted_at and (
            (parts & _WITH_OWN_DRAWS and calls & _USES)
            or calls & _SEARCHES
            or _has_noted_shift(statement, scope)
        ):
            self._shifted_at = line


def _depends_on_stream(calls: set[str], parts: set[str]) -> bool:
    """In a resample, a sampler's seed comes from the stream."""
    resamples_a_sampler = any(map(_RESAMPLES.fullmatch, calls)) and any(map(effects.is_sampler, parts))
    return resamples_a_sampler or any(map(effects.gives_random_values, calls))


def _holds_data(name: str, scope: Scope) -> bool:
    return name in scope.variables and scope.variables[name].kind in (Kind.FRAME, Kind.SERIES, Kind.SCALAR)


def _has_noted_shift(statement: Node, scope: Scope) -> bool:
    lines = range(statement.span.line, statement.span.last_line + 1)
    return any(note.line in lines and _NOTED_SHIFT.match(note.text) for note in scope.notes)
