"""Adding a part to a plot. ggplot2 turns a layer sideways if y holds the groups, and plotnine needs coord_flip()."""

import ast
import re

from tidyimb.port.scope import Scope
from tidyimb.port.values import Kind, Untranslatable, Value

_COUNTING = ("geom_bar(", "geom_histogram(", "geom_density(")
_GROUPED = ("geom_col(", "geom_boxplot(", "geom_violin(")
_AXES = {"x": "y", "y": "x", "xintercept": "yintercept", "yintercept": "xintercept"}
_AXES |= {f"{axis}{end}": f"{_AXES[axis]}{end}" for axis in "xy" for end in ("min", "max", "end")}
_LINES = {"geom_hline": "geom_vline", "geom_vline": "geom_hline"}


def add_layer(left: Value, right: Value, scope: Scope) -> Value:
    if right.kind is Kind.PLOT:
        raise Untranslatable("patchwork has no translation")
    jitters = sum(each.detail or 0 for each in (left, right) if each.kind in (Kind.PLOT, Kind.LAYER))
    code = f"({left.code} + {_swap_axes(right.code) if left.is_flipped else right.code})"
    if left.is_flipped and right.code.startswith("coord_"):
        raise Untranslatable("a sideways layer is given other coordinates")
    if not left.is_flipped and _is_horizontal(right.code, code, scope):
        return Value(f"({_swap_axes(code)} + coord_flip())", Kind.PLOT, detail=jitters, is_flipped=True)
    return Value(code, Kind.PLOT, detail=jitters, is_flipped=left.is_flipped)


def _calls(tree: ast.AST) -> list[tuple[ast.Name, ast.Call]]:
    calls = [node for node in ast.walk(tree) if isinstance(node, ast.Call)]
    return [(node.func, node) for node in calls if isinstance(node.func, ast.Name)]


def _parse_python(code: str) -> ast.AST:
    try:
        return ast.parse(code)
    except SyntaxError:
        raise Untranslatable("it has no valid form in Python") from None


def _aesthetics(call: ast.Call) -> list[ast.keyword]:
    free = [axis for axis in "xy" if axis not in {keyword.arg for keyword in call.keywords}]
    return [*map(ast.keyword, free, call.args), *call.keywords]


def _is_horizontal(layer: str, plot: str, scope: Scope) -> bool:
    if not layer.startswith(_COUNTING + _GROUPED):
        return False
    mappings = [call for name, call in _calls(_parse_python(plot)) if name.id == "aes"]
    mapped = {
        each.arg: str(getattr(each.value, "value", "")) for call in mappings for each in _aesthetics(call)
    }
    if layer.startswith(_COUNTING):
        return "y" in mapped and "x" not in mapped
    x, y = (
        text in scope.factors or bool(re.match(r"(reorder|factor|as\.factor|fct_\w+)\(", text))
        for text in (mapped.get(axis, "") for axis in "xy")
    )
    if not (x or y):
        name = layer.partition("(")[0]
        scope.differs(f"{name}() is upright. If y holds the groups, swap them and add coord_flip().")
    return y and not x


def _swap_axes(code: str) -> str:
    for name, call in _calls(tree := _parse_python(code)):
        name.id = re.sub(r"^[xy](?=l(ab|im)$)|(?<=^scale_)[xy](?=_)", lambda axis: _AXES[axis[0]], name.id)
        name.id = _LINES.get(name.id, name.id)
        if name.id == "aes":
            call.args, call.keywords = [], _aesthetics(call)
        for keyword in call.keywords if name.id in ("aes", "labs", "annotate", *_LINES) else []:
            keyword.arg = _AXES.get(keyword.arg or "", keyword.arg)
    return ast.unparse(tree)
