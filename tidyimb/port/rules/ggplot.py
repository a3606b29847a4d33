"""ggplot2, whose names plotnine shares."""

import re
import warnings

from tidyimb.port.arguments import Arguments, rule
from tidyimb.port.r.tree import Node, RCall, RConstant, RName, call_name, deparse, operands, walk
from tidyimb.port.scope import PLOTNINE_NAMES, DataMask, Scope
from tidyimb.port.values import Kind, Untranslatable, Value, commas, keywords
from tidyimb.port.vectors import as_expr

_PART = re.compile(r"(geom|stat|scale|coord|facet|theme|element|position|guide)_\w+")
_LINES = {"0": "'none'", "1": "'solid'", "2": "'dashed'", "3": "'dotted'", "4": "'dashdot'"}
_RENAMED = {"lty": "linetype", "linewidth": "size", "lwd": "size", "col": "color", "colour": "color"}
_LABELS = {"percent": ".0%", "percent_format": ".0%", "comma": ",.0f", "number": "g"}
_DRAW = "random_state=ti.sample_int(2**31 - 1, 1).item()"


def is_in_plotnine(name: str) -> bool:
    if name not in PLOTNINE_NAMES and not _PART.fullmatch(name):
        return False
    import plotnine

    return hasattr(plotnine, name)


@rule("ggplot", "data mapping")
def _ggplot(args: Arguments, scope: Scope) -> Value:
    """plotnine cannot compute with every column name, so a computed aesthetic becomes a column first."""
    if "data" not in args:
        return Value("ggplot()", Kind.PLOT)
    data, mask, computed = scope.data(args["data"]), DataMask(), {}
    for node in operands(args.get("mapping"), "aes"):
        if isinstance(node, RCall) and not _is_evaluated(node):
            with scope.masked(mask):
                computed[deparse(node)] = as_expr(scope.value(node))
    codes = [
        scope.verb(data, f".with_columns({commas(keywords(computed))})", mask) if computed else data.code
    ]
    if isinstance(mapping := args.get("mapping"), RCall):
        codes.append(_aes(mapping, set(computed)))
    return Value(f"ggplot({commas(codes)})", Kind.PLOT)


@rule("scale_color_viridis_d scale_fill_viridis_d scale_color_viridis_c scale_fill_viridis_c", "option")
def _viridis(args: Arguments, scope: Scope) -> Value:
    option = str(scope.literal(args.get("option"), "viridis"))
    palette = {"A": "magma", "B": "inferno", "C": "plasma", "D": "viridis", "E": "cividis"}.get(
        option, option
    )
    return Value(f"{args.function.replace('viridis', 'cmap').removesuffix('_c')}({palette!r})", Kind.LAYER)


@rule("rpart.plot prp fancyRpartPlot", "x ...")
def _tree_plot(args: Arguments, scope: Scope) -> Value:
    if any(name != "roundint" for name, _ in args.items):
        scope.differs(f"{args.function}() is drawn by autoplot(), without its options (Ported code).")
    return Value(f"ti.autoplot({scope.code(args['x'])})", Kind.PLOT)


def translate_layer(call: RCall, scope: Scope) -> Value:
    if call.name == "aes":
        return Value(_aes(call, set()), Kind.LAYER)
    codes, options = [], {}
    for each in call.arguments:
        if each.value is not None and each.name:
            name = _RENAMED.get(each.name, each.name.replace(".", "_"))
            options[name] = _option(name, each.value, call.name, scope)
        elif each.value is not None:
            codes.append(_option("", each.value, call.name, scope))
    if call.name.startswith("facet_") and "scale" in options:  # R completes the name
        options["scales"] = options.pop("scale")
    if call.name == "labs":  # R ignores a label for an aesthetic that is not mapped
        options = {
            name: code for name, code in options.items() if code != "''" or _accepts("labs", [], {name: code})
        }
    if not _accepts(call.name, codes, options):
        raise Untranslatable(f"plotnine's {call.name}() does not take these arguments")
    is_random = call.name == "geom_jitter" or options.get("position") == "'jitter'"
    is_drawn_here = call.name == "geom_jitter" and scope.is_drawn
    code = f"{call.name}({commas(codes, keywords(options), [_DRAW] * is_drawn_here)})"
    if call.name == "theme_set":
        return Value(code, Kind.NOTHING)
    if call.name == "position_jitter":
        raise Untranslatable("position_jitter() has no translation. Use geom_jitter()")
    return Value(code, Kind.LAYER, detail=int(is_random and not is_drawn_here))


def _accepts(function: str, codes: list[str], options: dict[str, str]) -> bool:
    """Ask plotnine, with those arguments that are constants."""
    import plotnine

    leading = [Value(code).literal for code in codes if not code.startswith("aes(")]
    named = {name: Value(code).literal for name, code in options.items()}
    if None in leading or (None in named.values() and not function.startswith(("geom_", "stat_", "theme"))):
        return True
    try:
        with warnings.catch_warnings(action="ignore"):
            getattr(plotnine, function)(
                *leading, **{name: each for name, each in named.items() if each is not None}
            )
    except Exception:  # plotnine has no one class for a bad argument
        return False
    return True


def _option(name: str, node: Node, function: str, scope: Scope) -> str:
    if call_name(node) == "~":
        text = deparse(node).removeprefix("~").strip()
        return repr("y ~ x" if name == "formula" and text == "y ~ x" else text)
    if columns := operands(node, "vars"):
        return repr([deparse(column) for column in columns])
    if name == "labels" and (style := _LABELS.get(deparse(node).removesuffix("()").removeprefix("label_"))):
        return f"lambda breaks: [format(each, {style!r}) for each in breaks]"
    code = scope.code(node)
    if name == "linetype":
        return _LINES.get(code, code)
    if name in ("color", "fill") and (grey := re.fullmatch(r"'gr[ae]y(\d{1,3})'", code)):
        return repr("#" + f"{round(int(grey[1]) * 2.55):02x}" * 3)
    return "''" if function == "labs" and code == "None" else code


def _is_evaluated(node: Node) -> bool:
    """Whether plotnine reads R's text as R does."""
    known = ("factor", "reorder", "after_stat", "+", "-", "*", "/", "(")
    return all(
        call_name(each) in known
        if isinstance(each, RCall)
        else not isinstance(each, RName) or each.name in known or each.name.isidentifier()
        for each in walk(node)
    )


def _aes(call: RCall, computed: set[str]) -> str:
    codes, named = [], {}
    for each in call.arguments:
        if each.value is None:
            continue
        text = each.value.name if isinstance(each.value, RName) else deparse(each.value)
        if not (isinstance(each.value, RName | RConstant) or text in computed or _is_evaluated(each.value)):
            raise Untranslatable(f"a layer computes `{text[:60]}`. Make it a column first")
        if each.name:
            named[_RENAMED.get(each.name, each.name)] = repr(text)
        else:
            codes.append(repr(text))
    return f"aes({commas(codes, keywords(named))})"
