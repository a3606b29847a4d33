"""Ordered factors. An Enum does not say that it is one, so they are followed by name, and named where it matters."""

from collections.abc import Iterable

import attrs
import polars as pl

from tidyimb.port import runtime
from tidyimb.port.arguments import RULES, Arguments, rule
from tidyimb.port.r.tree import (
    Argument,
    Node,
    RCall,
    RConstant,
    RFunction,
    RName,
    all_names,
    call_name,
    deparse,
    name_of,
    operands,
    walk,
)
from tidyimb.port.rules.vectors.factors import FACTORS
from tidyimb.port.scope import Scope
from tidyimb.port.tidymodels import translate_call
from tidyimb.port.values import Kind, Untranslatable, Value, commas
from tidyimb.port.vectors import as_character, vectorised, widest

_MAKE_COLUMNS = (
    "mutate",
    "transmute",
    "tibble",
    "data.frame",
    "step_mutate",
    "transform",
    "rename",
    "select",
)
_TAKE_MODEL_FORMULAS = (
    *("fit", "add_formula", "update_formula", "add_model", "workflow", "lm", "glm", "<-", "list"),
    *("fit_resamples", "last_fit", "tune_grid", "tune_bayes", "tune_race_anova", "tune_race_win_loss"),
)
_CODE_LEVELS_ALONE = {
    *("decision_tree", "rand_forest", "bag_tree", "boost_tree", "nearest_neighbor"),
    *("svm_linear", "svm_poly", "svm_rbf"),
}
_FLAGS = {
    "factor": "ordered",
    "cut": "ordered_result",
    "recode_factor": ".ordered",
    "month": "label",
    "wday": "label",
}
_FLAGS |= dict.fromkeys(("fct_inorder", "fct_infreq"), "ordered")
_TRUE, _FALSE = (RConstant(True), RName("T")), (RConstant(False), RName("F"))


@attrs.define
class OrderedFactors:
    is_ordered: dict[str, bool] = attrs.Factory(dict)  # the latest column or variable of each name
    in_doubt: set[str] = attrs.Factory(set)  # names that may be ordered in one frame and not in another
    presumed: set[str] = attrs.Factory(set)  # of a data set whose name may yet prove to be a column's
    before: list[str] = attrs.Factory(list)  # the names that were ordered when the statement began
    is_for_model: dict[Node, bool] = attrs.Factory(dict)  # of each formula

    @property
    def names(self) -> list[str]:
        return [name for name, is_ordered in self.is_ordered.items() if is_ordered]

    def note_data(self, columns: Iterable[str]) -> None:
        for name in columns:
            self.presumed.discard(name)
            if not self.is_ordered.setdefault(name, True):
                self.in_doubt.add(name)

    def note_statement(self, statement: Node, of_data: list[str], scope: Scope) -> None:
        """`of_data` are the ordered factors of the data sets that the statement seems to name."""
        for name in self.presumed:
            del self.is_ordered[name]
        self.presumed = set(of_data) - set(self.is_ordered)
        self.is_ordered |= {name: True for name in of_data if name in self.presumed}
        self.before = self.names
        for call in _in_order_run(statement):
            self.is_for_model |= {
                each: call.name in _TAKE_MODEL_FORMULAS for each in call.operands if call_name(each) == "~"
            }
            if call.name in _MAKE_COLUMNS:
                for each in call.arguments:
                    if each.name and each.value:
                        self._note(each.name, self.gives_ordered(each.value))
            elif len(sides := operands(call, "<-")) == 2 and (target := _column_name(sides[0])):
                self._note(target, self.gives_ordered(sides[1]))
            elif call.name in ("across", "mutate_at", "mutate_if"):
                self._note_across(call.arguments[call.name != "across" :], scope)
            elif call.name == "clean_names":
                for name in self.names:
                    self._note(runtime.clean_names(pl.DataFrame({name: []})).columns[0], True)
            elif call.name == "step_other":  # it unorders a factor only if it pools some levels
                self.in_doubt.update(self.names)

    def gives_ordered(self, node: Node, same: tuple[str, ...] = ()) -> bool:
        """`same` are names that stand for an ordered factor here."""
        if name := _column_name(node):
            return name in same or self.is_ordered.get(name, False)
        if not isinstance(node, RCall) or not node.operands:
            return False
        flag = _FLAGS.get(node.name, "")
        given = next(
            (each.value for each in node.arguments if each.name and flag.startswith(each.name)), None
        )
        if given in (*_TRUE, *_FALSE):
            return given in _TRUE
        if node.name in ("ordered", "as.ordered"):
            return True
        keeps = node.name in (*FACTORS, "recode", "(") and node.name not in ("cut", "recode_factor")
        return keeps and self.gives_ordered(node.operands[0], same)

    def _note(self, name: str, is_ordered: bool) -> None:
        self.presumed.discard(name)
        if self.is_ordered.get(name) and not is_ordered:
            self.in_doubt.add(name)
        if is_ordered or name in self.is_ordered:
            self.is_ordered[name] = is_ordered

    def _note_across(self, arguments: tuple[Argument, ...], scope: Scope) -> None:
        if len(arguments) < 2 or not (which := arguments[0].value) or not (function := arguments[1].value):
            return
        same = (".x", ".")
        if isinstance(function, RFunction):
            same, body = (str(function.parameters[0].name) if function.parameters else "", ""), function.body
        else:
            [body, *_] = operands(function, "~") or [RCall(function, (Argument(RName(".x")), *arguments[2:]))]
        names = [name_of(each) for each in operands(which, "c", "vars") or [which]]
        if all(name and not name.startswith("is.") and name not in scope.variables for name in names):
            for name in map(str, names):
                self._note(name, self.gives_ordered(body, same if self.is_ordered.get(name) else ()))
        elif "is.ordered" in all_names(which):
            self.presumed.clear()
            self.is_ordered |= dict.fromkeys(self.names, self.gives_ordered(body, same))
        elif self.gives_ordered(body):
            scope.differs("factors that a selector orders are later treated as unordered (Ported code).")
        elif not self.gives_ordered(body, same) and "is.numeric" not in all_names(which):
            self.in_doubt.update(self.names)

    def note_doubts(self, scope: Scope) -> None:
        for name in sorted(self.in_doubt & set(self.is_ordered)):
            state = "ordered" if self.is_ordered[name] else "unordered"
            scope.differs(f"`{name}` is taken to be {state}, as it last was by name (Ported code).")


def _in_order_run(statement: Node) -> list[RCall]:
    """Its calls, each after its arguments, and those from left to right."""
    return [node for node in walk(statement) if isinstance(node, RCall)][::-1]


def _column_name(node: Node) -> str | None:
    if isinstance(node, RName):
        return node.name
    return name_of(parts[-1]) if (parts := operands(node, "$", "[[")) else None


def _has_ordered(call: RCall, scope: Scope) -> bool:
    return bool(scope.state(OrderedFactors).is_ordered)


@rule("step_dummy", when=_has_ordered)
def _dummies(args: Arguments, scope: Scope) -> Value:
    ordered, arguments = scope.state(OrderedFactors), list(args.dots)
    ordered.note_doubts(scope)
    columns = [node for name, node in args.items[1:] if not name]
    names = ordered.names
    if all(isinstance(node, RName) and node.name not in scope.variables for node in columns):
        names = [name for name in names if RName(name) in columns]
    if any(each.name == "contrasts" for each in arguments):
        scope.differs("`contrasts` is applied to ordered factors too (Ported code).")
    elif names:
        contrasts = tuple(Argument(RConstant("contr.poly"), name) for name in names)
        arguments.append(Argument(RCall(RName("list"), contrasts), "contrasts"))
    return translate_call(RCall(RName("step_dummy"), tuple(arguments)), scope)


def _is_model_formula(call: RCall, scope: Scope) -> bool:
    ordered = scope.state(OrderedFactors)
    return bool(ordered.is_ordered) and len(call.operands) == 2 and ordered.is_for_model.get(call, False)


@rule("~", "left right", when=_is_model_formula)
def _formula(args: Arguments, scope: Scope) -> Value:
    formula = RULES["~"](RCall(RName("~"), tuple(map(Argument, args.named.values()))), scope)
    ordered, predictors = scope.state(OrderedFactors), all_names(args["right"])
    names = [
        name for name in ordered.names if {name, "."} & predictors and name not in all_names(args["left"])
    ]
    if "." in predictors or predictors & ordered.in_doubt:
        ordered.note_doubts(scope)
    if not names:
        return formula
    if scope.mentioned & _CODE_LEVELS_ALONE:
        scope.differs(
            "trees, boosting, SVMs and neighbours treat a formula's ordered factors as unordered (Models)."
        )
    # A formula's strings have no escapes, so a name with a double quote goes in backticks.
    declared = commas(deparse(RName(name)) if '"' in name else f'"{name}"' for name in names)
    return formula.with_code(repr(f"{formula.literal} + contr.poly({declared})"))


def _compares_ordered(call: RCall, scope: Scope) -> bool:
    """Any name that has been ordered will do, since R cannot compare other factors."""
    ordered = scope.state(OrderedFactors)
    same = tuple(name for name in ordered.is_ordered if scope.elements.get(name, {"text"}) <= {"text"})
    return any(ordered.gives_ordered(each, same) for each in call.operands)


@rule("< <= > >=", "e1 e2", when=_compares_ordered)
def _compare(args: Arguments, scope: Scope) -> Value:
    sides = [vectorised(scope.value(node)) for node in (args["e1"], args["e2"])]
    if widest(*sides) not in (Kind.COLUMN, Kind.SERIES):
        raise Untranslatable("single values of an ordered factor are compared")
    left, right = (_as_label(side, scope) for side in sides)
    return Value(f"({left} {args.function} {right})", widest(*sides), "logical")


def _as_label(value: Value, scope: Scope) -> str:
    if value.kind is not Kind.SCALAR:
        return value.code
    return repr(runtime.text(value.literal)) if value.literal is not None else as_character(value, scope).code


@rule("all_ordered all_ordered_predictors all_unordered_predictors", "")
def _select_ordered(args: Arguments, scope: Scope) -> Value:
    ordered = scope.state(OrderedFactors)
    ordered.note_doubts(scope)
    nominal = scope.value(
        RCall(RName("all_nominal" + "_predictors" * args.function.endswith("predictors")), ())
    )
    sign = "-" if "unordered" in args.function else "&"
    return nominal.with_code(f"ti.all_of({nominal.code} {sign} ti.any_of({ordered.names}))")


@rule("is.ordered", "x")
def _is_ordered(args: Arguments, scope: Scope) -> Value:
    """A Series is recognised by its name."""
    ordered, values = scope.state(OrderedFactors), scope.value(args["x"])
    if values.kind is not Kind.SERIES:
        raise Untranslatable("is.ordered() is translated for a column of a frame")
    ordered.note_doubts(scope)
    return Value(f"({values.code}.name in {ordered.before})", Kind.SCALAR, "logical", never_na=True)
