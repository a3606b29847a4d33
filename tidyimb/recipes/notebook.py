"""A trained recipe in a notebook: a table of what each step did. It sets no colours, so any theme suits it."""

from collections.abc import Iterable, Sequence
from html import escape
from typing import TYPE_CHECKING

from tidyimb.core.text import pluralize
from tidyimb.recipes.roles import describe_roles
from tidyimb.recipes.steps.sampling.sampler import FittedSampler

if TYPE_CHECKING:
    from tidyimb.recipes.fitted import FittedRecipe, TrainedStep

_MOST_ITEMS = 6
_CELL_STYLE = "text-align: left; vertical-align: top"


def recipe_html(recipe: "FittedRecipe") -> str:
    heading = (
        f"<p><strong>Recipe trained on {pluralize(recipe.rows, 'row')}</strong><br>"
        f"Columns in: {_code(describe_roles(recipe.input_roles))}<br>"
        f"Columns out: {_code(describe_roles(recipe.roles))}</p>"
    )
    if not recipe.steps:
        return heading
    rows = "".join(
        _row("td", [str(number), _code(each.step.describe()), _names(each.columns) or "None", _changes(each)])
        for number, each in enumerate(recipe.steps, 1)
    )
    header = _row("th", ["", "Step", "Selected columns", "Added or removed"])
    table = f"<table><thead>{header}</thead><tbody>{rows}</tbody></table>"
    return f'{heading}<div style="overflow-x: auto">{table}</div>'


def _changes(trained: "TrainedStep") -> str:
    lines = []
    if isinstance(sampled := trained.fitted, FittedSampler):
        counts = zip(sampled.levels, sampled.before, sampled.after, strict=True)
        lines += _shortened(
            [
                f"{_code(level)}: {before:,} &rarr; {pluralize(after, 'row')}"
                for level, before, after in counts
            ]
        )
    if trained.added:
        lines.append(f"Adds {_names(trained.added)}")
    if trained.removed:
        lines.append(f"Removes {_names(trained.removed)}")
    if trained.step.skip:
        lines.append("<em>Training rows only</em>")
    return "<br>".join(lines)


def _row(tag: str, cells: Iterable[str]) -> str:
    return "<tr>" + "".join(f'<{tag} style="{_CELL_STYLE}">{cell}</{tag}>' for cell in cells) + "</tr>"


def _names(names: Sequence[str]) -> str:
    return ", ".join(_shortened([_code(name) for name in names]))


def _shortened(items: list[str]) -> list[str]:
    rest = len(items) - _MOST_ITEMS
    return items if rest <= 1 else [*items[:_MOST_ITEMS], f"and {rest:,} more"]


def _code(text: str) -> str:
    """Outside this tag, a notebook would typeset the text between two dollar signs as mathematics."""
    return f"<code>{escape(text)}</code>"
