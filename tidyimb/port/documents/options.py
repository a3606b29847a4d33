"""From knitr's chunk options to Quarto's."""

import json
import re

import yaml

from tidyimb.port.r.documents import Chunk
from tidyimb.port.r.options import Computed, Options, read_yaml
from tidyimb.port.scope import Scope

_SWITCHES = ("echo", "include", "warning", "error")
_KNITR_ONLY = re.compile(
    r"message|comment|collapse|prompt|results|purl|tidy.*|cache.*|dependson|autodep|dev.*|dpi|R-options|strip-white"
    r"|highlight|size|background|paged-print|render|panelset|ref-label|file|child|code|eval|(class|attr)-\w+"
    r"|fig-(width|height|asp|dim|retina|show|keep|path|ext|process)"
)
_PLOTS = re.compile(r"plot|hist|vip|pairs")


def quarto_options(chunk: Chunk, scope: Scope) -> Options:
    given = chunk.options
    options: Options = {}
    for name, value in given.items():
        if _KNITR_ONLY.fullmatch(name) or value is None:
            continue
        if isinstance(value, Computed) or (name in _SWITCHES and value not in (True, False, "fenced")):
            scope.shows_less(f"the chunk option `{name}` is left out, since only knitr can evaluate it.")
        else:
            options[name] = bool(value) if name in _SWITCHES and value != "fenced" else value
    if "label" in options:
        options["label"] = re.sub(r"[^\w.-]+", "-", str(options["label"]))
    if given.get("eval", True) not in (True, False):
        scope.differs("the whole chunk is run, though its `eval` option may skip some or all of it in R.")
    if "eval" in given:
        options["eval"] = chunk.is_run
    # knitr hides text and figures separately, and Quarto only together.
    has_plot = bool(_PLOTS.search(chunk.code))
    if given.get("results") == "asis":
        options["output"] = "asis"
    elif given.get("fig-show") == "hide" if has_plot else given.get("results") in ("hide", False):
        options["output"] = False
    return options


def option_lines(options: Options, defaults: Options) -> list[str]:
    """The `#|` lines for what is not a default."""
    own = {name: value for name, value in options.items() if name not in defaults or defaults[name] != value}
    text = yaml.safe_dump(_plain(own), sort_keys=False, allow_unicode=True, width=10_000)
    return [f"#| {line}" for line in text.splitlines()] if own else []


def _plain(value: object) -> object:
    if isinstance(value, dict):
        return {name: _plain(each) for name, each in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    return value.code if isinstance(value, Computed) else value


def parameters_chunk(header: str) -> list[Chunk]:
    """The R code that makes a document's `params`."""
    parameters = (read_yaml(header) or {}).get("params")
    if not isinstance(parameters, dict) or not parameters:
        return []
    items = [
        f"{json.dumps(str(name), ensure_ascii=False)} = {_in_r(value)}" for name, value in parameters.items()
    ]
    return [
        Chunk(f"params <- list({', '.join(items)})", 1, {"include": False, "eval": True}, is_included=True)
    ]


def _in_r(value: object) -> str:
    match value:
        case {"value": inner}:
            return _in_r(inner)
        case Computed(code):
            return code
        case list():
            return f"c({', '.join(map(_in_r, value))})"
        case None | bool():
            return "NULL" if value is None else str(value).upper()
        case int() | float():
            return repr(value).replace("inf", "Inf").replace("nan", "NaN")
    return json.dumps(str(value), ensure_ascii=False)
