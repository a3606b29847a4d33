"""The values of ggplot2's arguments, where plotnine spells them differently."""

import re
from collections.abc import Callable
from typing import Any

from tidyimb.port.r.tree import Node, RCall, RConstant, RName, call_name, deparse, name_of, operands
from tidyimb.port.rules.display.layers import translated_part
from tidyimb.port.runtime.display.colors import r_color
from tidyimb.port.scope import Scope
from tidyimb.port.values import Kind, Untranslatable, Value

_POINTS_IN_A_MILLIMETRE = 2.845
_LINE_NAMES = ("blank", "solid", "dashed", "dotted", "dotdash", "longdash", "twodash")
_LINES = ("none", "solid", "dashed", "dotted", "dashdot", (0, (7, 3)), (0, (2, 2, 6, 2)))
_SHAPES = "so^+xDvs*DoXsXsso^DooosD^v"  # R's 0 to 25
_SHAPE_NAMES = {"circle": "o", "square": "s", "triangle": "^", "diamond": "D", "plus": "+", "cross": "x"}
_LABELS = {"percent": ".0%", "comma": ",.10g", "number": ".10g", "scientific": ".0e", "dollar": ",.10g"}
_COLORS = ("color", "fill", "low", "mid", "high", "colors", "na_value", "outlier_color")
_SEQUENCES = ("breaks", "limits", "labels", "values", "xlim", "ylim", "range", "expand", "minor_breaks")
_SMOOTHERS = {
    "lm": "'lm'",
    "glm": "'glm'",
    "rlm": "'rlm'",
    "loess": "loess_smoother",
    "gam": "loess_smoother",
}
_CHOICES: dict[str, tuple[object, ...]] = {
    "legend_position": ("none", "left", "right", "top", "bottom"),
    "scales": ("fixed", "free", "free_x", "free_y"),
    "trans": ("identity", "log", "log2", "log10", "log1p", "sqrt", "reverse", "logit", "pseudo_log"),
}


def option(name: str, node: Node, function: str, scope: Scope) -> dict[str, str]:
    """plotnine's arguments for one of R's, whose name has underscores for its dots."""
    is_text = function in ("geom_text", "geom_label", "annotate_text")
    if name == "labels" and (style := _label_style(node)):
        return {name: style}
    if name == "method" and function.endswith("_smooth"):
        return {name: _smoother(name_of(node), scope)}
    if name == "method_args":
        return {name: _family(node)}
    if name == "formula":
        return _formula(node)
    if name.startswith("fun") and name_of(node) in ("mean", "median", "min", "max"):
        return {"fun_y" if name == "fun" else name.replace("_m", "_ym"): f"lambda y: y.{name_of(node)}()"}
    if name == "labeller" and name_of(node) == "label_both":
        return {name: "'label_both'"}
    if call_name(node) in ("expression", "TeX") and isinstance(node, RCall) and node.operands:
        return {name: repr(name_of(node.operands[0]) or deparse(node.operands[0]))}
    if name == "outlier_shape" and node == RName("NA"):
        return {name: "''"}
    value = translated_part(node, scope)
    if value.kind is Kind.COLUMN:
        raise Untranslatable("it is a column, outside aes()")
    if value.kind is Kind.FRAME and name != "data":  # in R, df[1, "x"] of a data.frame is a vector
        value = Value(f"{value.code}.to_series()", Kind.SERIES)
    if name == "values" and (found := re.fullmatch(r"scale_(color|fill|linetype|shape)_manual", function)):
        return {name: _spelt(found[1], value)}
    if is_text and name in ("hjust", "vjust", "size", "fontface"):
        return _text_option(name, value)
    if name in _CHOICES and isinstance(value.literal, str) and value.literal not in _CHOICES[name]:
        raise Untranslatable(f"plotnine has no {value.code}")
    if name == "legend_position" and isinstance(value.literal, list):
        return {name: repr(tuple(value.literal))}
    if function == "guides":
        return {name: "'none'" if value.literal is False else value.code}
    if function in ("labs", "xlab", "ylab", "ggtitle") or name == "name":
        return {name: "''" if value.code == "None" else value.code}
    if name in ("breaks", "labels", "minor_breaks") and value.kind is Kind.NULL:
        return {name: "False"}
    if name in _SEQUENCES and value.kind is Kind.SCALAR and function.startswith("scale_"):
        return {name: f"[{value.code}]"}
    return {name: _spelt(name, value)}


def _spelt(name: str, value: Value) -> str:
    code = f"{value.code}.to_list()" if value.kind is Kind.SERIES else value.code
    if name in _COLORS:
        is_known = value.literal is not None or code == "None"
        return _for_each(_color, value.literal) if is_known else f"r_color({code})"
    if name in ("linetype", "shape", "outlier_shape"):
        if value.literal is None:
            raise Untranslatable("it is computed")
        return _for_each(_line if name == "linetype" else _shape, value.literal)
    return code


def _for_each(convert: Callable[[Any], object], literal: Any) -> str:
    if isinstance(literal, dict):
        return repr({key: convert(each) for key, each in literal.items()})
    return repr(list(map(convert, literal)) if isinstance(literal, list) else convert(literal))


def _color(color: Any) -> object:
    from matplotlib.colors import is_color_like

    if not isinstance(color, str | int | None) or not is_color_like(known := r_color(color)):
        raise Untranslatable(f"{color!r} is not a colour")
    return known


def _line(kind: Any) -> object:
    if kind in _LINE_NAMES or kind in range(len(_LINES)):
        return _LINES[_LINE_NAMES.index(kind) if isinstance(kind, str) else int(kind)]
    raise Untranslatable(f"plotnine has no line type {kind!r}")


def _shape(shape: Any) -> object:
    if shape in range(len(_SHAPES)):
        return _SHAPES[int(shape)]
    if known := {".": ".", **_SHAPE_NAMES}.get(str(shape).partition(" ")[0]):
        return known
    raise Untranslatable(f"plotnine has no shape {shape!r}")


def _text_option(name: str, value: Value) -> dict[str, str]:
    literal = value.literal
    if name == "fontface" and literal in ("plain", "bold", "italic"):
        return (
            {} if literal == "plain" else {"fontweight" if literal == "bold" else "fontstyle": repr(literal)}
        )
    if name == "fontface" or not isinstance(literal, int | float):
        raise Untranslatable("plotnine does not take this value")
    if name == "size":
        return {name: repr(round(literal * _POINTS_IN_A_MILLIMETRE, 1))}
    sides = ("left", "center", "right") if name == "hjust" else ("bottom", "center", "top")
    return {f"{name[0]}a": repr(sides[(literal > 0.25) + (literal >= 0.75)])}


def _label_style(node: Node) -> str | None:
    name = (call_name(node) or (node.name if isinstance(node, RName) else "")).removeprefix("label_")
    if not (style := _LABELS.get(name := name.removesuffix("_format"))):
        return None
    options = {each.name: each.value for each in node.arguments} if isinstance(node, RCall) else {}
    is_scaled = name == "percent" and options.get("scale") == RConstant(1)  # they are percentages already
    if options.keys() - {"accuracy", "scale" if is_scaled else ""}:
        raise Untranslatable(f"{call_name(node)}() has options")
    if name == "percent":
        return f"lambda breaks: [f'{{{'100 * ' * (not is_scaled)}each:.4g}}%' for each in breaks]"
    sign = "\\\\$" * (name == "dollar")  # Matplotlib reads a bare one as the start of a formula
    return f"lambda breaks: [f'{sign}{{each:{style}}}' for each in breaks]"


def _smoother(method: str | None, scope: Scope) -> str:
    if method not in _SMOOTHERS:
        raise Untranslatable("plotnine has no such method")
    if method == "gam":
        scope.shows_less("geom_smooth() draws a loess curve in place of a gam.")
    return _SMOOTHERS[method]


def _family(node: Node) -> str:
    match node:
        case RCall(RName("list"), (argument,)) if argument.name == "family":
            family = name_of(argument.value) or deparse(argument.value).removesuffix("()")
            if family in ("binomial", "poisson", "gaussian"):
                return repr({"family": family})
    raise Untranslatable("only a family is translated")


def _formula(node: Node) -> dict[str, str]:
    if (name_of(node) or deparse(node)).replace(" ", "") == "y~x":
        return {}
    match operands(node, "~"):
        case [RName("y"), RCall(RName("poly")) as terms]:
            match terms.operands:
                case [RName("x"), RConstant(int(degree)), *_] if 0 < degree <= 25:
                    powers = (f"I(standardize(x) ** {power})" for power in range(1, degree + 1))
                    return {"formula": repr(f"y ~ {' + '.join(powers)}")}
    raise Untranslatable("only a line or a polynomial is translated")
