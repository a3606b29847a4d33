"""The stroke study as a careful user of scikit-learn, imbalanced-learn, xgboost and torch would write it."""

import copy

import numpy as np
import polars as pl
import torch
import xgboost
from imblearn.combine import SMOTEENN
from imblearn.over_sampling import ADASYN, SMOTE, RandomOverSampler
from imblearn.under_sampling import EditedNearestNeighbours, RandomUnderSampler
from joblib import Parallel, delayed
from sklearn import metrics
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.utils.class_weight import compute_sample_weight
from threadpoolctl import threadpool_limits

EPOCHS, PATIENCE = 100, 10


def prepared(split):
    """The predictors and the outcome of the training, validation and test rows."""
    pooled = [
        pl.col("gender") == "Male",
        pl.col("work_type") == "Private",
        pl.col("smoking_status").fill_null("unknown"),
    ]
    parts = [part.with_columns(pooled) for part in (split.training(), split.validation(), split.testing())]
    nominal = [name for name, dtype in parts[0].schema.items() if not dtype.is_numeric()]
    dummies = make_column_transformer(
        (OneHotEncoder(drop="first", sparse_output=False), nominal),
        ("drop", ["stroke"]),
        remainder="passthrough",
    )
    steps = make_pipeline(dummies, StandardScaler()).fit(parts[0])
    return [(steps.transform(part), part["stroke"].to_numpy()) for part in parts]


def treated(x, y, seed):
    """The training rows and their weights under each strategy, the largest first."""
    cleaner = EditedNearestNeighbours(sampling_strategy=[0], kind_sel="mode", n_jobs=-1)
    samplers = {
        "smote": SMOTE(random_state=seed),
        "adasyn": ADASYN(random_state=seed),
        "smote_enn": SMOTEENN(enn=cleaner, random_state=seed),
        "upsample": RandomOverSampler(random_state=seed),
        "downsample": RandomUnderSampler(random_state=seed),
    }
    sampled = {name: (*sampler.fit_resample(x, y), None) for name, sampler in samplers.items()}
    return sampled | {"none": (x, y, None), "weights": (x, y, compute_sample_weight("balanced", y))}


def logistic(x, y, weights=None):
    model = LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-8).fit(x, y, weights)
    return lambda new: model.predict_proba(new)[:, 1]


def forest(x, y, weights, share, seed):
    # A node of 11 drawn rows, the smallest that ranger splits, has this many distinct ones.
    smallest = round(11 * (1 - np.exp(-share)) / share)
    model = RandomForestClassifier(500, min_samples_split=smallest, max_samples=share, random_state=seed)
    model.fit(x, y, weights)
    return lambda new: model.predict_proba(new)[:, 1]


def boosted_trees(x, y, weights):
    parameters = {"objective": "binary:logistic", "max_depth": 3, "eta": 0.1, "nthread": 1}
    matrix = xgboost.QuantileDMatrix(x, y, weight=weights, nthread=1)
    return xgboost.train(parameters, matrix, 100).inplace_predict


def network(x, y, weights, valid, seed):
    """It stops early on the validation rows, weighted to the training rows' balance, so nothing is resampled twice."""
    weights = np.ones(len(y)) if weights is None else weights
    share, (x_held, y_held) = np.average(y, weights=weights), valid
    held_weights = np.where(y_held, share / y_held.mean(), (1 - share) / (1 - y_held.mean()))
    rows, held = (
        [torch.tensor(values, dtype=torch.float32) for values in part]
        for part in ((x, y, weights), (x_held, y_held, held_weights))
    )
    torch.set_num_threads(1)
    random = torch.Generator().manual_seed(seed)
    model = torch.nn.Sequential(torch.nn.Linear(x.shape[1], 16), torch.nn.Tanh(), torch.nn.Linear(16, 1))
    for parameter in model.parameters():
        torch.nn.init.uniform_(parameter, -0.25, 0.25, generator=random)
    torch.nn.init.constant_(model[2].bias, np.log(share / (1 - share)))
    optimizer = torch.optim.Adam(model.parameters(), lr=0.03, weight_decay=1 / len(y), fused=True)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, EPOCHS)

    def loss(x, y, weights):
        return torch.nn.functional.binary_cross_entropy_with_logits(model(x)[:, 0], y, weights)

    best, lowest, best_epoch = model, np.inf, 0
    for epoch in range(EPOCHS):
        for batch in torch.randperm(len(y), generator=random).split(max(len(y) // 32, 64)):
            optimizer.zero_grad()
            loss(*(values[batch] for values in rows)).backward()
            optimizer.step()
        schedule.step()
        if (reached := loss(*held).item()) < lowest:
            best, lowest, best_epoch = copy.deepcopy(model), reached, epoch
        elif epoch - best_epoch >= PATIENCE:
            break
    return lambda new: best(torch.tensor(new, dtype=torch.float32))[:, 0].sigmoid().detach().numpy()


def scores(predict, valid, test):
    """On the test rows, at the threshold with the best F1 on the validation rows."""
    precision, recall, thresholds = metrics.precision_recall_curve(valid[1], predict(valid[0]))
    f1 = 2 * precision * recall / np.maximum(precision + recall, 1e-12)
    y, p = test[1], predict(test[0])
    flagged = p >= thresholds[f1[:-1].argmax()]
    precision, recall, f1, _ = metrics.precision_recall_fscore_support(y, flagged, average="binary")
    return {
        "f_meas": f1,
        "recall": recall,
        "precision": precision,
        "roc_auc": metrics.roc_auc_score(y, p),
        "average_precision": metrics.average_precision_score(y, p),
        "brier_class": metrics.brier_score_loss(y, p),
    }


def cells(split, share=1.0, seed=1, families=("forest", "mlp", "xgboost", "glm")):
    """`share` is the number of rows drawn for each tree of a forest, as a share of the training rows.

    The slowest families come first, so that no core is left to work alone.
    """
    train, valid, test = prepared(split)
    samples = treated(*train, seed)
    models = {
        "forest": lambda *rows: forest(*rows, share, seed),
        "mlp": lambda *rows: network(*rows, valid, seed),
        "xgboost": boosted_trees,
        "glm": logistic,
    }

    def cell(strategy, model):
        return {"strategy": strategy, "model": model} | scores(models[model](*samples[strategy]), valid, test)

    with threadpool_limits(1, "blas"):
        jobs = (delayed(cell)(strategy, model) for model in families for strategy in samples)
        return pl.DataFrame(Parallel(-1, prefer="threads", batch_size=1)(jobs))
