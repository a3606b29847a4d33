"""Run the examples in `reference/plots.toml`, and show each one's code with the plot that it drew."""

import tomllib
from functools import cache
from pathlib import Path
from typing import Any

import polars as pl
from docutils import nodes

import tidyimb as ti
from reference.picture import DPI, Picture

SOURCE = Path(__file__).parents[2] / "reference" / "plots.toml"
EXAMPLES = tomllib.loads(SOURCE.read_text(encoding="utf-8"))


def examples_for(name: str) -> list[str]:
    """The examples on the page of a public name. An example is on the page of its own name, and any in `also_on`."""
    return [key for key, example in EXAMPLES["plots"].items() if name in (key, *example.get("also_on", []))]


@cache
def run_setup(code: str) -> dict[str, Any]:
    variables = {"ti": ti, "pl": pl}
    exec(code, variables)
    return variables


@cache  # an example may be on several pages
def draw(key: str, file: Path) -> None:
    example = EXAMPLES["plots"][key]
    plot = eval(example["plot"], run_setup(EXAMPLES["setups"][example["setup"]]))
    plot.save(file, dpi=DPI, verbose=False)


class PlotExample(Picture):
    def run(self) -> list[nodes.Node]:
        key = self.arguments[0]
        example = EXAMPLES["plots"][key]
        self.env.note_dependency(SOURCE)
        draw(key, self.file)
        code = EXAMPLES["setups"][example["setup"]] + example["plot"]
        return [
            nodes.paragraph(text=example["caption"]),
            nodes.literal_block(code, code, language="python"),
            self.image(example["caption"]),
        ]
