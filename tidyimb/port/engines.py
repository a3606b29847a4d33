"""Engines that tidyimb lacks. Where its own fits the same kind of model, that one serves, with a flag."""

import attrs

from tidyimb.port.r.tree import RCall, RConstant
from tidyimb.port.scope import Scope

_REPLACED = {
    "decision_tree": ("C5.0", "partykit"),
    "bag_tree": ("C5.0",),
    "boost_tree": ("C5.0", "catboost"),
    "rand_forest": ("partykit", "aorsf"),
    "mlp": ("keras",),
}


def is_replaced(model: str, call: RCall, scope: Scope) -> bool:
    """Whether the call names such an engine for the model. If so, the summary says it."""
    for engine in _REPLACED.get(model, ()):
        if RConstant(engine) in call.operands:
            scope.differs(
                f"{model}() has its default engine in place of {engine!r} and its options, so all its numbers differ."
            )
            return True
    return False


def with_known_engine(call: RCall, scope: Scope) -> RCall:
    """For a model's own `engine` argument."""
    named = attrs.evolve(call, arguments=tuple(each for each in call.arguments if each.name == "engine"))
    return call.without("engine") if is_replaced(call.name, named, scope) else call
