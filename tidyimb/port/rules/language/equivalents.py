"""R functions that can be written with others. Each is defined here in R, and a call is replaced by the body."""

from functools import cache

import attrs

from tidyimb.port.arguments import DOTS, RULES, match
from tidyimb.port.effects import may_be_random
from tidyimb.port.passed_code import parameters_of
from tidyimb.port.r.parser import parse_r
from tidyimb.port.r.tree import Argument, Node, RCall, RFunction, RName, call_name, walk
from tidyimb.port.scope import Scope
from tidyimb.port.values import Untranslatable, Value

_EQUIVALENTS = {
    # Numbers and logic
    "xor": "(x, y) (x | y) & !(x & y)",
    "near": "(x, y, tol = 1.4901161193847656e-08) abs(x - y) < tol",
    "mad": "(x, na.rm = FALSE) 1.4826 * median(abs(x - median(x, na.rm = na.rm)), na.rm = na.rm)",
    "rescale": "(x) (x - min(x, na.rm = TRUE)) / (max(x, na.rm = TRUE) - min(x, na.rm = TRUE))",
    "toString": '(x) paste(x, collapse = ", ")',
    "cut_number": "(x, n, ...) cut(x, quantile(x, seq(0, 1, length.out = n + 1), na.rm = TRUE), ..., "
    "include.lowest = TRUE)",
    "cut_interval": "(x, n, ...) cut(x, seq(min(x, na.rm = TRUE), max(x, na.rm = TRUE), length.out = n + 1), ..., "
    "include.lowest = TRUE)",
    "as.Date.character": "(x, ...) as.Date(x, ...)",
    "parse_integer": "(x) as.integer(x)",
    "parse_double": "(x) as.numeric(x)",
    "parse_date": "(x, format = '%Y-%m-%d') as.Date(x, format)",
    # Text
    "str_subset": "(string, pattern, negate = FALSE) string[which(str_detect(string, pattern, negate))]",
    "str_which": "(string, pattern, negate = FALSE) which(str_detect(string, pattern, negate))",
    "tapply": "(X, INDEX, FUN, ...) sapply(split(X, INDEX), FUN, ...)",
    # Frames
    "copy": "(x) x",
    "remove_rownames": "(.data) .data",
    "na.exclude": "(object) na.omit(object)",
    "one_of": "(...) any_of(c(...))",
    "filter_all": "(.tbl, .vars_predicate) filter_at(.tbl, everything(), .vars_predicate)",
    "filter_if": "(.tbl, .predicate, .vars_predicate) filter_at(.tbl, where(.predicate), .vars_predicate)",
    "rename_at": "(.tbl, .vars, .funs, ...) rename_with(.tbl, .funs, .vars, ...)",
    "rename_if": "(.tbl, .predicate, .funs, ...) rename_with(.tbl, .funs, where(.predicate), ...)",
    "remove_constant": "(dat, quiet) select(dat, where(~ n_distinct(.x) > 1))",
    "add_predictions": "(data, model) mutate(data, pred = predict(model, data))",
    "fwrite": "(x, file) write_csv(x, file, na = '')",
    "get_rsplit": "(x, index) x$splits[[index]]",
    "deframe": "(x) setNames(x[[2]], as.character(x[[1]]))",
    "group_nest": "(.tbl, ...) ungroup(arrange(nest(group_by(.tbl, ..., .add = TRUE)), .by_group = TRUE))",
    "group_split": "(.tbl, ...) pull(arrange(nest(group_by(.tbl, ..., .add = TRUE), data = everything()), "
    ".by_group = TRUE), data)",
}


@cache
def _definition(name: str) -> RFunction:
    [function] = parse_r(f"function{_EQUIVALENTS[name]}").statements
    assert isinstance(function, RFunction)
    return function


def _translate(call: RCall, scope: Scope) -> Value:
    function = _definition(call.name)
    args = match(call.name, call.arguments, parameters_of(function))
    given = {str(each.name): each.value for each in function.parameters if each.value} | args.named
    used = [each.name for each in walk(function.body) if isinstance(each, RName)]
    for name in set(parameters_of(function)) & set(used) - {DOTS}:
        code = given.get(name) or args[name]
        if used.count(name) > 1 and any(may_be_random(call_name(each)) for each in walk(code)):
            raise Untranslatable(f"{call.name}() would run a function twice. Assign its result first")
    return scope.translate(_substituted(function.body, given, args.dots), scope)


def _substituted(node: Node, given: dict[str, Node], dots: list[Argument]) -> Node:
    if isinstance(node, RName):
        return given.get(node.name, node)
    if not isinstance(node, RCall):
        return node
    arguments: list[Argument] = []
    for each in node.arguments:
        if each.value == RName(DOTS):
            arguments += dots
        else:
            arguments.append(attrs.evolve(each, value=each.value and _substituted(each.value, given, dots)))
    return RCall(RName(node.name), tuple(arguments))  # without the place of its text in this file


RULES.update(dict.fromkeys(_EQUIVALENTS, _translate))
