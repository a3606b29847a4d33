"""lm() and glm(), and R's functions for their fits, which also serve the fit inside parsnip's."""

import attrs

import tidyimb as ti
from tidyimb.formula import Formula
from tidyimb.port.arguments import CONDITIONAL_RULES, Arguments, match, rule
from tidyimb.port.fitting import Origins
from tidyimb.port.passed_code import check_repeatable
from tidyimb.port.plain_vectors import named_vector
from tidyimb.port.r.tree import (
    Argument,
    Node,
    RCall,
    RConstant,
    RName,
    all_names,
    call_name,
    deparse,
    make_call,
    name_of,
    operands,
    walk,
)
from tidyimb.port.rehearsal import spec_of
from tidyimb.port.rules.language.indexing import PARTS
from tidyimb.port.rules.models.engine_fits import EXTRACT_ENGINE, IS_ENGINE_FIT
from tidyimb.port.rules.vectors.named import container, first_is, matrix
from tidyimb.port.runtime.models.linear_models import LinearFit
from tidyimb.port.runtime.models.model_summaries import ModelSummary
from tidyimb.port.scope import DataMask, Scope
from tidyimb.port.tidymodels import translate_call
from tidyimb.port.values import Kind, Untranslatable, Value, commas, frame, keywords, mapping
from tidyimb.port.vectors import as_count, as_scalar, series_code

_LINKS = {"gaussian": "identity", "binomial": "logit", "poisson": "log"}
_LINEAR_SPECS = {"linear_reg", "logistic_reg", "poisson_reg"}
_DEGREE = "degree = 25"  # stands for a variable while a formula is checked
_RESPONSE = "type='response'"
_STATISTICS = "AIC BIC logLik deviance nobs sigma df.residual"
_VECTORS = {
    "fitted": "fitted",
    "fitted.values": "fitted",
    "hatvalues": "hatvalues",
    "rstandard": "rstandard",
    "cooks.distance": "cooks_distance",
}

_IS_FIT = first_is(lambda value: value.detail is LinearFit)
_IS_SUMMARY = first_is(lambda value: value.detail is ModelSummary)
_IS_PARSNIP_ENGINE = first_is(lambda value: value.model in _LINEAR_SPECS and value.detail is ti.EngineFit)


@attrs.define
class _LatestFit:
    data: str = ""  # the variable that parsnip's latest fit() was given


def _note_data(call: RCall, scope: Scope) -> bool:
    """A condition that only watches, and leaves the call to the other rules."""
    scope.state(_LatestFit).data = _data_name(call) or scope.state(_LatestFit).data
    return False


def _data_name(fit: RCall | None) -> str:
    named = [each.value for each in fit.arguments if each.name == "data"] if fit else []
    data = next(iter(named or (fit.operands[1:][-1:] if fit else [])), None)
    return data.name if isinstance(data, RName) else ""


def _has_rows(call: RCall, scope: Scope) -> bool:
    return _IS_FIT(call, scope) or (bool(scope.state(_LatestFit).data) and _IS_PARSNIP_ENGINE(call, scope))


def _with_rows(node: Node, scope: Scope) -> str:
    """Code for a fit that has its training rows. R's parsnip keeps them, and tidyimb does not."""
    if (fit := container(node, scope)).detail is LinearFit:
        return fit.code
    if isinstance(node, RName) and (origin := scope.state(Origins).engine_of(node, scope)):
        node, fit = origin, scope.value(origin)
    is_other_engine = (spec := spec_of(fit)) is not None and spec.engine not in ("lm", "glm")
    if is_other_engine or fit.model not in _LINEAR_SPECS or not fit.code.endswith(EXTRACT_ENGINE):
        raise Untranslatable("this needs a fit by lm() or glm()")
    while inner := operands(node, "$", "pluck", "extract_fit_engine", "extract_fit_parsnip"):
        node = inner[0]
    if scope.value(node).detail is ti.LastFit:
        raise Untranslatable("a last fit keeps no training rows. Fit the workflow to them")
    data = _data_name(scope.state(Origins).of(node, scope)) or scope.state(_LatestFit).data
    scope.differs(
        f"a fit keeps no rows, so they are taken from `{data}`. The script stops if they are others."
    )
    whole = fit.code.removesuffix(EXTRACT_ENGINE).removesuffix(".extract_fit_parsnip()")
    return f"refitted({whole}, {scope.data(RName(data)).code})"


def _is_linear(call: RCall, scope: Scope) -> bool:
    return _IS_FIT(call, scope) or (bool(_LINEAR_SPECS & scope.mentioned) and IS_ENGINE_FIT(call, scope))


def _with_standard_errors(node: Node, scope: Scope) -> Value:
    """A fit that has one estimate and one standard error for each term."""
    if (spec := spec_of(fit := container(node, scope))) and spec.engine not in ("lm", "glm"):
        raise Untranslatable(
            f'this is translated for the engines "lm" and "glm". Use tidy() for {spec.engine!r}'
        )
    return fit


def _number(code: str) -> Value:
    return Value(code, Kind.SCALAR, "number", never_na=True)


def _numbers(code: str) -> Value:
    return Value(code, Kind.SERIES, "number")


CONDITIONAL_RULES.setdefault("fit", []).insert(0, (_note_data, translate_call))
for _owner in (LinearFit, ti.EngineFit):
    PARTS.update({(_owner, name): named_vector("coef_of({})") for name in ("coefficients", "coef")})
    for _name in ("aic", "deviance", "null.deviance", "df.residual", "df.null"):
        PARTS[_owner, _name] = _number(f"{{}}.glance()[{_name.replace('aic', 'AIC')!r}].item()")
PARTS.update({(LinearFit, name): _numbers("{}.fitted()") for name in ("fitted.values", "fitted")})
PARTS.update({(LinearFit, name): _numbers("{}.residuals('working')") for name in ("residuals", "resid")})
PARTS[LinearFit, "linear.predictors"] = _numbers("{}.predict()")
PARTS.update({(ModelSummary, name): matrix("{}.coefficients") for name in ("coefficients", "coef")})
for _name in ("r.squared", "adj.r.squared", "sigma", "aic", "deviance", "null.deviance"):
    PARTS[ModelSummary, _name] = _number(f"{{}}.statistics[{_name.replace('aic', 'AIC')!r}]")
for _short, _name in {"r.sq": "r.squared", "adj.r.sq": "adj.r.squared"}.items():
    PARTS[ModelSummary, _short] = PARTS[ModelSummary, _name]


@rule("lm", "formula data subset weights")
@rule("glm", "formula family data weights subset")
def _fit(args: Arguments, scope: Scope) -> Value:
    with scope.masked(None):
        formula = _formula(args["formula"], scope)
        if "weights" in args and "data" in args:
            check_repeatable(args["data"])
        data = scope.data(_rows(args, scope)).code if "data" in args else _variables(args, scope)
    options = {"family": repr(_family(args["family"], scope))} if "family" in args else {}
    if options.get("family") == "'binomial'":
        _check_binary(args, scope)
    if "weights" in args:
        with scope.masked(mask := DataMask()):
            weights = scope.value(args["weights"])
        if "subset" in args or mask.uses_frame or mask.uses_names:
            raise Untranslatable(
                "these weights have no translation. Make them a column, and filter the rows first"
            )
        options["weights"] = (
            f"{data}.select({weights.code}).to_series()" if weights.kind is Kind.COLUMN else weights.code
        )
    return Value(
        f"{args.function}({commas([formula, data], keywords(options))})", Kind.OBJECT, detail=LinearFit
    )


def _check_binary(args: Arguments, scope: Scope) -> None:
    outcome = operands(args["formula"], "~")[:1]
    if any(call_name(node) == "/" for side in outcome for node in walk(side)):
        raise Untranslatable("a binomial outcome is translated as two classes, and not as proportions")
    if "weights" in args and not any(name_of(side) in scope.factors for side in outcome):
        scope.differs("glm() stops at a binomial outcome that holds proportions.")


def _formula(node: Node, scope: Scope) -> str:
    """A loop over the degree of a polynomial puts its variable into the text."""
    degrees = {
        each.operands[1]
        for each in walk(node)
        if isinstance(each, RCall) and each.name == "poly" and each.operands[1:]
    }
    variables = [each for each in degrees if isinstance(each, RName) and each.name in scope.variables]
    if call_name(node) != "~" or len(variables) != 1:
        if (value := scope.value(node)).kind is not Kind.FORMULA and value.element != "text":
            raise Untranslatable(f"{value.kind.value} is used as a formula")
        return value.code
    text = scope.code(_with_degree(node, variables[0]))
    return f"{text}.replace({_DEGREE!r}, str({as_count(scope.value(variables[0]))}))"


def _with_degree(node: Node, variable: Node) -> Node:
    if not isinstance(node, RCall):
        return node
    arguments = [
        attrs.evolve(each, value=each.value and _with_degree(each.value, variable)) for each in node.arguments
    ]
    if node.name == "poly" and node.operands[1:2] == [variable]:
        arguments[1] = Argument(RConstant(25), "degree")
    return attrs.evolve(node, arguments=tuple(arguments))


def _rows(args: Arguments, scope: Scope) -> Node:
    if (subset := args.get("subset")) is None:
        return args["data"]
    if all_names(args["formula"]) & {"poly", "scale", "ns", "bs"}:
        scope.differs(
            "poly(), scale() and splines learn from the subset alone, which changes coefficients but not predictions."
        )
    if all_names(subset) - {"(", "-", "!", ":", "c"} <= set(scope.variables) - scope.columns:
        return RCall(RName("["), (Argument(args["data"]), Argument(subset), Argument(None)))
    return make_call("filter", args["data"], subset)


def _variables(args: Arguments, scope: Scope) -> str:
    """Without `data`, the formula's names are the script's vectors."""
    if call_name(args["formula"]) != "~" or "subset" in args:
        raise Untranslatable(f"{args.function}() lacks `data`")
    names = dict.fromkeys(Formula.parse(deparse(args["formula"])).columns)
    return f"pl.DataFrame({mapping({name: series_code(scope.value(RName(name)), scope) for name in names})})"


def _family(node: Node, scope: Scope) -> str:
    name, link = name_of(node) or call_name(node), [name_of(each) for each in operands(node, *_LINKS)]
    if name not in _LINKS or name in scope.variables or link not in ([], [_LINKS[name]]):
        raise Untranslatable(
            "glm() is translated for gaussian, binomial and poisson, each with its usual link"
        )
    return name


def _options(args: Arguments, scope: Scope, *names: str) -> list[str]:
    return keywords({name.replace(".", "_"): scope.code(args[name]) for name in names if name in args})


def _choice(node: Node | None, choices: tuple[str, ...], scope: Scope) -> str:
    """R takes the start of a choice's name, and by default the first."""
    given = scope.literal(node, choices[0])
    if len(found := [each for each in choices if each.startswith(str(given))]) != 1:
        raise Untranslatable(f"{given!r} has no translation here")
    return found[0]


@rule("summary", "object", when=_is_linear)
def _summary(args: Arguments, scope: Scope) -> Value:
    if (fit := container(args["object"], scope)).detail is LinearFit:
        return Value(f"{fit.code}.summary()", Kind.OBJECT, detail=ModelSummary)
    scope.shows_less("summary() of an engine's fit has no residuals, and a table only for lm and glm.")
    return Value(f"model_summary({fit.code})", Kind.OBJECT, detail=ModelSummary)


@rule("coef coefficients", "object", when=_is_linear)
def _coefficients(args: Arguments, scope: Scope) -> Value:
    return named_vector(f"coef_of({_with_standard_errors(args['object'], scope).code})")


@rule("coef coefficients", "object", when=_IS_SUMMARY)
def _coefficient_table(args: Arguments, scope: Scope) -> Value:
    return matrix(f"{container(args['object'], scope).code}.coefficients")


@rule("confint", "object parm level", when=_is_linear)
def _limits(args: Arguments, scope: Scope) -> Value:
    fit = _with_standard_errors(args["object"], scope)
    if fit.detail is ti.EngineFit:  # only the whole fit has the rows to profile
        if not fit.code.endswith(EXTRACT_ENGINE):
            raise Untranslatable("confint() needs the parsnip fit. Write confint(extract_fit_engine(fit))")
        fit = fit.with_code(fit.code.removesuffix(EXTRACT_ENGINE))
    rows = f".at({scope.code(args['parm'])})" if "parm" in args else ""
    return matrix(f"coefficient_limits({commas([fit.code], _options(args, scope, 'level'))}){rows}")


@rule(_STATISTICS, "object", when=_is_linear)
def _statistic(args: Arguments, scope: Scope) -> Value:
    return _number(f"{_with_standard_errors(args['object'], scope).code}.glance()[{args.function!r}].item()")


@rule(" ".join(_VECTORS), "object", when=_has_rows)
def _row_statistic(args: Arguments, scope: Scope) -> Value:
    return _numbers(f"{_with_rows(args['object'], scope)}.{_VECTORS[args.function]}()")


@rule("residuals resid", "object type", when=_has_rows)
def _residuals(args: Arguments, scope: Scope) -> Value:
    choices = ("deviance", "pearson", "working", "response")
    type = repr(_choice(args["type"], choices, scope)) if "type" in args else ""
    return _numbers(f"{_with_rows(args['object'], scope)}.residuals({type})")


@rule("vcov", "object", when=_has_rows)
def _covariances(args: Arguments, scope: Scope) -> Value:
    return matrix(f"{_with_rows(args['object'], scope)}.vcov()")


@rule("predict predict.lm predict.glm", "object newdata ... type interval level", when=_has_rows)
def _predict(args: Arguments, scope: Scope) -> Value:
    if {name for name, _ in args.items} - {"data", "new_data"}:
        raise Untranslatable(
            "predict() of lm() or glm() is translated with `newdata`, `type`, `interval` and `level`"
        )
    if args.dots:
        scope.differs("predict() ignores `data` and `new_data`, as it does in R. The argument is `newdata`.")
    fit, rows = (
        _with_rows(args["object"], scope),
        _new_rows(args["newdata"], scope) if "newdata" in args else "None",
    )
    if (interval := _choice(args.get("interval"), ("none", "confidence", "prediction"), scope)) != "none":
        return matrix(
            f"{fit}.predict_interval({commas([rows, repr(interval)], _options(args, scope, 'level'))})"
        )
    is_response = _choice(args.get("type"), ("link", "response"), scope) == "response"
    return _numbers(f"{fit}.predict({commas([rows] * ('newdata' in args), [_RESPONSE] * is_response)})")


def _new_rows(node: Node, scope: Scope) -> str:
    if call_name(node) != "list":
        return scope.data(node).code
    return f"pl.DataFrame({scope.code(node)})"


@rule("tidy", "x conf.int conf.level exponentiate", when=_IS_FIT)
@rule("glance", "x", when=_IS_FIT)
@rule("augment", "x data newdata type.predict", when=_has_rows)
def _broom(args: Arguments, scope: Scope) -> Value:
    options = _options(args, scope, *(name for name in args.named if name != "x"))
    return frame(f"{_with_rows(args['x'], scope)}.{args.function}({commas(options)})")


@rule("anova", "... test", when=_has_rows)
def _anova(args: Arguments, scope: Scope) -> Value:
    fits = commas(_with_rows(node, scope) for node in args.unnamed)
    if "test" in args:
        test = _choice(args["test"], ("F", "Chisq", "LRT"), scope)
        return matrix(f"anova({fits}, test={'F' if test == 'F' else 'Chisq'!r})")
    return matrix(f"anova({fits})")


@rule("tidy", "x", when=lambda call, scope: call_name(next(iter(call.operands), None)) == "anova")
def _tidy_anova(args: Arguments, scope: Scope) -> Value:
    return frame(f"tidy_{scope.code(args['x'])}")


@rule("as.formula", "object")
def _as_formula(args: Arguments, scope: Scope) -> Value:
    """tidyimb's formulas are text already."""
    if (value := scope.value(args["object"])).kind is not Kind.FORMULA and value.element != "text":
        raise Untranslatable(f"{value.kind.value} is used as a formula")
    scope.differs(
        "a formula made from text is checked only when it is used, and cannot read the script's variables."
    )
    return Value(as_scalar(value), Kind.FORMULA)


@rule("reformulate", "termlabels response")
def _reformulate(args: Arguments, scope: Scope) -> Value:
    terms = RCall(RName("paste"), (Argument(args["termlabels"]), Argument(RConstant(" + "), "collapse")))
    return scope.value(make_call("as.formula", make_call("paste", args["response"], RConstant("~"), terms)))


@rule("step stepAIC", "object scope ... direction trace k", when=_has_rows)
def _stepwise(args: Arguments, scope: Scope) -> Value:
    if args.unnamed:
        raise Untranslatable(f"{args.function}() is translated only with its options named")
    choices = ("both", "backward", "forward") if "scope" in args or "direction" in args else ("backward",)
    options = {"direction": repr(_choice(args.get("direction"), choices, scope))}
    if limits := args.get("scope"):
        given = (
            limits.arguments
            if isinstance(limits, RCall) and limits.name == "list"
            else [Argument(limits, "upper")]
        )
        if not all(each.name for each in given):
            raise Untranslatable("`scope` needs the names `lower` and `upper`")
        options |= {
            name: _limit(node, scope)
            for name, node in match("scope", given, ["lower", "upper"]).named.items()
        }
    if scope.literal(args.get("trace"), True):
        scope.shows_less(f"{args.function}() does not print its steps.")
    codes = commas([_with_rows(args["object"], scope)], keywords(options), _options(args, scope, "k"))
    return Value(f"step_aic({codes})", Kind.OBJECT, detail=LinearFit)


def _limit(node: Node, scope: Scope) -> str:
    """A fit or a formula."""
    value = scope.value((operands(node, "formula") or [node])[0])
    if value.detail is not LinearFit and (value.kind is not Kind.FORMULA or "." in all_names(node)):
        raise Untranslatable("`scope` is translated for a fit, or a formula without a dot")
    return value.code


@rule("repair_call", "x data")
def _repaired(args: Arguments, scope: Scope) -> Value:
    """R needs it before step(), which here takes the rows from this `data`."""
    if isinstance(data := args["data"], RName):
        scope.state(_LatestFit).data = data.name
    return scope.value(args["x"])
