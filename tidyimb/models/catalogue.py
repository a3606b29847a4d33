"""Which engines each model has."""

import pkgutil
from collections.abc import Callable
from importlib import import_module
from typing import TypeVar

import polars as pl

from tidyimb import models
from tidyimb.core.checks import OneOf, check_type, public
from tidyimb.core.errors import ArgumentError, warn
from tidyimb.models.engine import Engine
from tidyimb.models.spec import REGISTERED_ENGINES, ModelSpec

EngineClass = TypeVar("EngineClass", bound=type[Engine])

_AUTO_ML = "tidyimb.automl.spec"  # the one model that is built on higher layers


@public
def show_engines(x: str) -> pl.DataFrame:
    """List the engines of a model, including any that you have registered.

    Args:
        x: The model's name, such as "rand_forest".

    Returns:
        A row for each `engine` in each `mode` that it has.

    >>> ti.show_engines("logistic_reg").rows()
    [('glm', 'classification'), ('glmnet', 'classification')]
    """
    spec = _model_class("x", x)
    engines = {**spec.engines, **REGISTERED_ENGINES.get(x, {})}
    rows = [(name, mode) for name, engine in engines.items() for mode in spec.modes if mode in engine.modes]
    return pl.DataFrame(rows, {"engine": pl.String, "mode": pl.String}, orient="row")


@public
def register_engine(model: str) -> Callable[[EngineClass], EngineClass]:
    """Let a model choose an engine of your own by its `name`, and list it in :func:`show_engines`.

    The engine replaces any that was registered for this model under the same name, but never a built-in one:
    that gives a warning, and leaves your engine to `set_engine(YourEngine())`. To save fits, also use
    :func:`saved_as`. See :doc:`/own-engines`.

    Args:
        model: The name of the model whose arguments the engine takes, such as "logistic_reg".

    Returns:
        A decorator for a subclass of :class:`Engine` whose constructor needs no arguments. Repeat it for an
        engine that serves several models.

    >>> @ti.register_engine("linear_reg")
    ... class Huber(ti.Engine):
    ...     name = "huber"
    >>> ti.linear_reg(engine="huber")
    linear_reg().set_engine(Huber())  # regression, by Python
    """
    spec = _model_class("model", model)
    if not spec.engines:
        raise ArgumentError(f"{model}() wraps another model, and has no engine of its own.")

    def register(cls: EngineClass) -> EngineClass:
        if not (isinstance(cls, type) and issubclass(cls, Engine) and hasattr(engine := cls(), "name")):
            raise ArgumentError(
                f"register_engine() needs a subclass of Engine that has a `name`, not {cls!r}."
            )
        if not set(engine.modes) & set(spec.modes):
            raise ArgumentError(
                f"{model}() has the modes {spec.modes}, but {cls.__name__} has {engine.modes}."
            )
        if engine.name in spec.engines:
            warn(
                f"The engine {engine.name!r} is built in, and stays so. Rename yours, or use set_engine({engine!r})."
            )
        else:
            REGISTERED_ENGINES.setdefault(model, {})[engine.name] = engine
        return cls

    return register


def _model_class(argument: str, name: str) -> type[ModelSpec]:
    check_type(argument, name, str, 'the name of a model, such as "logistic_reg"')
    modules = (each.name for each in pkgutil.walk_packages(models.__path__, f"{models.__name__}."))
    members = (member for module in [*modules, _AUTO_ML] for member in vars(import_module(module)).values())
    specs = {
        member.name: member
        for member in members
        if isinstance(member, type) and issubclass(member, ModelSpec) and hasattr(member, "name")
    }
    OneOf(*specs).check(argument, name)
    return specs[name]
