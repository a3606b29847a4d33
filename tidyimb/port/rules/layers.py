"""Adding a part to a plot. ggplot2 turns a layer sideways if only y is mapped, and plotnine must be told to."""

import ast
import re

from tidyimb.port.values import Kind, Untranslatable, Value

_COUNTING = ("geom_bar(", "geom_histogram(", "geom_density(")
_AXES = {"x": "y", "y": "x"}


def added(left: Value, right: Value) -> Value:
    if right.kind is Kind.PLOT:
        raise Untranslatable("patchwork has no translation")
    jitters = sum(each.detail or 0 for each in (left, right) if each.kind in (Kind.PLOT, Kind.LAYER))
    code = f"({left.code} + {_swapped(right.code) if left.is_sideways else right.code})"
    if right.code.startswith(_COUNTING) and not left.is_sideways and _maps_only_y(code):
        return Value(f"({_swapped(code)} + coord_flip())", Kind.PLOT, detail=jitters, is_sideways=True)
    return Value(code, Kind.PLOT, detail=jitters, is_sideways=left.is_sideways)


def _calls(tree: ast.AST) -> list[tuple[ast.Name, ast.Call]]:
    calls = [node for node in ast.walk(tree) if isinstance(node, ast.Call)]
    return [(node.func, node) for node in calls if isinstance(node.func, ast.Name)]


def _parsed(code: str) -> ast.AST:
    try:
        return ast.parse(code)
    except SyntaxError:
        raise Untranslatable("it has no valid form in Python") from None


def _maps_only_y(code: str) -> bool:
    mappings = [call for name, call in _calls(_parsed(code)) if name.id == "aes"]
    names = {keyword.arg for call in mappings for keyword in call.keywords}
    return "y" in names and "x" not in names and not any(call.args for call in mappings)


def _swapped(code: str) -> str:
    for name, call in _calls(tree := _parsed(code)):
        name.id = re.sub(r"^[xy](?=l(ab|im)$)|(?<=^scale_)[xy](?=_)", lambda axis: _AXES[axis[0]], name.id)
        for keyword in call.keywords if name.id in ("aes", "labs") else []:
            keyword.arg = _AXES.get(keyword.arg or "", keyword.arg)
    return ast.unparse(tree)
