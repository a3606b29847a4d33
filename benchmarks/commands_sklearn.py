"""What a scikit-learn user would write for `tidyimb compare` and `tidyimb predict`."""

import sys

import joblib
import pandas as pd


def pipeline(model, sampler=None):
    from imblearn.pipeline import make_pipeline
    from sklearn.compose import make_column_selector, make_column_transformer
    from sklearn.impute import SimpleImputer
    from sklearn.preprocessing import OneHotEncoder, StandardScaler

    dummies = OneHotEncoder(min_frequency=0.01, handle_unknown="infrequent_if_exist", sparse_output=False)
    columns = make_column_transformer(
        (SimpleImputer(strategy="median"), make_column_selector(dtype_include="number")), remainder=dummies
    )
    return make_pipeline(columns, StandardScaler(), sampler, model)


def compare(file):
    from imblearn.over_sampling import SMOTE
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import StratifiedKFold, TunedThresholdClassifierCV, cross_validate
    from xgboost import XGBClassifier

    data = pd.read_csv(file)
    x, y = data.drop(columns=["id", "y"]), data["y"]
    trees = {"n_estimators": 100, "max_depth": 3, "learning_rate": 0.1}
    models = {
        "logistic": (LogisticRegression(), LogisticRegression(class_weight="balanced")),
        "boosting": (XGBClassifier(**trees), XGBClassifier(**trees, scale_pos_weight=1 / y.mean() - 1)),
    }
    scores = ["average_precision", "roc_auc", "neg_brier_score", "f1"]
    folds = StratifiedKFold(5, shuffle=True, random_state=1)
    for name, (plain, weighted) in models.items():
        strategies = {
            "none": pipeline(plain),
            "smote": pipeline(plain, SMOTE()),
            "weights": pipeline(weighted),
        }
        for strategy, each in strategies.items():
            tuned = TunedThresholdClassifierCV(each, scoring="f1", cv=3)
            found = cross_validate(tuned, x, y, cv=folds, scoring=scores, n_jobs=-1)
            print(name, strategy, "-", *(abs(found[f"test_{score}"].mean()) for score in scores))


def predict(model, file, output):
    data = pd.read_parquet(file) if file.endswith(".parquet") else pd.read_csv(file, engine="pyarrow")
    probabilities = joblib.load(model).predict_proba(data)
    data[".pred_class"] = (probabilities[:, 1] >= 0.5).astype(int)
    data[[".pred_0", ".pred_1"]] = probabilities
    (data.to_parquet if output.endswith(".parquet") else data.to_csv)(output, index=False)


if __name__ == "__main__":
    {"compare": compare, "predict": predict}[sys.argv[1]](*sys.argv[2:])
