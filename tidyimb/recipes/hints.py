"""What to call on a recipe in place of a name that is misspelt, or that comes from another library."""

from collections.abc import Iterable
from difflib import get_close_matches

_PREFIXES = ("step_", "check_")

# Each call, and other names for it: without "step_" or underscores, in lower case.
_STEPS = {
    "step_dummy(one_hot=True)": "onehot onehotencode onehotencoder",
    "step_dummy()": "dummies getdummies",
    "step_integer()": "labelencode labelencoder ordinalencode ordinalencoder",
    "step_lencode_glm() or step_lencode_mixed()": "targetencode targetencoder meanencode lencodebayes",
    "step_normalize()": "standardize standardise standardscale standardscaler zscore",
    "step_range()": "minmax minmaxscale minmaxscaler",
    "step_YeoJohnson() or step_BoxCox()": "powertransform powertransformer",
    "step_log(offset=1)": "log1p",
    "step_poly()": "polynomial polynomialfeatures",
    "step_ns() or step_bs()": "spline splines splinetransformer",
    "step_bs()": "splineb",
    "step_discretize() or step_cut()": "bin bins kbinsdiscretizer",
    "step_impute_median() or step_impute_mode()": "impute fillna fillnull simpleimputer",
    "step_impute_mean()": "meanimpute",
    "step_impute_median()": "medianimpute",
    "step_impute_mode()": "modeimpute",
    "step_impute_knn()": "knnimpute knnimputer",
    "step_impute_bag()": "bagimpute",
    "step_naomit()": "dropna dropnulls",
    "step_rm()": "drop remove",
    "step_zv() or step_nzv()": "variancethreshold",
    "step_predictor_best()": "selectkbest selectpercentile",
    "step_upsample() or step_smote()": "oversample randomoversampler",
    "step_downsample()": "undersample randomundersampler",
    "step_bsmote()": "borderlinesmote",
    "step_tomek()": "tomeklinks",
    "step_sklearn() with a scikit-learn transformer": "ica kpca nnmf pls isomap robustscaler quantiletransformer",
}

_BEFORE_TRAINING = {
    "fit": "Use prep(training) to train it alone, or ti.workflow(recipe, model).fit(training) with a model.",
    "transform": "Use prep(training).bake(new_data).",
    "fit_transform": "Use prep(training).bake(None) for the training rows, and bake(new_data) for others.",
    "fit_resample": "Use prep(training).bake(None), which gives the sampled rows with their outcome.",
    "get_feature_names_out": "Use prep(training).summary().",
    "add_role": "A column has one role, which update_role() sets.",
    "add_model": "Use ti.workflow(recipe, model).",
}

_TRAINED = "It is already trained."
_AFTER_TRAINING = {
    "transform": "Use bake(new_data).",
    "predict": "Use bake(new_data) to apply the steps, or fit ti.workflow(recipe, model) to predict.",
    "fit": f"{_TRAINED} Use bake(new_data), or give the untrained recipe to ti.workflow(recipe, model).",
    "prep": f"{_TRAINED} Use bake(new_data), or call prep() on the untrained recipe.",
    "fit_transform": f"{_TRAINED} Use bake(None) for the training rows, and bake(new_data) for others.",
    "fit_resample": f"{_TRAINED} Use bake(None), which gives the sampled rows with their outcome.",
    "get_feature_names_out": "Use summary().",
}


def untrained_hint(name: str, methods: Iterable[str]) -> str | None:
    """For an attribute that a recipe with these `methods` lacks."""
    if name.startswith("_"):  # Python and notebooks probe for such names
        return None
    if name in _BEFORE_TRAINING:
        return _BEFORE_TRAINING[name]
    typed = _stem(name)
    if call := next((call for call, others in _STEPS.items() if typed in others.split()), None):
        return f"Use {call}."
    # Without their prefix, which would make all steps look alike.
    steps = {_stem(method): method for method in methods if method.startswith(_PREFIXES)}
    if close := get_close_matches(typed, steps, n=1, cutoff=0.75 if name.startswith(_PREFIXES) else 0.85):
        return f"Did you mean {steps[close[0]]}()?"
    if name.startswith(_PREFIXES):
        return "help(ti.Recipe) lists the steps. For others, use step_mutate(), step_sklearn() or step_sampler()."
    return None


def trained_hint(name: str) -> str | None:
    """For an attribute that a trained recipe lacks."""
    if name.startswith(_PREFIXES) or name in ("add_step", "add_case_weights", "update_role"):
        return f"{_TRAINED} Call {name}() before prep()."
    return _AFTER_TRAINING.get(name)


def missing_attribute(owner: object, name: str, hint: str) -> AttributeError:
    # With a name but no object, Python adds no guess of its own.
    return AttributeError(f"{type(owner).__name__!r} object has no attribute {name!r}. {hint}", name=name)


def _stem(name: str) -> str:
    return name.removeprefix("step_").removeprefix("check_").replace("_", "").lower()
