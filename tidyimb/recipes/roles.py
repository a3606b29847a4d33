"""The roles that a recipe gives the columns of a frame, and how they are summarised."""

from collections import Counter
from collections.abc import Collection

import attrs
import polars as pl

from tidyimb.core.errors import ArgumentError
from tidyimb.core.saved import saved_as
from tidyimb.core.text import format_list, pluralize
from tidyimb.data.durations import predictor_kind
from tidyimb.data.row_names import is_row_names
from tidyimb.data.schema import Schema
from tidyimb.data.training import OUTCOME, PREDICTOR, Roles
from tidyimb.formula import Formula
from tidyimb.selectors import Selector, named_columns


@saved_as("recipe.role_update")
@attrs.frozen
class RoleUpdate:
    columns: Selector
    new_role: str
    old_role: str | None

    def apply(self, schema: Schema, roles: Roles) -> Roles:
        named = named_columns(self.columns)  # `.` leaves row names out, but naming them brings them back
        roles = {**{name: None for name in schema if name in named and is_row_names(name)}, **roles}
        names = self.columns.resolve({name: schema[name] for name in roles}, roles)
        return {**roles, **{name: self.new_role for name in names if self.old_role in (None, roles[name])}}


def roles_from_formula(formula: Formula | None, columns: tuple[str, ...]) -> Roles:
    """Predictors first and then outcomes, as R orders them. Without a formula, no column has a role yet."""
    if formula is None:
        return dict.fromkeys(columns)
    roles = dict.fromkeys(formula.terms(columns).columns, PREDICTOR) | dict.fromkeys(
        formula.outcome_columns, OUTCOME
    )
    if set(roles) <= set(formula.columns):  # it has no `.`
        return roles
    # `.` does not make row names a predictor, but steps may still name them.
    return roles | {name: "id" for name in columns if is_row_names(name) and name not in formula.columns}


def plain_formula(text: str) -> Formula:
    """A recipe's formula only assigns roles; steps do the computing."""
    formula = Formula.parse(text)
    if computed := formula.computed:
        raise ArgumentError(
            f"A recipe's formula takes plain column names, unlike {format_list(computed)}. "
            "Use a step, or give the formula to the model with add_model(spec, formula=)."
        )
    return formula


def summarise(schema: Schema, roles: Roles, original: Collection[str]) -> pl.DataFrame:
    rows = [
        (name, predictor_kind(schema[name]), role, "original" if name in original else "derived")
        for name, role in roles.items()
    ]
    return pl.DataFrame(rows, dict.fromkeys(["variable", "type", "role", "source"], pl.String), orient="row")


def describe_roles(roles: Roles) -> str:
    """Write "3 predictors, 1 outcome". A user's own role may be no noun, so it stays as it is."""
    return ", ".join(
        pluralize(count, role) if role in (PREDICTOR, OUTCOME) else f"{count:,} {role or 'without a role'}"
        for role, count in Counter(roles.values()).items()
    )
