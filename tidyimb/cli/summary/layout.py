"""Sections and tables as plain text."""

import sys
import textwrap
from collections.abc import Iterable, Iterator, Sequence

from tidyimb.cli.messages import print_to
from tidyimb.report.parts.advice import format_score
from tidyimb.report.parts.by_class import CLASS_METRICS, figures_by_class
from tidyimb.report.parts.held_out import HeldOutRows
from tidyimb.tuning.compare.metric_names import readable_name

_WIDTH, _LABEL_WIDTH = 80, 24

Section = tuple[str, Sequence[str]]


def print_sections(opening: str, sections: Iterable[Section], remarks: Sequence[str]) -> None:
    """The work happens as `sections` are asked for, so `opening` shows before it."""
    print_to(f"{opening}\n", sys.stdout)
    try:
        for title, lines in sections:
            print_to("\n".join([title, *lines, ""]), sys.stdout)
    finally:  # what was done to the data may explain a failure
        print_to("\n".join(["The data", *remarks]), sys.stdout)


def class_section(title: str, held_out: HeldOutRows) -> Iterator[Section]:
    """There is none for two classes."""
    if classes := figures_by_class(held_out):
        header = ["class", "rows", "caught", "false alarms", *map(readable_name, CLASS_METRICS)]
        rows = [
            [level, *(f"{count:,}" for count in counts), *map(format_score, scores)]
            for level, *counts, scores in classes
        ]
        yield title, format_table(header, rows, texts=[0])


def format_table(header: Sequence[str], rows: Sequence[Sequence[str]], texts: Sequence[int]) -> list[str]:
    """Text goes to the left and wraps. The header's last line has one word a column, so that scripts can split it."""
    titles = [title.rpartition(" ") for title in header]
    grid = [[above for above, _, _ in titles], [below for _, _, below in titles]]
    for row in rows:
        cells = [textwrap.wrap(cell, _LABEL_WIDTH, subsequent_indent="  ") for cell in row]
        grid += [[" ".join(cell[n : n + 1]) for cell in cells] for n in range(max(map(len, cells)))]
    widths = [max(map(len, column)) for column in zip(*grid, strict=True)]
    sides = ["<" if place in texts else ">" for place in range(len(header))]
    lines = (
        " ".join(f"{cell:{side}{width}}" for cell, side, width in zip(line, sides, widths, strict=True))
        for line in grid
    )
    return [line.rstrip() for line in lines if line.strip()]


def wrapped(lines: Sequence[str]) -> list[str]:
    return [textwrap.fill(line, _WIDTH, subsequent_indent="  ", break_on_hyphens=False) for line in lines]
