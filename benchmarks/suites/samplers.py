"""Samplers, against imbalanced-learn with aligned settings and all cores, and against themis."""

import warnings
from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl
import simulated
from harness import Case
from imblearn import combine
from imblearn import over_sampling as over
from imblearn import under_sampling as under
from r_session import in_r
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.neighbors import NearestNeighbors

import tidyimb as ti


class Rose(over.RandomOverSampler):
    """imbalanced-learn smooths only the rows that it adds, so have it add every row, as ROSE does."""

    def fit_resample(self, x, y):
        counts = np.bincount(y)
        self.sampling_strategy = dict(enumerate(counts + counts.max()))
        new_x, new_y = super().fit_resample(x, y)
        return new_x[len(x) :], new_y[len(x) :]


def near(k, n_jobs=-1):
    return NearestNeighbors(n_neighbors=k + 1, n_jobs=n_jobs)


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
    "svmsmote": ({}, over.SVMSMOTE(k_neighbors=near(5, 1), m_neighbors=near(10, 1))),  # too few for threads
    "kmeans_smote": (
        {"cluster_balance_threshold": 0.02},
        over.KMeansSMOTE(cluster_balance_threshold=0.02, n_jobs=-1),
    ),
    "rose": ({}, Rose(shrinkage=1)),
    "nearmiss": ({}, under.NearMiss(n_neighbors=5, n_jobs=-1)),
    "nearmiss 2": ({"version": 2}, under.NearMiss(version=2, n_neighbors=5, n_jobs=-1)),
    "tomek": ({}, under.TomekLinks(n_jobs=-1)),
    "enn": ({}, enn()),
    "ncl": ({}, under.NeighbourhoodCleaningRule(n_jobs=-1)),
    "oss": ({}, under.OneSidedSelection(n_jobs=-1)),
    "cnn": ({}, under.CondensedNearestNeighbour()),
    "instance_hardness": (
        {"trees": 50},
        under.InstanceHardnessThreshold(estimator=RandomForestClassifier(50), n_jobs=-1),
    ),
    "smote_enn": ({}, combine.SMOTEENN(smote=smote(), enn=enn(sampling_strategy=[0]))),
    "smote_tomek": ({"clean": "all"}, combine.SMOTETomek(smote=smote(), n_jobs=-1)),
    "smotenc": ({}, over.SMOTENC([0, 1], k_neighbors=near(5))),
    "smoten": ({}, over.SMOTEN()),
}
DETERMINISTIC = {"nearmiss", "nearmiss 2", "tomek", "enn", "ncl"}  # unless distances tie
# The number of rows kept depends on chance, or the peer misses its target.
LOOSE = {"adasyn": 0.3, "svmsmote": 0.7, "oss": 0.9, "cnn": 0.5, "instance_hardness": 0.95}
SAME_ENGINE = {"svmsmote", "instance_hardness"}  # scikit-learn's SVM, and its forest


@dataclass(frozen=True)
class Shape:
    rows: int
    columns: int
    events: float = 0.05
    classes: int = 2
    tied: bool = False  # whole numbers, so that most rows have copies
    nominal: int = 0  # how many of the first columns are categories
    levels: int = 4
    pandas: bool = False  # on both sides

    def __str__(self):
        notes = {
            f"{self.rows:,} × {self.columns}": True,
            f"{self.events * 100:g}% events": self.classes == 2,
            f"{self.classes} classes": self.classes > 2,
            "tied": self.tied,
            f"{self.levels:,} levels": self.nominal,
            "pandas": self.pandas,
        }
        return ", ".join(note for note, holds in notes.items() if holds)

    def simulate(self):
        _, x, y = simulated.numeric(self.rows, self.columns, self.events)
        rng = np.random.default_rng(1)
        if self.classes > 2:
            shares = 0.65 ** np.arange(self.classes)
            y = rng.choice(self.classes, self.rows, p=shares / shares.sum())
            x += rng.normal(size=(self.classes, self.columns))[y] * 4 / np.sqrt(self.columns)
        x = x.round() + 0.0 if self.tied else x
        x[:, : self.nominal] = x[:, : self.nominal].argsort(axis=0).argsort(axis=0) * self.levels // self.rows
        frame = pl.DataFrame(x, [f"x{j}" for j in range(self.columns)]).with_columns(y=y)
        levels = pl.Enum([f"level{code}" for code in range(self.levels)])
        labels = pl.Series(levels.categories, dtype=levels)
        return frame.with_columns(**{f"x{j}": labels[x[:, j].astype(int)] for j in range(self.nominal)}), x, y


R = True  # themis is a peer too
CASES = [
    ("upsample", Shape(2_000_000, 5, 0.001)),
    ("downsample", Shape(2_000_000, 5, 0.3)),
    ("smote", Shape(300, 5, 0.3), R),
    ("smote", Shape(300, 500, 0.3)),
    ("smote", Shape(50_000, 5, 0.3, tied=True), R),
    ("smote", Shape(50_000, 5, classes=10)),
    ("smote", Shape(1_000_000, 20, 0.02)),
    ("smote", Shape(2_000_000, 5, 0.001, pandas=True)),
    ("bsmote", Shape(10_000, 500)),
    ("adasyn", Shape(50_000, 5), R),
    ("svmsmote", Shape(5_000, 5)),
    ("kmeans_smote", Shape(50_000, 5)),
    ("rose", Shape(50_000, 5, 0.001), R),
    ("rose", Shape(10_000, 500)),
    ("smotenc", Shape(20_000, 5, nominal=2)),
    ("smoten", Shape(20_000, 5, nominal=5)),
    ("nearmiss", Shape(50_000, 5), R),
    ("nearmiss", Shape(10_000, 500)),
    ("nearmiss 2", Shape(50_000, 5, 0.001)),
    ("tomek", Shape(100_000, 8, 0.02)),
    ("tomek", Shape(5_000, 500)),
    ("enn", Shape(100_000, 8, 0.02)),
    ("enn", Shape(50_000, 5, classes=10)),
    ("ncl", Shape(50_000, 5, tied=True)),
    ("oss", Shape(50_000, 5)),
    ("cnn", Shape(300, 5, 0.3)),
    ("instance_hardness", Shape(300, 5, 0.3)),
    ("smote_tomek", Shape(50_000, 5, 0.3)),
]


def variants(peer, rows):
    """In a small search, starting threads costs the peer more than it saves."""
    jobs = [name for name, value in peer.get_params().items() if name.endswith("n_jobs") and value == -1]
    if not jobs:
        return {"imbalanced-learn": peer}
    alone = {"imbalanced-learn (one job)": clone(peer).set_params(**dict.fromkeys(jobs, 1))}
    is_small = rows <= 50_000 or isinstance(peer, over.SMOTE)  # SMOTE searches only the rare rows
    return {"imbalanced-learn (all cores)": peer} | (alone if is_small else {})


def themis(options, name, frame):
    """Gives the size of each class."""
    code = f"recipe(y ~ ., d) |> step_{name}(y) |> prep() |> bake(NULL) |> pull(y) |> table() |> as.vector()"
    classes = pl.Enum(frame["y"].unique().sort().cast(pl.String))
    return in_r(options, code, d=frame.with_columns(pl.col("y").cast(pl.String).cast(classes)))


def case(name, label, data, x, y, *, tied=False, in_themis=None):
    arguments, peer = PEERS[name]
    step = f"step_{name.split()[0]}"

    def agree(ours, theirs):
        found = np.bincount(ours["y"])
        if isinstance(theirs, list):
            return np.allclose(found, theirs, rtol=0.2)
        if name in DETERMINISTIC and not tied:
            return np.array_equal(np.sort(ours.to_series(0)), np.sort(np.asarray(theirs[0])[:, 0]))
        expected, slack = np.bincount(theirs[1]), LOOSE.get(name, 0.05)
        return (np.abs(found - expected) <= slack * np.maximum(found, expected)).all()

    return Case(
        f"{name.replace('_', ' ')}, {label}",
        lambda: getattr(ti.recipe("y ~ ."), step)(**arguments).prep(data).juice(),
        {title: partial(each.fit_resample, x, y) for title, each in variants(peer, len(x)).items()}
        | {"themis": in_themis},
        agree,
        same_engine=name in SAME_ENGINE,
    )


def simulated_case(options, name, shape, with_r=False):
    frame, x, y = shape.simulate()
    in_themis = themis(options, name, frame) if with_r else None
    if shape.pandas:
        frame = frame.to_pandas()
        x, y = frame.drop(columns="y"), frame["y"]
    return case(name, shape, frame, x, y, tied=shape.tied, in_themis=in_themis)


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
    for arguments in CASES:
        yield simulated_case(options, *arguments)
