"""What every model must do, with every engine."""

import warnings
from collections.abc import Collection
from functools import cached_property

import attrs
import numpy as np
import polars as pl

import tidyimb as ti
from tidyimb.core.checks import check_type, public
from tidyimb.core.errors import collected_warnings
from tidyimb.core.saved import saved_name
from tidyimb.testing.runner import expect, expect_equal, expect_error, pickled, reloaded, run_checks


@public
def check_engine(
    spec: ti.ModelSpec, *, skip: Collection[str] = (), allow_warnings: Collection[str] = ()
) -> None:
    """Check that an engine keeps the rules in :doc:`/own-engines`, which also lists the checks.

    It makes about 30 fits to simulated data of some 200 rows, in each mode that `spec` allows, and calls `set_seed`.

    Args:
        spec: A model with the engine set, and with arguments that suit such data.
        skip: The names of checks to leave out, such as "three_classes" for an engine that takes only two.
        allow_warnings: Regular expressions for the warnings to accept, searched in "<check>: <message>".
            Any other warning is a failure.

    Raises:
        AssertionError: It names each check that failed, with its rule and what happened.

    >>> from tidyimb.testing import check_engine
    >>> check_engine(ti.logistic_reg(engine="glmnet", penalty=0.01))
    """
    check_type("spec", spec, ti.ModelSpec, "a model such as logistic_reg().set_engine(YourEngine())")
    modes = spec._possible_modes if spec.mode == "unknown" else [spec.mode]
    checks = _EngineChecks(spec.set_args(seed=1), "classification" in modes, "regression" in modes)
    run_checks(checks, f"{spec.name}() with the engine {spec._backend.name!r}", skip, allow_warnings)


def _classes(*counts: int, shift: float = 2, seed: int = 0) -> pl.DataFrame:
    """The classes a, b, ... of `y`, each shifted from the last, with unscaled and nominal predictors."""
    rng = np.random.default_rng(seed)
    codes = rng.permutation(np.repeat(np.arange(len(counts)), counts))
    x1, x2, x3 = (rng.normal(size=(len(codes), 3)) + shift * codes[:, None]).T
    y, g = np.array(list("abc"))[codes], np.random.default_rng(seed).choice(list("uvw"), len(codes))
    return pl.DataFrame({"x1": x1, "x2": x2 * 1000 + 5e4, "x3": x3, "y": y, "g": g})


def _amounts(seed: int = 0) -> pl.DataFrame:
    noise = np.random.default_rng(seed + 10).normal(size=200)
    return _classes(200, seed=seed).with_columns(
        y=100 + 20 * pl.col("x1") + 10 * (pl.col("g") == "v") + noise
    )


def _predict(fit: ti.ModelFit | ti.WorkflowFit, data: pl.DataFrame) -> pl.DataFrame:
    return fit.predict(data, "prob" if fit.classes else "numeric")


def _expect_finite(predictions: pl.DataFrame) -> None:
    expect(np.isfinite(predictions.to_numpy()).all(), "Some predictions are null or infinite.")


@attrs.frozen
class _EngineChecks:
    spec: ti.ModelSpec
    classifies: bool
    regresses: bool

    @cached_property
    def data(self) -> pl.DataFrame:
        return _classes(160, 40) if self.classifies else _amounts()

    @cached_property
    def fit(self) -> ti.ModelFit:
        return self.spec.fit("y ~ .", self.data)

    @cached_property
    def predictions(self) -> pl.DataFrame:
        return _predict(self.fit, self.data)

    def augmented(self, counts: tuple[int, ...], levels: list[str] | None) -> pl.DataFrame:
        """New rows with their checked probabilities, from a fit whose event is "b"."""
        train, test = (_classes(*counts, seed=seed) for seed in (0, 1))
        rows = self.spec.fit("y ~ .", ti.factor(train, "y", levels) if levels else train, event="b").augment(
            test
        )
        labels = ["b", *(level for level in levels or "a" if level != "b")]
        table = rows.select(rows.columns[1 : len(labels) + 1])
        expect(table.columns == [f".pred_{label}" for label in labels], f"The columns are {rows.columns}.")
        values = table.to_numpy()
        expect(((values >= 0) & (values <= 1)).all(), "Some probabilities are not between 0 and 1.")
        expect(np.allclose(values.sum(axis=1), 1, rtol=0, atol=1e-9), "The probabilities do not sum to 1.")
        chosen = np.array(labels)[
            values.argmax(axis=1) if len(labels) > 2 else (values[:, 0] < 0.5).astype(int)
        ]
        expect(rows[".pred_class"].to_list() == chosen.tolist(), "The class is not the likeliest one.")
        return rows

    def check_two_classes(self) -> None:
        """Probabilities must sum to 1, and be in the order of `problem.classes`."""
        for levels in (None, ["b", "a"], ["a", "b"]) if self.classifies else ():
            rows = self.augmented((160, 40), levels)
            auc = ti.roc_auc(rows, "y")[".estimate"].item()
            expect(auc > 0.8, f"The ROC AUC is {auc:.2f} on easy data with the levels {levels}.")

    def check_three_classes(self) -> None:
        """Probabilities must sum to 1, and be in the order of `problem.classes`."""
        if self.classifies and self.spec.name != "logistic_reg":
            rows = self.augmented((90, 60, 50), ["c", "a", "b"])
            accuracy = np.mean(rows[".pred_class"].to_numpy() == rows["y"].to_numpy())
            expect(accuracy > 0.7, f"The accuracy is {accuracy:.2f} on easy data.")

    def check_regression(self) -> None:
        """Predictions must be on the scale of the outcome."""
        if self.regresses:
            rows = self.spec.fit("y ~ .", _amounts()).augment(_amounts(1))
            expect(rows.columns[:2] == [".pred", ".resid"], f"The columns are {rows.columns}.")
            y, predicted, residuals = rows.select("y", ".pred", ".resid").to_numpy().T
            expect(np.allclose(y - predicted, residuals), "The residuals are not y - .pred.")
            explained = 1 - np.mean(residuals**2) / y.var()
            expect(explained > 0.6, f"R-squared is {explained:.2f} on easy data.")

    def check_importance_weights(self) -> None:
        """An engine that declares `takes_weights` must use them, whatever their scale."""
        if not self.classifies:
            return
        train, new = (_classes(160, 60, shift=0.5, seed=seed).select("x1", "x3", "y") for seed in (0, 1))

        def weighted(a: float, b: float) -> pl.DataFrame:
            return _predict(self.spec.fit("y ~ .", train, case_weights={"a": a, "b": b}), new)

        if not self.spec._backend.takes_weights:
            expect_error(lambda: weighted(1, 9), ti.ArgumentError, "cannot use case weights")
            return
        plain, small = _predict(self.spec.fit("y ~ .", train), new), weighted(2**-10, 9 * 2**-10)
        rise = np.mean((small[".pred_b"] - plain[".pred_b"]).to_numpy())
        expect(rise > 0.02, f"A weight of 9 raised a class's mean probability by only {rise:.3f}.")
        expect_equal(weighted(2**10, 9 * 2**10), small, 1e-4)

    def check_frequency_weights(self) -> None:
        """A frequency weight of n must equal n repeated rows."""
        data, counts = self.data, np.arange(self.data.height) % 3 + 1
        counted = self.spec.fit("y ~ .", data.with_columns(n=counts), case_weights=ti.frequency_weights("n"))
        repeated = self.spec.fit("y ~ .", data[np.repeat(np.arange(data.height), counts)])
        expect_equal(_predict(counted, data), _predict(repeated, data), 1e-4)

    def check_repeatable(self) -> None:
        """The same seed must give the same fit, and fitting must leave the specification unchanged."""
        before, results = repr(self.spec), []
        expect_equal(_predict(self.spec.fit("y ~ .", self.data), self.data), self.predictions)
        for _ in range(2):
            ti.set_seed(5)
            fit = ti.workflow(ti.recipe("y ~ ."), self.spec.set_args(seed=None)).fit(self.data)
            results.append(_predict(fit, self.data))
        expect_equal(results[0], results[1])
        expect(repr(self.spec) == before, "The specification changed.")

    def check_stateless(self) -> None:
        """Another fit must not change the predictions of an earlier one."""
        expected = _predict(fit := self.spec.fit("y ~ .", self.data), self.data)
        self.spec.fit("y ~ .", self.data.with_columns(-pl.col("x1")))
        expect_equal(_predict(fit, self.data), expected)

    def check_repr(self) -> None:
        """A specification must print its library, and a fit its model."""
        expect(
            self.spec._backend.library in repr(self.spec) and self.spec.name in repr(self.fit), repr(self.fit)
        )

    def check_columns(self) -> None:
        """The order and the names of the columns must not matter."""
        backwards = self.data.select(self.data.columns[::-1])
        odd = self.data.rename({"x1": "a<b", "x2": "^[c]$", "x3": "*"})
        expect_equal(_predict(self.fit, backwards), self.predictions)
        expect_equal(_predict(self.spec.fit("y ~ x1 + x2 + x3 + g", backwards), self.data), self.predictions)
        expect_equal(_predict(self.spec.fit("y ~ .", odd), odd), self.predictions)

    def check_batches(self) -> None:
        """A row must be predicted the same in a batch of any size."""
        expected = self.fit.augment(self.data)
        for rows in (0, 1):
            expect_equal(self.fit.augment(self.data.head(rows)), expected.head(rows), 1e-5)
        expect_equal(self.fit.augment(self.data.lazy()).collect(), expected, 1e-5)

    def check_pickling(self) -> None:
        """A fit must survive pickling."""
        expect_equal(pickled(self.fit).augment(self.data), self.fit.augment(self.data))

    def check_saving(self) -> None:
        """An engine with a saved name must predict the same after save() and load()."""
        if saved_name(self.spec._backend) or saved_name(self.fit.engine_fit):
            expect_equal(reloaded(self.fit).augment(self.data), self.fit.augment(self.data))

    def check_missing_values(self) -> None:
        """Missing predictors must be treated as `missing` declares."""
        with_nulls, missing = self.data.with_columns(pl.col("x1").shift(3)), self.spec._backend.missing
        if missing == "refuse":
            expect_error(
                lambda: self.spec.fit("y ~ .", with_nulls),
                ti.DataError,
                "missing values in 'x1'.*step_impute",
            )
        with warnings.catch_warnings():
            if missing == "drop":
                warnings.filterwarnings("ignore", ".*missing values in 'x1'")
            fit = self.fit if missing == "refuse" else self.spec.fit("y ~ .", with_nulls)
        _expect_null_predictions(fit, with_nulls, 0 if missing == "allow" else 3, "'x1'")

    def check_new_levels(self) -> None:
        """A new level must give null and a warning, unless a step has made room for it."""
        new = self.data.head(2)
        nulls = 0 if self.spec._backend.takes_raw_columns else 1
        _expect_null_predictions(self.fit, new.with_columns(g=pl.Series(["z", "u"])), nulls, "new level 'z'")
        fit = ti.workflow(ti.recipe("y ~ .").step_novel().step_unknown(), self.spec).fit(self.data)
        _expect_finite(_predict(fit, new.with_columns(g=pl.Series(["z", None]))))

    def check_constant_column(self) -> None:
        """A constant column must not stop the fit."""
        padded = self.data.with_columns(constant=3.0)
        _expect_finite(_predict(self.spec.fit("y ~ .", padded), padded))


def _expect_null_predictions(fit: ti.ModelFit, data: pl.DataFrame, count: int, cause: str) -> None:
    with collected_warnings() as caught:
        found = _predict(fit, data).to_series().null_count()
    expect(found == count, f"{found} predictions are null, not {count}.")
    expect([cause in str(each) for each in caught] == [True] * bool(count), f"The warnings are {caught}.")
