"""Fits and predictions that need more than tidyimb's method to do what R does."""

import re

import attrs

import tidyimb as ti
from tidyimb.port.flow import Flow, assigned_names
from tidyimb.port.marks import Marks
from tidyimb.port.r.tree import Argument, Node, RCall, RConstant, RName, deparse, make_call, operands
from tidyimb.port.rehearsal import KnownModel, spec_of
from tidyimb.port.runtime.models.fitting import SPARSE_ENGINES
from tidyimb.port.scope import Scope
from tidyimb.port.values import Untranslatable, Value

SAMPLES_NEW_ROWS = "samples new rows"  # in the `model` of a recipe whose sampler has skip = FALSE
_MAKES_DATES = re.compile(
    r"[ymd]{3}(_h\w*)?|as[._]([dD]ate\w*|POSIXct)|make_date\w*|step_(date|time|holiday)"
)
_MAY_HOLD_DATES = re.compile(r"(?<![\w.])\.(?![\w.])|date|time", re.IGNORECASE)


def with_draws_of_r(call: RCall, receiver: Value, fitted: Value, scope: Scope) -> Value:
    """A fit that also takes the random numbers that R's does, if they may change later draws."""
    if (
        call.name not in ("fit", "fit_xy", "fit_best", "last_fit")
        or not call.span.end
        or not scope.state(Flow).shifts_later_draws(call)
    ):
        return fitted
    spec, code = spec_of(receiver), fitted.code
    is_checked = call.name == "fit" and receiver.detail is ti.Workflow and "recipe" in scope.mentioned
    if is_checked and (spec is None or spec.engine in SPARSE_ENGINES):
        code = f"fit_workflow({receiver.code}, {code.removeprefix(f'{receiver.code}.fit(')}"
    may_be_tree = spec.name == "decision_tree" if spec else "decision_tree" in scope.mentioned
    return fitted.with_code(f"with_tree_draws({code})" if may_be_tree else code)


@attrs.define
class _Tuned:
    names: set[str] = attrs.Factory(set)  # of the variables that were given to a search


def finalizes_another(verb: str, receiver: Node | None, scope: Scope) -> bool:
    """Whether a workflow is given the parameters of another's search. R ignores those that it lacks."""
    tuned = scope.state(_Tuned).names
    if not isinstance(receiver, RName):
        return False
    if verb.startswith("tune_"):
        tuned.add(receiver.name)
    return verb == "finalize_workflow" and bool(tuned) and receiver.name not in tuned


def starts_from_another(search: RCall, scope: Scope) -> bool:
    """Whether its `initial` results were made for another workflow's variable, which R does not check."""
    initial = next((each.value for each in search.arguments if each.name == "initial"), None)
    origin = scope.state(Origins).search_of(initial, scope) if initial else None
    return origin is not None and origin.operands[:1] != search.operands[:1]


class _TakesDates(KnownModel):
    """A model that was fitted to dates as numbers, and so must predict from them."""


def with_dates(verb: str, receiver: Value, formula: str, scope: Scope) -> tuple[Value, bool]:
    """The receiver, and whether its rows go through `dates_as_numbers`."""
    spec = spec_of(receiver) if verb == "fit" and receiver.detail is ti.ModelSpec else None
    makes_dates = _MAY_HOLD_DATES.search(formula) and any(map(_MAKES_DATES.fullmatch, scope.mentioned))
    if spec and (makes_dates or (scope.reads_files and "date" in formula.lower())):
        return attrs.evolve(receiver, model=_TakesDates.of(spec)), True
    is_prediction = verb in ("predict", "augment") and receiver.detail is ti.ModelFit
    return receiver, is_prediction and isinstance(receiver.model, _TakesDates)


def recipe_for_model(recipe: Value, scope: Scope) -> str:
    if SAMPLES_NEW_ROWS in recipe.model:
        raise Untranslatable("a sampler with skip = FALSE would sample the rows that the model is scored on")
    keeps_dates = (
        recipe.detail is ti.Recipe and "step_date" in scope.mentioned and "step_rm" not in scope.mentioned
    )
    return f"dates_as_numbers({recipe.code})" if keeps_dates else recipe.code


@attrs.define
class Origins:
    """The calls that made fits at the top level, for as long as they would make the same fit again."""

    _calls: dict[str, tuple[RCall, set[str]]] = attrs.Factory(dict)

    def forget(self, statement: Node) -> None:
        changed = assigned_names(statement)
        self._calls = {name: each for name, each in self._calls.items() if not changed & {name, *each[1]}}

    def note(self, statement: Node, scope: Scope) -> None:
        self.forget(statement)
        match operands(statement, "<-"):
            case [RName(name), RCall(RName("fit" | "extract_fit_engine" | "$" | "tune_grid")) as call]:
                if name not in (read := scope.state(Flow).functions.reads(call)):
                    self._calls[name] = call, read

    def of(self, node: Node, scope: Scope) -> RCall | None:
        node = self._call(node, scope) or node
        return node if isinstance(node, RCall) and node.name == "fit" else None

    def engine_of(self, node: Node, scope: Scope) -> RCall | None:
        """The call that took this variable out of a fit."""
        return (
            call if (call := self._call(node, scope)) and call.name in ("extract_fit_engine", "$") else None
        )

    def search_of(self, node: Node, scope: Scope) -> RCall | None:
        return call if (call := self._call(node, scope)) and call.name == "tune_grid" else None

    def _call(self, node: Node, scope: Scope) -> RCall | None:
        if isinstance(node, RName) and node.name in self._calls and not scope.state(Marks).is_in_function:
            return self._calls[node.name][0]
        return None


def at_penalty(fit: Node, penalty: Node, scope: Scope) -> Node:
    """R reads any penalty off the path that a glmnet fit keeps. Here the same path is fitted again."""
    origin, spec = scope.state(Origins).of(fit, scope), spec_of(scope.value(fit))
    if spec and spec.engine != "glmnet":
        return fit  # R ignores the argument
    if origin is None or origin.arguments[0].name not in (None, "object") or penalty == RConstant(None):
        raise Untranslatable(f"`{deparse(fit)[:40]}` has one penalty. Fit it again with the other")
    model = origin.operands[0]
    is_workflow = scope.value(model).detail is ti.Workflow
    old = make_call("extract_spec_parsnip", model) if is_workflow else model
    new = RCall(RName("set_args"), (Argument(old), Argument(penalty, "penalty")))
    changed = make_call("update_model", model, new) if is_workflow else new
    again = RCall(RName("fit"), (Argument(changed), *origin.arguments[1:]))
    # A workflow's steps must not move the random stream.
    return make_call("with_seed", RConstant(1), again) if is_workflow else again
