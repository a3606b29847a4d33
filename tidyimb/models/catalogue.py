"""Which engines each model has."""

import pkgutil
from importlib import import_module

import polars as pl

from tidyimb import models
from tidyimb.core.checks import OneOf, check_type, public
from tidyimb.models.spec import ModelSpec


@public
def show_engines(x: str) -> pl.DataFrame:
    """Each `engine` of the model with this name, in each `mode` that it has.

    >>> ti.show_engines("logistic_reg").rows()
    [('glm', 'classification'), ('glmnet', 'classification')]
    """
    check_type("x", x, str, 'the name of a model, such as "logistic_reg"')
    members = (
        member
        for module in pkgutil.walk_packages(models.__path__, f"{models.__name__}.")
        for member in vars(import_module(module.name)).values()
    )
    specs = {
        member.name: member
        for member in members
        if isinstance(member, type) and issubclass(member, ModelSpec) and hasattr(member, "name")
    }
    OneOf(*specs).check("x", x)
    rows = [
        (name, mode)
        for name, engine in specs[x].engines.items()
        for mode in specs[x].modes
        if mode in engine.modes
    ]
    return pl.DataFrame(rows, {"engine": pl.String, "mode": pl.String}, orient="row")
