"""Comparing what a statement printed in R with what its port printed.

The two lay values out differently, and Python shows more rows. So the test is that each of R's numbers appears in
Python's output, in the same order, to the precision that was printed. R shows a frame's first ten rows, with all of
their columns. Row numbers and names, sizes and types are left out, as are list columns and names such as `Fold01`.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

_MARKER = re.compile(r"""^(?:\[1\] )?["']?@@ (\d+)["']?$""", re.MULTILINE)
_DESCRIPTION = "@@ description"
_NUMBER = re.compile(r"(?<![\w.])(-?)(\d+\.?\d*|\.\d+)(?: *e([+-] *\d+))?(?![\w.])")
_GAP = re.compile(r"^(│ |\t)…", re.MULTILINE)
_SHOWN_ROWS = 10
_HTML = r"<style.*?</style>|<[a-zA-Z/!][^<>\n]*>"
_R_LAYOUT = re.compile(
    rf"{_HTML}|^ *#.*|\[+\d*,?\d*\]+|^ *(\d+ )?Levels:.*|^null device\s+1|^<0 rows>.*", re.MULTILINE
)
_PYTHON_LAYOUT = re.compile(rf"{_HTML}|shape: \(.*|^Out\[\d+\]", re.MULTILINE)


@dataclass(frozen=True)
class Number:
    value: float
    error: float  # half of the last digit's unit
    is_whole: bool

    def could_be(self, python: "Number", allows_rounding: bool = False) -> bool:
        """Both drop final zeros, so a short number is not a rough one: R gives at least 3 digits, and Python 7."""
        size = max(abs(self.value), 1e-5)
        in_r = min(self.error, size * (5e-7 if self.is_whole else 5e-3))
        in_python = min(python.error, 5e-7 * max(size, 0.1))
        if allows_rounding and not python.is_whole:
            in_python = min(python.error, size * 5e-3)
        return abs(self.value - python.value) <= (in_r + in_python) * 1.000001


def by_statement(output: str) -> dict[int, str]:
    """What was printed after the marker of each line."""
    pieces = _MARKER.split(output)
    return dict(zip(map(int, pieces[1::2]), pieces[2::2], strict=True))


def numbers(text: str, layout: re.Pattern[str] = _R_LAYOUT) -> Iterator[Number]:
    for sign, digits, exponent in _NUMBER.findall(layout.sub(" ", text)):
        power = int(exponent.replace(" ", "") or 0)
        if abs(power) < 300:
            error = 0.5 * 10.0 ** (power - len(digits.partition(".")[2]))
            yield Number(float(f"{sign}{digits}e{power}"), error, digits.isdigit() and not exponent)


def without_row_numbers(text: str) -> str:
    """R's frames have them in a first column, under a heading that starts with spaces."""
    lines, columns = [], None
    for line in text.split("\n"):
        # A named vector has such a heading too, but no more cells than names.
        is_row = columns is not None and ("# A tibble" in text or len(line.split()) > columns)
        lines.append(re.sub(r"^ *\d+(?= )", "", line) if is_row else line)
        if not line:
            columns = None
        elif columns is None and re.match(r" +[^\d\s-]", line):
            columns = len(line.split())
    return "\n".join(lines)


def describes_an_object(in_r: str) -> bool:
    """As the print of a fit or a recipe does, or `glimpse`. Each language says other things about it."""
    return _DESCRIPTION in in_r or bool(
        re.search(r"^ ?\$ \S+.*[<:]|Data Summary|Min\. +:", in_r, re.MULTILINE)
    )


def first_missing(in_r: str, in_python: str) -> float | None:
    """The first of R's numbers that Python lacks. In a description only decimals count, in any order."""
    theirs = list(numbers(in_python, _PYTHON_LAYOUT))
    if describes_an_object(in_r):
        wanted = (each for each in numbers(in_r) if not each.is_whole)
        return next((each.value for each in wanted if not any(each.could_be(n, True) for n in theirs)), None)
    missing = _first_out_of_order(as_far_as_shown(without_row_numbers(in_r), in_python), theirs)
    layouts = named_values(in_r, has_names="\nSeries: " not in in_python), without_row_names(in_r)
    others = (_first_out_of_order(as_far_as_shown(each, in_python), theirs) for each in layouts if each)
    return None if missing is None or None in others else missing


def _first_out_of_order(in_r: str, theirs: list[Number]) -> float | None:
    remaining = iter(theirs)
    return next((each.value for each in numbers(in_r) if not any(map(each.could_be, remaining))), None)


def named_values(in_r: str, has_names: bool) -> str:
    """A line for each value, as Python has them. R prints a row of names above each row of values."""
    rows = [line.split() for line in in_r.strip().split("\n")]
    rows = rows[len(rows) % 2 and len(rows[0]) == 1 :]  # a table may have its variable as a heading
    pairs = list(zip(rows[::2], rows[1::2], strict=False))
    if len(rows) % 2 or "[" in in_r or any(len(names) != len(values) for names, values in pairs):
        return ""
    cells = (f"{name * has_names} {value}" for pair in pairs for name, value in zip(*pair, strict=True))
    return "\n".join(["names", *cells]) if len(pairs) == 1 or (pairs and not has_names) else ""


def without_row_names(text: str) -> str:
    """A plain frame has them under the blank start of its heading, and Polars has none."""
    heading, *rows = text.strip("\n").split("\n")
    indent = len(heading) - len(heading.lstrip())
    if not rows or not all(row[:1].isalpha() for row in rows):
        return text
    end = max((at for at in range(indent) if all(row[at : at + 1] == " " for row in rows)), default=0)
    return "\n".join(["", heading, *(row[end:] for row in rows)])


def as_far_as_shown(in_r: str, in_python: str) -> str:
    """R's print() shows all of a vector or a plain frame. Where Polars leaves rows out, the first ten count."""
    if len(re.findall("^shape: ", in_python, re.MULTILINE)) != 1 or not _GAP.search(in_python):
        return in_r
    if "# A tibble" in in_r:
        return in_r
    if re.match(r"\s*\[1\]", in_r):
        return " ".join(_R_LAYOUT.sub(" ", in_r).split()[:_SHOWN_ROWS])
    return "\n".join(in_r.strip().split("\n")[: 1 + _SHOWN_ROWS])
