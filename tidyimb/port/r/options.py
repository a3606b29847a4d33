"""knitr's chunk options, as the document gives them."""

import re
from collections.abc import Iterable
from typing import Any

import attrs
import yaml

from tidyimb.port.r.parser import parse_r
from tidyimb.port.r.tree import Argument, Node, RCall, RConstant, RName, RSyntaxError, call_name, deparse

Options = dict[str, Any]  # names have Quarto's dashes, as in fig-width

_LABEL = re.compile(r"""[ ,]*("[^"]*"|'[^']*'|[^,=]*)\s*(?:,|$)""")


@attrs.frozen
class Computed:
    """An option that is R code."""

    code: str


class _Loader(yaml.SafeLoader):
    def compose_node(self, parent: Any, index: Any) -> Any:
        if self.check_event(yaml.AliasEvent):  # they let a short text stand for a huge value
            raise yaml.YAMLError("an alias")
        return super().compose_node(parent, index)


for _tag in ("!expr", "!r"):
    _Loader.add_constructor(_tag, lambda loader, node: Computed(str(node.value)))


def read_yaml(text: str) -> Options | None:
    """None unless it is a mapping."""
    try:
        found = yaml.load(text, _Loader)
    except (yaml.YAMLError, ValueError, RecursionError):
        return None
    return with_dashes(found) if isinstance(found, dict) else None


def with_dashes(options: object) -> Options:
    items = options.items() if isinstance(options, dict) else ()
    return {str(name).replace(".", "-"): value for name, value in items}


def header_options(text: str, line: int) -> Options:
    """From what follows the r in {r label, echo=FALSE}."""
    options: Options = {}
    if found := _LABEL.match(text):
        label, text = found[1].strip().strip("\"'"), text[found.end() :]
        options = {"label": label} if label else {}
    match parse_r(f"options({text})", line).statements:
        case [RCall(RName("options"), arguments)]:
            return options | argument_options(arguments)
    raise RSyntaxError(line, "these chunk options are not valid.")


def comment_options(lines: list[str], line: int) -> Options:
    """From `#|` lines, which hold YAML or the syntax of a header."""
    text = "\n".join(each[2:].removeprefix(" ") for each in lines)
    if re.match(r"\s*[\w.]+\s*=", text):
        return header_options(text, line)
    if (options := read_yaml(text)) is None and ":" in text:
        raise RSyntaxError(line, "these chunk options are not valid.")
    return options or {}


def argument_options(arguments: Iterable[Argument]) -> Options:
    return with_dashes({each.name: _literal(each.value) for each in arguments if each.name and each.value})


def _literal(node: Node) -> Any:
    if isinstance(node, RConstant) and not isinstance(node.value, complex):
        return node.value
    if node in (RName("T"), RName("F")):
        return node == RName("T")
    if isinstance(node, RCall) and call_name(node) == "c":
        values = list(map(_literal, node.operands))
        if not any(isinstance(each, Computed) for each in values):
            return values
    return Computed(deparse(node))
