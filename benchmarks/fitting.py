"""What the suites of models share. Each case fits a model, and predicts a quarter as many new rows, or 300."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl
import simulated
from harness import Case, also_on_one_thread
from r_session import in_r
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

_ROWS_FROM_R = 2_000


@dataclass(frozen=True)
class Data:
    """The first `rows` are for training. Ours gets `frame`, and the peers `x` and `y`."""

    rows: int
    frame: object
    x: object
    y: np.ndarray
    label: str

    def with_outcome(self, y, label, dtype=pl.Float64):
        return replace(self, frame=self.frame.with_columns(y=pl.Series(y).cast(dtype)), y=y, label=label)

    def in_pandas(self):
        frame = self.frame.to_pandas()
        return replace(self, frame=frame, x=frame.drop(columns="y"), label=f"{self.label}, pandas")


def two_classes(rows, columns, prevalence=0.05):
    made = simulated.numeric(rows + max(rows // 4, 300), columns, prevalence)
    return Data(rows, *made, f", {prevalence * 100:g}% events")


def classes(rows, columns, count):
    data = two_classes(rows, columns)
    scores = data.x[:, np.arange(count) % columns] - np.arange(count) / 5
    y = (scores + np.random.default_rng(1).gumbel(size=scores.shape)).argmax(axis=1)
    return data.with_outcome(y, f", {count} classes", pl.String)


def amounts(rows, columns):
    data = two_classes(rows, columns)
    y = data.x[:, :5].sum(axis=1) + np.random.default_rng(1).normal(size=len(data.y))
    return data.with_outcome(y / y.std(), "")


def tied(rows, columns):
    """Each predictor has three values."""
    data = two_classes(rows, columns, 0.3)
    x = data.x.round().clip(-1, 1)
    return Data(
        rows, pl.DataFrame(x, data.frame.columns[:-1]).with_columns(y=data.y), x, data.y, ", tied rows"
    )


def with_category(rows, columns, levels):
    """The peers get a pandas frame, whose first column is the category."""
    data = two_classes(rows, columns, 0.3)
    codes = np.random.default_rng(1).permutation(rows)[np.arange(len(data.y)) % rows] % levels
    names = pl.Series([f"level{code:04}" for code in range(levels)])
    frame = data.frame.with_columns(x0=names.cast(pl.Enum(names))[codes])
    return Data(rows, frame, frame.drop("y").to_pandas(), data.y, f", {levels:,} levels")


def scaled(model):
    return make_pipeline(StandardScaler(), model)


def close(tolerance):
    """For models with one right answer."""
    return lambda y, ours, theirs: np.abs(ours - theirs).mean() < tolerance


def rank_alike(tolerance):
    """For random models, and those whose details differ."""
    return lambda y, ours, theirs: (
        abs(roc_auc_score(y == 1, ours) - roc_auc_score(y == 1, theirs)) < tolerance
    )


def case(name, spec, data, peers, agree, *, r=None, same_engine=False, one_thread=False):
    """A peer is an estimator, or a function of x, y and the new x. `r` holds the options and parsnip's model."""
    rows, is_numeric = data.rows, data.y.dtype.kind == "f"
    train, new, arrays = data.frame[:rows], data.frame[rows:], (data.x[:rows], data.y[:rows], data.x[rows:])
    kind, column = ("numeric", ".pred") if is_numeric else ("prob", ".pred_1")

    def predictions(peer):
        x, y, new_x = arrays
        if not hasattr(peer, "fit"):
            return peer(x, y, new_x)
        return peer.fit(x, y).predict(new_x) if is_numeric else peer.fit(x, y).predict_proba(new_x)[:, 1]

    def in_parsnip(options, model):
        mode, outcome = ("regression", "y") if is_numeric else ("classification", "factor(y)")
        fit = f"fit(set_mode({model}, '{mode}'), y ~ ., mutate(train, y = {outcome}))"
        code = f"head(predict({fit}, new, type = '{kind}')${column}, {_ROWS_FROM_R})"
        return in_r(options, code, train=train, new=new)

    contenders = {label: lambda peer=peer: predictions(peer) for label, peer in peers.items()}
    if one_thread:
        contenders = also_on_one_thread(contenders)
    return Case(
        f"{name}, {rows:,} × {data.x.shape[1]}{data.label}",
        lambda: spec.fit("y ~ .", train).predict(new, kind)[column].to_numpy(),
        contenders | ({"parsnip": in_parsnip(*r)} if r else {}),
        lambda ours, theirs: agree(data.y[rows:][: len(theirs)], ours[: len(theirs)], np.asarray(theirs)),
        same_engine,
    )
