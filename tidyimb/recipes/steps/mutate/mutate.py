"""Columns computed by users' expressions."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import attrs
import polars as pl

from tidyimb.core.errors import ArgumentError, error_context
from tidyimb.core.saved import saved_as
from tidyimb.core.text import call_text, format_list
from tidyimb.data.frames import with_columns
from tidyimb.data.training import CASE_WEIGHTS, PREDICTOR, TrainingData
from tidyimb.recipes.sql.expression import BoundExpression, Expression
from tidyimb.recipes.step import FittedStep, Step

if TYPE_CHECKING:
    from tidyimb.recipes.recipe import Recipe


def step_mutate(
    self: "Recipe",
    /,
    *aliased: pl.Expr,
    role: str = PREDICTOR,
    skip: bool = False,
    id: str | None = None,
    **named: pl.Expr | str | float,
) -> "Recipe":
    """Add or replace columns, each computed by a Polars expression or by SQL text.

    An expression sees the results of those before it. New columns get `role`, and replaced ones keep theirs. NaN
    becomes null. To apply one function to many columns, use :meth:`step_mutate_at`.

    SQL text is one expression in Polars' dialect. It cannot hold a query, or read a file. :func:`save` takes SQL,
    and Polars expressions of the usual functions: see :doc:`/saving`.

    An expression that looks across rows, such as `x - x.mean()`, `rank` or `shift`, is refused: a row's prediction
    would depend on the other rows that it arrives with.

    Args:
        aliased: Expressions that are named by their `alias`, which is the way to make a column called `role`,
            `skip` or `id`. They are computed first.
        role: The role of the new columns.
        skip: Apply the step to the training rows only.
        id: A name for the step.
        named: Each column as `name=value`, where the value is an expression, SQL text or a number.

    Returns:
        The recipe with the step added. Once trained, its `tidy` table has the names in `terms` and the expressions
        in `value`.

    >>> rec = ti.recipe("Survival ~ .").step_mutate(rate=pl.col("AxNodes") / pl.col("Age"), high="rate > 0.05")
    >>> rec.prep(ti.datasets.haberman()).juice("rate", "high").row(1)
    (0.1, True)
    """
    if any(isinstance(option, pl.Expr) for option in (role, skip, id)):
        raise ArgumentError('`role`, `skip` and `id` are options. For such a column, pass expr.alias("id").')
    inputs = [*((_name_of(expr), expr) for expr in aliased), *named.items()]
    expressions = tuple((name, Expression.of(value)) for name, value in inputs)
    return self.add_step(Mutate(columns=(), inputs=expressions, role=role, skip=skip, id=id))


@saved_as("step.mutate")
@attrs.frozen(kw_only=True)
class Mutate(Step):
    inputs: tuple[tuple[str, Expression], ...]

    def select(self, data: TrainingData) -> list[str]:
        return list(dict.fromkeys(name for name, _ in self.inputs))

    def train(self, data: TrainingData, columns: list[str]) -> tuple[FittedStep, TrainingData]:
        frame, bound = data.frame, []
        for name, expression in self.inputs:
            its_bound = expression.bind(frame)
            if weights := [w for w in data.having(CASE_WEIGHTS) if w == name or w in its_bound.sources]:
                raise ArgumentError(f"{format_list(weights)} holds case weights, which steps leave alone.")
            if not expression.is_rowwise(its_bound.sources):
                raise ArgumentError(
                    f"{name}={expression} looks across rows, so a prediction would depend on the other rows "
                    "in its batch. Use a step that learns from the training rows, such as step_normalize() "
                    "or step_impute_mean(), or compute the column before the recipe. Parsing dates needs "
                    "a format."
                )
            frame = with_columns(frame, [its_bound.evaluate(frame).alias(name)])
            bound.append((name, its_bound))
        return FittedMutate(bound), data.with_frame(frame, self.role).forget_levels(columns)

    def describe(self) -> str:
        return call_text(self.title, **dict(self.inputs))

    def tidy(self) -> pl.DataFrame:
        rows = [(name, expression.text) for name, expression in self.inputs]
        return pl.DataFrame(rows, {"terms": pl.String, "value": pl.String}, orient="row")


@saved_as("fitted.mutate")
@attrs.frozen
class FittedMutate(FittedStep):
    inputs: list[tuple[str, BoundExpression]]

    def bake(self, frame: pl.DataFrame) -> pl.DataFrame:
        with error_context("step_mutate()"):
            for name, bound in self.inputs:
                frame = with_columns(frame, [bound.evaluate(frame).alias(name)])
        return frame

    def lineage(self) -> Mapping[str, list[str]]:
        inputs_of: dict[str, list[str]] = {}
        for name, bound in self.inputs:
            traced = (column for source in bound.sources for column in inputs_of.get(source, [source]))
            inputs_of[name] = list(dict.fromkeys(traced))
        return inputs_of

    def tidy(self) -> dict[str, Any]:
        return {
            "terms": [name for name, _ in self.inputs],
            "value": [bound.expression.text for _, bound in self.inputs],
        }


def _name_of(expr: object) -> str:
    name = expr.meta.output_name(raise_if_undetermined=False) if isinstance(expr, pl.Expr) else None
    if name is None:
        raise ArgumentError(f'{expr} needs a name, as in step_mutate(old="age > 65").')
    return name
