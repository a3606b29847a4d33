"""Draw one simulated table before and after a sampler."""

from typing import Any

import polars as pl
from docutils import nodes
from imblearn.under_sampling import ClusterCentroids
from matplotlib.axes import Axes
from matplotlib.figure import Figure

import tidyimb as ti
from reference.picture import DPI, Picture

COLUMNS = ["x1", "x2", "class"]
STYLES = {  # in the order of drawing
    "removed": {"color": "#999999", "marker": "x", "linewidths": 0.7},
    "new common": {"color": "#9ccbea", "marker": "^", "linewidths": 0},
    "new rare": {"color": "#f2b134", "marker": "^", "linewidths": 0},
    "common": {"color": "#0072b2", "linewidths": 0, "alpha": 0.75},
    "rare": {"color": "#d55e00", "linewidths": 0, "alpha": 0.75},
}
# Most samplers are drawn with their defaults. These cannot be.
ARGUMENTS: dict[str, dict[str, Any]] = {
    "step_sampler": {"sampler": ClusterCentroids()},
    "step_thin": {"max_rows": 100},
}
NOTES = {
    "step_smoten": "Both predictors were first rounded to levels, and the classes are drawn side by side.",
    "step_smotenc": "The vertical predictor was first rounded to levels.",
}
NOMINAL_COLUMNS = {"step_smoten": ["x1", "x2"], "step_smotenc": ["x2"]}


def is_sampler(x: Any) -> bool:
    return x.__module__.startswith("tidyimb.recipes.steps.sampling.") and x.__name__.startswith("step_")


class SamplerPicture(Picture):
    def run(self) -> list[nodes.Node]:
        step = self.arguments[0]
        self.env.note_dependency(__file__)
        before, after = sample(step)
        draw(before, after).savefig(self.file, dpi=DPI)

        arguments = ", ".join(f"{name}={value!r}" for name, value in ARGUMENTS.get(step, {}).items())
        caption = [
            f"The same simulated table is used for every sampler. ``{step}({arguments})`` turns its",
            f"{class_counts(before)} rows into {class_counts(after)} rows.",
            NOTES.get(step, ""),
            "A larger mark stands for several equal rows." if after.is_duplicated().any() else "",
        ]
        image = self.image(f"Scatter plots of two classes, before and after {step}.")
        return [*self.parse_text_to_nodes(" ".join(caption)), image]


def sample(step: str) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The table before and after the step, with numeric predictors."""
    data = ti.simulate_imbalanced(400, prevalence=0.1, boundary="moons", noise=0.25, seed=1)
    nominal = NOMINAL_COLUMNS.get(step, [])
    data = data.with_columns(((pl.col(name) * 3).round() / 3 + 0).cast(pl.String) for name in nominal)
    recipe = getattr(ti.recipe("class ~ ."), step)(**ARGUMENTS.get(step, {}), seed=1)

    def as_points(rows: pl.DataFrame) -> pl.DataFrame:
        rows = rows.select(COLUMNS).with_columns(
            pl.col(name).cast(pl.String).cast(pl.Float64) for name in nominal
        )
        size = pl.when(pl.col("class") == "event").then(pl.lit("rare")).otherwise(pl.lit("common"))
        shift = (
            0.12 * (pl.col("class") == "event") if "x1" in nominal else 0
        )  # or one class would hide the other
        return rows.with_columns(pl.col("x1") + shift, size.alias("class"))

    return as_points(data), as_points(recipe.prep(data).juice())


def class_counts(rows: pl.DataFrame) -> str:
    rare = (rows["class"] == "rare").sum()
    return f"{rare} rare and {rows.height - rare} common"


def draw(before: pl.DataFrame, after: pl.DataFrame) -> Figure:
    changes = pl.concat(
        [
            before.join(after, on=COLUMNS, how="anti").with_columns(kind=pl.lit("removed")),
            after.join(before, on=COLUMNS, how="anti").with_columns(kind="new " + pl.col("class")),
            after.join(before, on=COLUMNS, how="semi").with_columns(kind="class"),
        ]
    )
    figure = Figure(figsize=(7, 3.6), layout="constrained")
    left, right = figure.subplots(1, 2, sharex=True, sharey=True)
    scatter(left, before.with_columns(kind="class"), "Before")
    scatter(right, changes, "After")
    legend = figure.legend(
        *right.get_legend_handles_labels(), loc="outside lower center", ncols=5, frameon=False
    )
    for handle in legend.legend_handles:
        handle.set_sizes([40])
    return figure


def scatter(axes: Axes, rows: pl.DataFrame, title: str) -> None:
    for kind, style in STYLES.items():
        points = rows.filter(kind=kind).group_by("x1", "x2", maintain_order=True).len()
        if points.height:
            axes.scatter(points["x1"], points["x2"], s=14 * points["len"] ** 0.7, label=kind, **style)
    axes.set(title=title, xticks=[], yticks=[])
