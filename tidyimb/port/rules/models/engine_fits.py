"""tidy(), vi() and vip() of an engine's fit, which tidyimb calls on the parsnip fit around it."""

import attrs

import tidyimb as ti
from tidyimb.port.arguments import CONDITIONAL_RULES
from tidyimb.port.fitting import Origins
from tidyimb.port.r.tree import Argument, RCall, make_call, operands
from tidyimb.port.rehearsal import spec_of
from tidyimb.port.rules.vectors.named import first_is
from tidyimb.port.scope import Scope
from tidyimb.port.tidymodels import translate_call
from tidyimb.port.values import Untranslatable, Value

EXTRACT_ENGINE = ".extract_fit_engine()"


def _on_whole_fit(call: RCall, scope: Scope) -> Value:
    node = scope.state(Origins).engine_of(call.operands[0], scope) or call.operands[0]
    if (inner := operands(node, "extract_fit_engine")) and scope.value(inner[0]).detail is ti.LastFit:
        node = make_call("extract_fit_engine", make_call("extract_workflow", inner[0]))
    engine = scope.value(node)
    if call.name == "tidy" and (spec := spec_of(engine)) and spec.engine == "glmnet":
        raise Untranslatable(
            "R gives glmnet's whole path, and tidyimb keeps one penalty. Use tidy() on the fit"
        )
    if not engine.code.endswith(EXTRACT_ENGINE):
        if call.name == "tidy":
            return translate_call(call, scope)
        raise Untranslatable(f"{call.name}() needs the fit from which the engine's was taken")
    whole = attrs.evolve(engine, code=engine.code.removesuffix(EXTRACT_ENGINE), detail=ti.ModelFit)
    with scope.standing_in(whole) as fit:
        return scope.value(attrs.evolve(call, arguments=(Argument(fit), *call.arguments[1:])))


IS_ENGINE_FIT = first_is(lambda value: value.detail is ti.EngineFit)
for _verb in ("tidy", "vi", "vip"):
    CONDITIONAL_RULES.setdefault(_verb, []).append((IS_ENGINE_FIT, _on_whole_fit))
