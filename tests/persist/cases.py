"""A small fit of every kind, for the round trips and for the files in tests/fixtures/saved."""

import json
import zipfile
from collections import Counter
from functools import cache, partial

import attrs
import polars as pl

import tidyimb as ti
from tests.models.test_contract import SPECS, TWO_CLASSES_ONLY
from tests.recipes.examples import DATA, NOMINAL, NUMERIC
from tests.recipes.test_checklist import EXAMPLES
from tidyimb.metrics.metric import Metric
from tidyimb.persist.migrations import rewrite
from tidyimb.port.runtime import filter_missing, impute_knn, impute_mode
from tidyimb.weights.schemes import WeightScheme

TRAINING = DATA.with_columns(
    three=pl.when(pl.col("y") == "yes").then(pl.lit("c")).otherwise(pl.col("level").cast(pl.String)),
    amount=3 * pl.col("normal") + pl.col("count") + pl.col("positive").sin(),
)
# Other numbers than in training, with a gap in each kind of column.
NEW_ROWS = TRAINING.head(10).with_columns(
    pl.col("positive").reverse() * 1.1,
    pl.when(pl.int_range(10) != 1).then(pl.col("normal") - 0.2).alias("normal"),
    pl.when(pl.int_range(10) != 2).then("text").alias("text"),
)
PLAIN = "y ~ positive + normal"
CASES = {}


class EvenWeights(WeightScheme):
    def row_weights(self, data):
        return data.matrix(["positive"])[:, 0] * 0 + 1

    def __repr__(self):
        return "even_weights()"


@attrs.frozen(kw_only=True)
class EveryRowButOne(ti.Step):
    """A user's own sampler."""

    def train(self, data, columns):
        kept = pl.int_range(1, data.frame.height, eager=True).to_numpy()
        return Dropped(1), data.with_rows(data.frame[kept], kept)


@attrs.frozen
class Dropped(ti.FittedStep):
    rows: int

    def tidy(self):
        return {"dropped": [self.rows]}


def miss_rate(counts):
    return counts.fn / (counts.tp + counts.fn) + counts.fp / 50


def _prepped(example):
    return example.added_to(ti.recipe("y ~ ."), example.columns).prep(DATA.select(*example.columns, "y"))


def _quick(spec):
    small = {"trees": 3, "epochs": 2, "times": 2, "landmarks": 10}
    return spec.set_args(**{name: value for name, value in small.items() if name in spec._all_arguments})


def add_model(name, spec, formula=PLAIN, **options):
    spec = spec.set_args(hidden_units=4) if spec.engine == "numpy" and spec.name == "mlp" else spec
    CASES[f"model-{name}"] = lambda: _quick(spec).fit(formula, TRAINING, **options)


def add_workflow(name, recipe=PLAIN, spec=None, tailor=None):
    """`recipe` may be a function, so that its step ids are drawn after the seed is set."""

    def build():
        preprocessor = recipe(ti.recipe(PLAIN, TRAINING)) if callable(recipe) else recipe
        return ti.workflow(preprocessor, spec or ti.logistic_reg(), tailor).fit(TRAINING)

    CASES[f"workflow-{name}"] = build


_uses = Counter()
for _example in EXAMPLES:
    _uses[_example.step] += 1
    if _example.step != "step_sklearn":
        _suffix = f"-{_uses[_example.step]}" if _uses[_example.step] > 1 else ""
        CASES[f"recipe-{_example.step}{_suffix}"] = partial(_prepped, _example)

for _key, _spec in SPECS.items():
    _name = _key.removesuffix("-None")  # an ensemble has no engine
    if _spec.name == "sklearn_model":
        continue
    if "classification" in _spec._possible_modes:
        add_model(_name, _spec, PLAIN + " + text" * (_spec.name != "discrim_quad"))
        if _spec.name not in TWO_CLASSES_ONLY:
            add_model(f"{_name}-three", _spec, "three ~ positive + normal")
    if "regression" in _spec._possible_modes:
        _outcome = "count" if _spec.name == "poisson_reg" else "amount"
        add_model(f"{_name}-amount", _spec, f"{_outcome} ~ positive + normal + level")

add_model("named-event", ti.multinom_reg(), "three ~ positive + normal", event="c")
CASES["workflow-of-a-resample"] = lambda: (
    ti.multinom_reg()
    .fit_resamples(
        "three ~ normal", ti.vfold_cv(TRAINING, v=2), control=ti.control_grid(extract=lambda fit: fit)
    )
    .collect_extracts()[".extracts"][0]
)
add_model("normal-bayes", ti.naive_Bayes().set_args(usekernel=False))
add_model("focal-loss", ti.boost_tree(stop_iter=2).set_args(loss=ti.focal_loss(), validation=0.2))
add_model("weighted-loss", ti.mlp(hidden_units=[3, 2]).set_args(loss=ti.weighted_cross_entropy(3)))
add_model("ensemble-of-boosters", ti.undersample_ensemble(ti.boost_tree(trees=2)))
add_model("ensemble-of-forests", ti.balanced_bagging(ti.rand_forest(trees=2)))
add_model("extra-trees", ti.rand_forest().set_args(splitrule="extratrees"), PLAIN + " + text")
add_model("stumps", ti.boost_tree(loss_reduction=8, sample_size=0.5, mtry=1))
add_model(
    "xgboost-categories",
    ti.boost_tree(min_n=0).set_args(enable_categorical=True),
    "three ~ text + level + normal",
)
add_model(
    "lightgbm-focal-loss",
    ti.boost_tree(stop_iter=2, min_n=2).set_engine(
        "lightgbm", loss=ti.focal_loss(), validation=0.2, monotone_constraints={"normal": 1}
    ),
    PLAIN + " + text",
)
add_model("frequencies", ti.logistic_reg(), case_weights=ti.frequency_weights("count"), event="no")
add_model(
    "formula",
    ti.linear_reg(),
    "log(positive) ~ poly(normal, 2) * level + poly(amount, 2, raw = TRUE) + factor(count) + I(-normal^3)"
    " + scale(amount):y + I(text == 'u') - 1",
)
for _name, _scheme in {
    "balanced": lambda: ti.balanced_weights(r=1),
    "inverse": ti.inverse_frequency_weights,
    "effective": ti.effective_number_weights,
    "by-class": lambda: {"yes": 3},
    "wce": lambda: ti.wce_weights(2, folds=2),
    "focal": lambda: ti.focal_weights(pilot=ti.discrim_linear(), folds=2),
    "described": EvenWeights,
}.items():
    add_workflow(f"weights-{_name}", lambda recipe, scheme=_scheme: recipe.add_case_weights(scheme()))

CASES["recipe-ported-imputation"] = lambda: (
    ti.recipe("y ~ .")
    .add_step(impute_knn("normal"))
    .add_step(impute_mode("text"))
    .prep(DATA.select("positive", "normal", "text", "y"))
)
CASES["recipe-ported-filter"] = lambda: (
    ti.recipe("y ~ .")
    .add_step(filter_missing(ti.all_predictors(), threshold=0))
    .prep(DATA.select("positive", "normal", "text", "y"))
)
CASES["recipe-polars-expressions"] = lambda: (
    ti.recipe("y ~ .")
    .step_mutate(
        high=pl.when(pl.col("normal").round(1) > 0).then(pl.col("positive").log()).otherwise(None),
        known=pl.col("text").str.to_lowercase().is_in(["u", "w"]).cast(int),
        days=(pl.col("day") - pl.date(2020, 1, 1)).dt.total_days(),
    )
    .prep(DATA.select("positive", "normal", "text", "day", "y"))
)
add_workflow(
    "checks",
    lambda _: (
        ti.recipe("y ~ positive + count + level")
        .check_cols()
        .check_missing("positive")
        .check_new_values("level", "count")
        .check_range(slack_prop=(0.5, 1))
    ),
)
add_workflow(
    "selectors",
    lambda _: (
        ti.recipe("y ~ .", DATA.drop("moment"))
        .update_role("day", new_role="id")
        .step_lencode_glm(ti.starts_with("te") | ti.matches("^LEV"), folds=None)
        .step_normalize(ti.col_range("positive", "count") & ~ti.contains("count"))
        .step_pca(ti.all_numeric_predictors(), -ti.all_of("count"), num_comp=0)
    ),
)
add_workflow(
    "described",
    lambda _: (
        ti.recipe("y ~ .", DATA.select(*NUMERIC, *NOMINAL, "day", "y"))
        .update_role(pl.selectors.date(), new_role="id")
        .step_filter(pl.col("positive") > pl.col("positive").min())
        .step_normalize(pl.selectors.float())
        .add_step(EveryRowButOne(columns="y", skip=True))
    ),
    tailor=ti.tailor(folds=2).adjust_probability_threshold(
        minimize=ti.new_class_metric(miss_rate, "minimize")
    ),
)
add_workflow(
    "durations",
    lambda _: (
        ti.recipe("y ~ normal + day", DATA)
        .update_role("day", new_role="id")
        .step_mutate(age="day - DATE '2020-01-01'")
        .step_smote()
        .step_ns("age")
    ),
)

_POST = ti.tailor(folds=2)
_CLASS_METRICS = [
    each
    for each in map(partial(getattr, ti), ti.__all__)
    if isinstance(each, Metric)
    and each.needs.classes
    and "costs" not in each.options
    and not each._reads_rows
]
for _name, _tailor in {
    "prior": _POST.adjust_prior({"yes": 0.1, "no": 0.9}).adjust_probability_threshold(0.2),
    **{method: _POST.adjust_probability_calibration(method) for method in ("logistic", "isotonic", "beta")},
    "costs": _POST.adjust_probability_threshold(minimize={"fn": 5, "fp": 1}),
    "every-metric": _POST.adjust_probability_threshold(
        maximize=ti.metric_tweak("f2", ti.f_meas, beta=2),
        at_least={each: max(each.range[0], -1e9) for each in _CLASS_METRICS},
    ),
}.items():
    add_workflow(f"tailor-{_name}", lambda recipe: recipe.step_downsample(), tailor=_tailor)
for _name, _tailor in {
    "row-costs": _POST.adjust_costs(
        {"fn": "positive", "fp": ti.row_cost("positive", times=0.1, plus=1)}
    ).adjust_budget(5, by="day", period="week"),
    "zone": _POST.adjust_probability_threshold(
        maximize=ti.metric_tweak("saved", ti.money_saved, costs={"fn": "positive"})
    ).adjust_equivocal_zone(0.01),
    "sets": _POST.adjust_class_thresholds({"yes": 0.3, "no": 0.7}).adjust_conformal_sets(
        {"yes": 0.8, "no": 0.9}
    ),
    "class-search": _POST.adjust_class_thresholds(maximize=ti.f_meas),
}.items():
    add_workflow(
        f"tailor-{_name}", lambda recipe: recipe.step_upsample(over_ratio={"yes": 0.9}), tailor=_tailor
    )
add_workflow("tailor-three", "three ~ normal", ti.multinom_reg(), _POST.adjust_probability_calibration())

CASES["workflow-related-rows"] = lambda: ti.workflow(
    PLAIN, ti.logistic_reg(), _POST.adjust_probability_threshold(maximize=ti.j_index)
).fit(TRAINING.with_row_index().with_columns(unit=pl.col("index") % 20), group="unit", time="index", gap=2)

CASES["tailor"] = lambda: _POST.adjust_probability_calibration().fit(
    with_predictions(TRAINING), "y", probabilities=".pred_yes", event="yes"
)

for _method in ("cc", "pcc", "acc", "pacc", "emq"):
    _spec = ti.quantifier(ti.workflow(PLAIN, ti.logistic_reg()), _method, folds=2)
    CASES[f"quantifier-{_method}"] = partial(_spec.fit, TRAINING)
CASES["quantifier-acc-threshold"] = lambda: ti.quantifier(
    ti.workflow(PLAIN, ti.logistic_reg(), _POST.adjust_probability_threshold(0.3)), "acc"
).fit(TRAINING)


def _stack(formula, first, second):
    candidates = ti.stacks().add_candidates(ti.workflow(formula, first))
    return candidates.add_candidates(ti.workflow(formula, second)).blend_predictions(mixture=0)


CASES["stack"] = lambda: (
    _stack(PLAIN, ti.logistic_reg(), ti.discrim_quad())
    .add_tailor(_POST.adjust_probability_threshold(maximize=ti.j_index))
    .fit(TRAINING)
)
CASES["stack-amount"] = lambda: _stack(
    "amount ~ normal + positive", ti.linear_reg(), ti.nearest_neighbor(mode="regression")
).fit(TRAINING)


def _small_portfolio():
    """One bag of small members, or the file would take megabytes."""
    spec = ti.auto_ml().set_args(members=["splines", "rotated_trees", "shallow_boosting"], repeats=1)
    rows = TRAINING.with_columns(pl.col("count").shift(9))
    fit = spec.fit("y ~ normal + count + text + level + day", rows)
    bag = fit.engine_fit.bags[0]
    bag = attrs.evolve(bag, fits=[each.reduced(2) if hasattr(each, "columns") else each for each in bag.fits])
    return attrs.evolve(fit, engine_fit=attrs.evolve(fit.engine_fit, bags=[bag]))


CASES["model-auto_ml-raw-columns"] = _small_portfolio


def _with_every_prediction(rows):
    p, q = (1 / (1 + (-pl.col("normal")).exp())), 1 / (1 + pl.col("positive"))
    return rows.with_columns(
        p=p,
        a=p * q,
        b=p * (1 - q),
        c=1 - p,
        is_yes=pl.col("y") == "yes",
        is_even=pl.int_range(pl.len()) % 2 == 0,
    ).with_columns(
        pl.col("normal").alias(".pred"),
        three=pl.Series(["a", "b", "c"] * rows.height, dtype=pl.Enum(list("abc")))[: rows.height],
    )


def _add_calibrator(method, *arguments, **options):
    estimate = getattr(ti, f"cal_estimate_{method}")
    CASES[f"calibrator-{method}"] = lambda: estimate(_with_every_prediction(TRAINING), *arguments, **options)


_add_calibrator("logistic", "is_yes", "p")
_add_calibrator("beta", "is_yes", estimate="p", by="is_even")
_add_calibrator("none", "amount")
_add_calibrator("multinomial", "three", ["a", "b", "c"])
_add_calibrator("linear", "amount")


@cache
def fit_of(name):
    ti.set_seed(1)
    return CASES[name]()


def with_predictions(rows):
    return rows.with_columns((1 / (1 + (-pl.col("normal")).exp())).alias(".pred_yes"))


def output_of(fit, rows):
    if isinstance(fit, ti.FittedRecipe):
        return fit.bake(rows)
    if isinstance(fit, ti.FittedTailor):
        return fit.predict(with_predictions(rows))
    if isinstance(fit, ti.Calibrator):
        return ti.cal_apply(_with_every_prediction(rows), fit).select(fit.columns[:1])
    if isinstance(fit, ti.QuantifierFit):
        return fit.predict(rows)
    return fit.augment(rows).drop(rows.columns)


def members_of(path):
    with zipfile.ZipFile(path) as file:
        return {name: file.read(name) for name in file.namelist()}


def write_members(path, members, compression=zipfile.ZIP_STORED):
    with zipfile.ZipFile(path, "w", compression) as file:
        for name, content in members.items():
            file.writestr(name, content)
    return path


def records_in(document):
    found = []
    rewrite(document, lambda record: found.append(record) or record)
    return found


def edit_records(path, kind, change):
    """Rewrite the records of one kind in a saved file, with checksums to match."""
    members = members_of(path)
    document = rewrite(
        json.loads(members["fit.json"]), lambda each: change(each) if each["$"] == kind else each
    )
    return write_members(path, members | {"fit.json": json.dumps(document)})
