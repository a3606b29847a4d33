"""The quantifiers' errors on the stroke data, and their intervals' coverage in a simulated shift."""

import argparse
import sys
import warnings

import numpy as np
import polars as pl

import tidyimb as ti

MOST_ERROR = 15
LEAST_COVERAGE = 0.9


def stroke_workflows(models):
    coded = (
        ti.recipe("stroke ~ .")
        .step_impute_median()
        .step_unknown("smoking_status")
        .step_dummy()
        .step_normalize()
    )
    specs = {"glm": ti.logistic_reg(), "forest": ti.rand_forest(trees=25)}
    recipes = {"": coded, ", SMOTE": coded.step_smote(seed=1), ", weights": coded.add_case_weights()}
    return {model + name: ti.workflow(rec, specs[model]) for model in models for name, rec in recipes.items()}


def stroke_errors(path, models, splits, stratify):
    data = pl.read_csv(path, infer_schema_length=None).drop("id")
    print(
        "| Workflow | Mean error of PCC | Largest | Covered | Mean error of the raw sum |\n|---|--:|--:|--:|--:|"
    )
    for name, workflow in stroke_workflows(models).items():
        results = []
        for seed in range(1, splits + 1):
            ti.set_seed(seed)
            split = ti.initial_split(data, prop=0.8, strata="stroke" if stratify else None)
            fit, test = ti.quantifier(workflow).fit(split.training()), split.testing()
            _, _, count, lower, upper = fit.predict(test).row(0)
            raw, events = fit.extract_workflow().predict(test, "prob")[".pred_1"].sum(), test["stroke"].sum()
            results.append((abs(count - events), lower <= events / test.height <= upper, abs(raw - events)))
        errors, covered, raw_errors = np.transpose(results)
        figures = f"{errors.mean():.1f} | {errors.max():.1f} | {covered.sum():.0f} of {splits}"
        print(f"| {name} | {figures} | {raw_errors.mean():,.1f} |", flush=True)
        if errors.mean() > MOST_ERROR:
            yield name


def normal_classes(rng, rows, shares, spread):
    """Each rare class is 1.5 from the last class along an axis of its own, and `spread` times as wide."""
    codes = rng.choice(len(shares), rows, p=shares)
    is_rare = codes < len(shares) - 1
    x = rng.normal(size=(rows, 2)) * np.where(is_rare, spread, 1)[:, None]
    x[is_rare, codes[is_rare]] += 1.5
    return pl.DataFrame({"x1": x[:, 0], "x2": x[:, 1], "y": np.array(list("abc"))[codes]})


def coverage(repeats):
    workflow = ti.workflow("y ~ .", ti.discrim_linear(), event="a")
    cases = {
        "Two classes": ([0.05, 0.95], [[0.01, 0.99], [0.05, 0.95], [0.2, 0.8], [0.5, 0.5]], 1),
        "Wrong model": ([0.05, 0.95], [[0.01, 0.99], [0.2, 0.8]], 2),
        "Three classes": ([0.05, 0.15, 0.8], [[0.3, 0.05, 0.65]], 1),
    }
    methods = ["pcc", "acc", "pacc", "emq"]
    print(
        f"Coverage (mean width)\n\n| Case | New share | {' | '.join(methods)} |\n|---|--:|{'--:|' * len(methods)}"
    )
    for name, (trained, shifts, spread) in cases.items():
        results = np.zeros((repeats, len(shifts), len(methods), 2))
        for seed in range(repeats):
            rng = np.random.default_rng(seed)
            train = normal_classes(rng, 2000, trained, spread)
            fits = [ti.quantifier(workflow, method, seed=seed).fit(train) for method in methods]
            for row, shares in enumerate(shifts):
                new = normal_classes(rng, 2000, shares, spread)
                for column, fit in enumerate(fits):
                    *_, lower, upper = fit.predict(new).row(0)
                    results[seed, row, column] = lower <= (new["y"] == "a").mean() <= upper, upper - lower
        for shares, means in zip(shifts, results.mean(axis=0), strict=True):
            figures = " | ".join(f"{covered:.1%} ({width:.3f})" for covered, width in means)
            print(f"| {name} | {shares[0]} | {figures} |", flush=True)
            if means[1:, 0].min() < LEAST_COVERAGE:
                yield f"{name} at {shares[0]}"


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--stroke", help="the CSV file of Kaggle's Cerebral Stroke Prediction data")
parser.add_argument("--models", nargs="+", choices=["glm", "forest"], default=["glm", "forest"])
parser.add_argument("--splits", type=int, default=10, help="how many splits of the stroke data to score")
parser.add_argument("--stratify", action="store_true", help="give every test set the same share of events")
parser.add_argument("--repeats", type=int, default=200, help="simulated training sets per case; 0 skips them")
options = parser.parse_args()
warnings.filterwarnings("ignore", "Perfect separation")  # a few rare levels have no strokes

missed = [
    *(
        stroke_errors(options.stroke, options.models, options.splits, options.stratify)
        if options.stroke
        else []
    ),
    *(coverage(options.repeats) if options.repeats else []),
]
if missed:
    sys.exit(f"Short of the target: {'; '.join(missed)}")
