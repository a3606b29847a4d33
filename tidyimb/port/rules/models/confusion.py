"""The table inside a confusion matrix."""

import tidyimb as ti
from tidyimb.port.arguments import Arguments, rule
from tidyimb.port.r.tree import Node, RCall, RConstant, RName, call_name, name_of, operands
from tidyimb.port.rules.vectors.named import matrix
from tidyimb.port.scope import Scope
from tidyimb.port.values import Kind, Untranslatable, Value, frame


def _holder(node: Node | None, scope: Scope) -> Node | None:
    """`cm`, for `cm$table` or `cm[[1]]`."""
    match operands(node, "$", "[[", "pluck"):
        case [holder, part] if name_of(part) == "table" or part == RConstant(1):
            known = scope.variables.get(name_of(holder) or "", Value(""))
            return holder if call_name(holder) == "conf_mat" or known.detail is ti.ConfusionMatrix else None
    return None


def _takes_table(call: RCall, scope: Scope) -> bool:
    return len(call.operands) == 1 and _holder(call.operands[0], scope) is not None


@rule("$ [[ pluck", "x part", when=lambda call, scope: _holder(call, scope) is not None)
def _table(args: Arguments, scope: Scope) -> Value:
    with scope.masked(None):
        return matrix(f"confusion_table({scope.code(args['x'])})")


@rule("as.data.frame data.frame as_tibble", "x", when=_takes_table, goes_first=True)
def _cells(args: Arguments, scope: Scope) -> Value:
    name = "n" if args.function == "as_tibble" else "Freq"
    return frame(f"confusion_cells({scope.code(_holder(args['x'], scope))}, {name!r})")


@rule("sum", "x", when=_takes_table)
def _total(args: Arguments, scope: Scope) -> Value:
    with scope.masked(None):
        code = f"float({scope.code(_holder(args['x'], scope))}.counts.sum())"
    return Value(code, Kind.SCALAR, "number", never_na=True)


@rule("conf_mat", "... dnn", when=lambda call, scope: any(each.name == "dnn" for each in call.arguments))
def _with_headings(args: Arguments, scope: Scope) -> Value:
    if "table" in scope.mentioned:
        raise Untranslatable("conf_mat() has no counterpart for `dnn`")
    scope.shows_less("a confusion matrix keeps the headings Prediction and Truth.")
    return scope.value(RCall(RName("conf_mat"), tuple(args.dots)))
