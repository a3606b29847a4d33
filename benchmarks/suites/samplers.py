"""Samplers, against imbalanced-learn with aligned settings and all cores."""

import warnings
from functools import partial

import numpy as np
import polars as pl
import simulated
from harness import Case
from imblearn import combine
from imblearn import over_sampling as over
from imblearn import under_sampling as under
from sklearn.base import clone
from sklearn.neighbors import NearestNeighbors

import tidyimb as ti


def near(k):
    return NearestNeighbors(n_neighbors=k + 1, n_jobs=-1)


def smote():
    return over.SMOTE(k_neighbors=near(5))


def enn(**arguments):
    return under.EditedNearestNeighbours(kind_sel="mode", n_jobs=-1, **arguments)


# Each step's arguments, and its peer.
PEERS = {
    "upsample": ({}, over.RandomOverSampler()),
    "downsample": ({}, under.RandomUnderSampler()),
    "smote": ({}, smote()),
    "bsmote": ({"danger_neighbors": 10}, over.BorderlineSMOTE(k_neighbors=near(5), m_neighbors=near(10))),
    "adasyn": ({}, over.ADASYN(n_neighbors=near(5))),
    "svmsmote": ({}, over.SVMSMOTE(k_neighbors=near(5), m_neighbors=near(10))),
    "kmeans_smote": (
        {"cluster_balance_threshold": 0.02},
        over.KMeansSMOTE(cluster_balance_threshold=0.02, n_jobs=-1),
    ),
    "rose": ({}, over.RandomOverSampler(shrinkage=1)),
    "nearmiss": ({}, under.NearMiss(n_neighbors=5, n_jobs=-1)),
    "nearmiss 2": ({"version": 2}, under.NearMiss(version=2, n_neighbors=5, n_jobs=-1)),
    "tomek": ({}, under.TomekLinks(n_jobs=-1)),
    "enn": ({}, enn()),
    "ncl": ({}, under.NeighbourhoodCleaningRule(n_jobs=-1)),
    "oss": ({}, under.OneSidedSelection(n_jobs=-1)),
    "cnn": ({}, under.CondensedNearestNeighbour()),
    "instance_hardness": ({}, under.InstanceHardnessThreshold(n_jobs=-1)),
    "smote_enn": ({}, combine.SMOTEENN(smote=smote(), enn=enn(sampling_strategy=[0]))),
    "smote_tomek": ({"clean": "all"}, combine.SMOTETomek(smote=smote(), n_jobs=-1)),
    "smotenc": ({}, over.SMOTENC([0, 1], k_neighbors=near(5))),
    "smoten": ({}, over.SMOTEN()),
}
DETERMINISTIC = {"nearmiss", "nearmiss 2", "tomek", "enn", "ncl"}
# The number of rows kept depends on chance, or the peer misses its target.
LOOSE = {"adasyn": 0.3, "svmsmote": 0.7, "oss": 0.9, "cnn": 0.5, "instance_hardness": 0.95}
FEWER_ROWS = {"cnn": 1_000, "svmsmote": 5_000, "instance_hardness": 3_000}


def variants(peer, rows):
    """On small data, starting threads costs the peer more than it saves."""
    jobs = [name for name in peer.get_params() if name.endswith("n_jobs")]
    return {"all cores": peer} | (
        {"one core": clone(peer).set_params(**dict.fromkeys(jobs, 1))} if jobs and rows <= 10_000 else {}
    )


def case(name, label, frame, x, y):
    arguments, peer = PEERS[name]
    step = f"step_{name.split()[0]}"

    def agree(ours, theirs):
        if name in DETERMINISTIC:
            return np.array_equal(np.sort(ours.to_series(0)), np.sort(theirs[0][:, 0]))
        found, expected = np.bincount(ours["y"]), np.bincount(theirs[1])
        return (np.abs(found - expected) <= LOOSE.get(name, 0.05) * np.maximum(found, expected)).all()

    return Case(
        f"{name.replace('_', ' ')}, {label}",
        lambda: getattr(ti.recipe("y ~ ."), step)(**arguments).prep(frame).juice(),
        {
            f"imbalanced-learn, {cores}": partial(each.fit_resample, x, y)
            for cores, each in variants(peer, len(x)).items()
        },
        agree,
    )


def numeric(name, rows, columns, prevalence=0.02):
    frame, x, y = simulated.numeric(rows, columns, prevalence)
    if nominal := {"smotenc": 2, "smoten": columns}.get(name):
        x[:, :nominal] = np.digitize(x[:, :nominal], [-1, 0, 1])
        levels = pl.Enum(list("0123"))
        frame = frame.with_columns(
            pl.Series(f"x{j}", x[:, j].astype(int).astype(str), levels) for j in range(nominal)
        )
    return case(name, f"{rows:,} × {columns}", frame, x, y)


def stroke(path):
    data = pl.read_csv(path, infer_schema_length=None).drop("id").drop_nulls("bmi").rename({"stroke": "y"})
    train = ti.initial_split(data, prop=0.56, strata="y", seed=1).training()
    frame = ti.recipe("y ~ .").step_unknown().step_dummy().step_normalize().prep(train).juice()
    x = np.ascontiguousarray(frame.drop("y").to_numpy())
    return case(
        "smote_enn", f"stroke training rows, {len(x):,} × {x.shape[1]}", frame, x, frame["y"].to_numpy()
    )


def cases(options):
    warnings.simplefilter("ignore")
    if options.stroke:
        yield stroke(options.stroke)
    yield numeric("tomek", 100_000, 8)
    yield numeric("enn", 100_000, 8)
    yield numeric("smote", 1_000_000, 20)
    for name in PEERS:
        yield numeric(name, 300, 5, 0.2)
        yield numeric(name, FEWER_ROWS.get(name, 50_000), 5, 0.05)
        yield numeric(name, FEWER_ROWS.get(name, 10_000), 200, 0.05)
