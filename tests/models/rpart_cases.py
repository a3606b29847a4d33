"""The simulated cases of tests/fixtures/rpart.R, and the same answers from tidyimb."""

import numpy as np
import polars as pl

import tidyimb as ti

SETTINGS = [
    ti.decision_tree(),
    ti.decision_tree(cost_complexity=0, min_n=2),
    ti.decision_tree(cost_complexity=0, min_n=8, tree_depth=12),
    ti.decision_tree(cost_complexity=0.004, min_n=5),
]


def uniforms(seed):
    state = seed * 7919 + 104729

    def draw(n):
        nonlocal state
        return np.array([(state := state * 48271 % 2147483647) / 2147483647 for _ in range(n)])

    return draw


def simulate(case):
    """The training rows, with any weights in `w`, and the new rows."""
    draw, classes = uniforms(case), (2, 4, 0)[case % 3]
    train = 150 + int(350 * draw(1)[0])
    n, gaps, many = train + 60, (0.05, 0.15, 0.3, 0.15, 0)[case % 5], 12 if classes > 2 else 40
    shared = draw(n)
    x = {
        "smooth": shared + draw(n),
        "tied": np.floor(4 * shared + 4 * draw(n)) - 3,
        "tenths": np.floor(50 * draw(n)) / 10,
        "many": (many * draw(n)).astype(int),
        "few": (2 * shared + 3 * draw(n)).astype(int),
        "pair": (2 * draw(n)).astype(int),
        "flag": shared + draw(n) >= 1,
    }
    if case % 7 < 4:
        x = {list(x)[case % 7]: None} | x
    signal = (
        x["smooth"] + x["tied"] / 8 + draw(many)[x["many"]] + x["few"] % 2 / 2 + x["flag"] * x["pair"] / 2
    )
    signal += 1.5 * draw(n)
    y = pl.Series(np.floor(4 * signal) if case % 2 else signal)
    if classes:
        labels = np.array(list("abcd"))[np.floor(signal * classes / 3).astype(int) % classes]
        y = pl.Series(labels).cast(pl.Enum(sorted(set(labels))))
    empty, columns = draw(n) < gaps / 10, []
    for name, values in x.items():
        is_nominal = name in ("many", "few", "pair")
        column = pl.Series(name, [f"v{code:02}" for code in values] if is_nominal else values)
        column = column.scatter(np.flatnonzero(empty | (draw(n) < gaps)), None)
        if is_nominal:
            column = column.cast(pl.Enum(column.head(train).drop_nulls().unique().sort()), strict=False)
        columns.append(column)
    rows = pl.DataFrame(columns)
    training = rows.with_columns(y=y).head(train)
    if kind := case // 3 % 3:
        training = training.with_columns(
            w=1 + np.floor(4 * draw(train)) if kind == 1 else 0.2 + 3 * draw(train)
        )
    return training, rows.slice(train)


def answers(case):
    train, new = simulate(case)
    fit = SETTINGS[case // 9 % 4].fit("y ~ .", train, case_weights="w" if "w" in train else None)

    def folded(rows):
        predicted = fit.predict(rows, "prob" if fit.classes else "numeric").to_numpy()
        return predicted @ np.arange(1, predicted.shape[1] + 1) ** 2

    leaves = fit.tidy()
    return {
        "new": folded(new),
        "train": folded(train) @ np.sqrt(np.arange(1, train.height + 1)),
        "leaves": [leaves.height, (leaves["node"] * leaves["n"]).sum()],
        "importance": fit.extract_fit_engine().importance(),
    }
