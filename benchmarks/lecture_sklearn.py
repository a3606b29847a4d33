"""The analysis of lecture.py in scikit-learn with imbalanced-learn. Its split and samples are its own."""

from pathlib import Path

import pandas as pd
from imblearn.over_sampling import SMOTE, RandomOverSampler
from imblearn.pipeline import make_pipeline
from imblearn.under_sampling import RandomUnderSampler
from sklearn import metrics
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler

data = pd.read_csv(Path(__file__).parent.parent / "tidyimb" / "datasets" / "haberman.csv")
x, died = data.drop(columns="Survival"), data["Survival"] == "Died"
x_train, x_test, y_train, y_test = train_test_split(x, died, train_size=0.75, stratify=died, random_state=427)


def logistic(**arguments):
    return LogisticRegression(C=float("inf"), solver="newton-cholesky", **arguments)


models = {
    "Logistic": logistic(),
    "Oversample": make_pipeline(RandomOverSampler(random_state=1), logistic()),
    "Undersample": make_pipeline(RandomUnderSampler(random_state=1), logistic()),
    "SMOTE": make_pipeline(StandardScaler(), SMOTE(random_state=1), logistic()),
    "Weighted": logistic(class_weight={True: 4, False: 1}),
}
scores = {}
for name, model in models.items():
    p = model.fit(x_train, y_train).predict_proba(x_test)[:, 1]
    scores[name] = {
        "accuracy": metrics.accuracy_score(y_test, p >= 0.5),
        "precision": metrics.precision_score(y_test, p >= 0.5),
        "recall": metrics.recall_score(y_test, p >= 0.5),
        "brier_class": metrics.brier_score_loss(y_test, p),
        "mn_log_loss": metrics.log_loss(y_test, p),
        "roc_auc": metrics.roc_auc_score(y_test, p),
    }
print(pd.DataFrame(scores).T.to_string(float_format="{:.7f}".format))
