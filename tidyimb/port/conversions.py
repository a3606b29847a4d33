"""Reads the code that rules wrote for a column, to find a plainer way to write it.

A factor's levels depend on the values, so no Polars expression can make one, and the rules call functions on a Series
of the frame. Such code is split here into an expression and the functions, which `convert` applies without a lambda.
"""

import ast
import re

import attrs

from tidyimb.port.values import Untranslatable

_NOT_A_WORD = re.compile(r"-?(\d[\d.e+: -]*|Inf)|TRUE|FALSE")


@attrs.frozen
class Converted:
    source: str  # an expression
    steps: tuple[str, ...]  # each is a function's name and its other arguments, the innermost first


def split_conversions(code: str, frame_name: str) -> Converted | None:
    """For `g(f(df['x'], 1))`, the source `pl.col('x')` and the steps `f, 1` and `g`."""
    node, steps = _parsed(code), list[str]()
    while isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.args:
        others = [*node.args[1:], *node.keywords]
        if any(_uses(each, frame_name) for each in others):
            return None
        if (source := _source(node.args[0], frame_name)) and (levels := _word_levels(node)):
            return Converted(f"{source}.cast(str).cast(pl.Enum({levels}), strict=False)", tuple(steps))
        steps.insert(0, ", ".join([node.func.id, *map(ast.unparse, others)]))
        node = node.args[0]
    source = _source(node, frame_name)
    return Converted(source, tuple(steps)) if source and steps else None


def replace_name(code: str, name: str, replacement: str) -> str:
    class Replacer(ast.NodeTransformer):
        def visit_Name(self, node: ast.Name) -> ast.expr:
            return _parsed(replacement) if node.id == name else node

    return f"({ast.unparse(Replacer().visit(_parsed(code)))})"


def is_method_chain(code: str, name: str) -> bool:
    """Whether it only calls methods on `name`, and so can take many columns at once and keep their names."""
    node = tree = _parsed(code)
    while isinstance(node, ast.Call | ast.Attribute):
        if isinstance(node, ast.Attribute):
            node = node.value
        else:
            node = node.args[0] if ast.unparse(node.func) == "unless_missing" else node.func
    return isinstance(node, ast.Name) and node.id == name and _uses(tree, name) == 1


def mentions(code: str, name: str) -> bool:
    return _uses(_parsed(code), name) > 0


def _parsed(code: str) -> ast.expr:
    try:
        return ast.parse(code, mode="eval").body
    except (SyntaxError, MemoryError) as error:
        raise Untranslatable(f"it has no valid form in Python ({error.args[0]})") from None


def _uses(tree: ast.AST, name: str) -> int:
    return sum(isinstance(node, ast.Name) and node.id == name for node in ast.walk(tree))


def _source(node: ast.expr, frame_name: str) -> str | None:
    """The expression that `series_code` was given."""
    match node:
        case ast.Subscript(ast.Name(owner), ast.Constant(str(name))) if owner == frame_name:
            return f"pl.col({name!r})"
        case ast.Call(
            ast.Attribute(ast.Call(ast.Attribute(ast.Name(owner), "select"), [inner]), "to_series")
        ):
            if owner == frame_name and not _uses(inner, frame_name):
                return f"({ast.unparse(inner)})"
    return None


def _word_levels(call: ast.Call) -> list[str] | None:
    """The levels, if this is factor() with nothing but levels that no number or logical value could match."""
    match call:
        case ast.Call(ast.Name("as_factor"), [_], [ast.keyword("levels", ast.List(items))]):
            words = [
                each.value for each in items if isinstance(each, ast.Constant) and isinstance(each.value, str)
            ]
            if len(set(words)) == len(items) and not any(map(_NOT_A_WORD.fullmatch, words)):
                return words
    return None
