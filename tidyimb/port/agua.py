"""agua's `auto_ml()` runs H2O, and tidyimb's has a portfolio of its own."""

import attrs

from tidyimb.port.r.tree import Argument, RCall, RConstant, RName
from tidyimb.port.values import Untranslatable

_H2O = RConstant("h2o")
_ARGUMENTS = {"max_runtime_secs": "time_limit", "seed": "seed"}
_NO_EFFECT = ("verbosity", "save_data", "keep_cross_validation_predictions", "max_models")


def without_h2o(call: RCall, arguments: tuple[Argument, ...]) -> RCall:
    """A call to `auto_ml`, or a method of its result with these `arguments`, in tidyimb's terms."""
    if _H2O not in call.operands:
        return call
    kept = []
    for each in arguments:
        if call.name == "set_engine" and each.name not in (None, "engine", *_ARGUMENTS, *_NO_EFFECT):
            raise Untranslatable(f"auto_ml() does not run H2O, and has no counterpart for `{each.name}`")
        if each.value != _H2O and each.name not in _NO_EFFECT:
            kept.append(attrs.evolve(each, name=_ARGUMENTS.get(each.name or "", each.name)))
    # For H2O, a limit of 0 is none.
    kept = [each for each in kept if each != Argument(RConstant(0), "time_limit")]
    name = "set_args" if call.name == "set_engine" else call.name
    return attrs.evolve(call, function=RName(name), arguments=tuple(kept))
