"""The finished Python: its imports and its format."""

import ast
import re
import subprocess
import sys
from collections.abc import Iterable

from tidyimb.port import runtime
from tidyimb.port.rules.display import ggplot

_DISPLAY = "pl.Config(float_precision=7, tbl_cols=-1, tbl_rows=20, tbl_width_chars=-1, fmt_str_lengths=80)"
_BREAK = "__chunk_break__"


def preamble(blocks: Iterable[str]) -> str:
    used = set().union(*map(_free_names, blocks))
    from_runtime = ", ".join(sorted(used.intersection(runtime.__all__)))
    from_plotnine = ", ".join(sorted(filter(ggplot.is_in_plotnine, used)))
    lines = [
        "".join(f"import {module}\n" for module in ("datetime", "math", "os") if module in used),
        "import polars as pl",
        "import polars.selectors as cs" * ("cs" in used),
        f"from plotnine import {from_plotnine}" * bool(from_plotnine),
        "\n" + "import tidyimb as ti" * ("ti" in used),
        f"from {runtime.__name__} import {from_runtime}" * bool(from_runtime),
        f"\n{_DISPLAY}",
    ]
    return "\n".join(filter(None, lines)) + "\n"


def formatted(blocks: list[str]) -> list[str]:
    """All in one run of ruff, since a document can have hundreds of chunks."""
    text = f"\n{_BREAK}\n".join(blocks)
    command = [sys.executable, "-m", "ruff", "format", "--isolated", "--line-length=100", "-"]
    run = subprocess.run(command, input=text.encode(), capture_output=True, check=False)
    pieces = re.split(rf"^{_BREAK}$", run.stdout.decode(), flags=re.MULTILINE)
    return [
        piece.strip("\n")
        for piece in (pieces if run.returncode == 0 and len(pieces) == len(blocks) else blocks)
    ]


def _free_names(code: str) -> set[str]:
    nodes = list(ast.walk(ast.parse(code)))
    own = {node.arg for node in nodes if isinstance(node, ast.arg)}
    return {node.id for node in nodes if isinstance(node, ast.Name)} - own
