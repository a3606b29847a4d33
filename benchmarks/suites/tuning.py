"""Resampling and tuning."""

import subprocess
import tempfile
from pathlib import Path

import stroke
from harness import Case
from imblearn.over_sampling import SMOTE
from imblearn.pipeline import Pipeline
from sklearn.compose import ColumnTransformer
from sklearn.model_selection import GridSearchCV
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from xgboost import XGBClassifier

import tidyimb as ti

RATIOS, DEPTHS, TREES = [0.25, 1], [2, 4, 6], [25, 50, 100, 200]


def stroke_grid(options):
    data = stroke.read(options.stroke)
    folds = ti.vfold_cv(data, v=5, strata="stroke", seed=1)
    x, y = data.drop("stroke").fill_null("unknown").to_pandas(), data["stroke"].to_numpy()
    nominal = [name for name, dtype in data.schema.items() if not dtype.is_numeric()]
    x = x.astype(dict.fromkeys(nominal, "category"))

    def ours():
        recipe = stroke.RECIPE.step_smote(over_ratio=ti.tune(), seed=1)
        workflow = ti.workflow(recipe, ti.boost_tree(trees=ti.tune(), tree_depth=ti.tune()))
        grid = ti.expand_grid(over_ratio=RATIOS, tree_depth=DEPTHS, trees=TREES)
        return workflow.tune_grid(folds, grid=grid, metrics=ti.roc_auc).show_best()["mean"][0]

    def grid_search(memory=None):
        dummies = ColumnTransformer(
            [("dummy", OneHotEncoder(drop="first", sparse_output=False), nominal)], remainder="passthrough"
        )
        steps = {
            "dummy": dummies,
            "scale": StandardScaler(),
            "smote": SMOTE(random_state=1),
            "model": XGBClassifier(n_jobs=1),
        }
        grid = {"smote__sampling_strategy": RATIOS, "model__max_depth": DEPTHS, "model__n_estimators": TREES}
        splits = [(split.analysis_rows, split.assessment_rows) for split in folds]
        search = GridSearchCV(
            Pipeline([*steps.items()], memory=memory),
            grid,
            scoring="roc_auc",
            cv=splits,
            n_jobs=-1,
            refit=False,
        )
        return search.fit(x, y).best_score_

    def cached_search():
        with tempfile.TemporaryDirectory() as folder:
            return grid_search(folder)

    def in_r():
        command = [options.rscript, Path(__file__).parent.parent / "tuning_grid.R", options.stroke]
        return float(subprocess.run(command, check=True, capture_output=True).stdout)

    def similar(first, second):
        return abs(first - second) < 0.01

    name = "24 candidates of SMOTE and boosting, 5 folds of the stroke data"
    yield Case(name, ours, {"GridSearchCV": grid_search, "GridSearchCV with a cache": cached_search}, similar)
    if options.rscript:
        yield Case(name, ours, {"tidymodels": in_r}, similar)


def cases(options):
    if options.stroke:
        yield from stroke_grid(options)
