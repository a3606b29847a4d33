import re

import attrs
import numpy as np
import pytest

import tidyimb as ti
from tests.helpers import assert_same_values, score
from tests.persist.outside import assert_only_public_names, read_page, run_page
from tidyimb.testing import check_engine


@pytest.fixture(scope="module")
def page():
    with run_page("own-engines") as module:
        yield vars(module)


def died(fit, data):
    return fit.predict(data, "prob")[".pred_Died"]


def test_the_page_uses_only_public_names():
    assert_only_public_names("own-engines")


def test_the_tables_name_real_members():
    members = {*dir(ti.Engine), *ti.Engine.__annotations__, *dir(ti.EngineFit), *dir(ti.Problem)}
    tables = read_page("own-engines").partition("## What you can define")[2]
    listed = re.findall(r"`(\w+)", " ".join(re.findall(r"^\| (`.*?) \|", tables, re.MULTILINE)))
    assert len(listed) > 20
    assert set(listed) <= members


@pytest.mark.parametrize("weights", [None, {"Died": 3}])
def test_without_penalty_or_smoothing_it_is_glm(page, weights):
    ours, glm = (
        ti.workflow(page["rec"].add_case_weights(weights), spec).fit(page["data"]).augment(page["data"])
        for spec in (ti.logistic_reg().set_engine(page["Smoothed"]()), ti.logistic_reg())
    )
    assert_same_values(ours, glm, atol=1e-5)


def test_a_sampler_and_weights_reach_it(page):
    data = page["data"]
    assert score(page["auc"]) > 0.65
    assert died(ti.workflow(page["rec"], page["spec"]).fit(data), data).mean() < 0.3
    assert died(page["sampled"], data).mean() > 0.45
    assert died(page["weighted"], data).mean() > 0.45


def test_weights_are_refused_unless_declared(page):
    class Unweighted(page["Smoothed"]):
        takes_weights = False

    with pytest.raises(ti.ArgumentError, match="'smoothed', this model cannot use case weights"):
        ti.workflow(page["rec"].add_case_weights(), page["spec"].set_engine(Unweighted())).fit(page["data"])


def test_its_argument_can_be_tuned(page):
    data = page["data"]
    with pytest.raises(ti.ArgumentError, match="tune.*'smoothing'"):
        page["tunable"].fit(data)
    # An unpenalised intercept makes the mean probability equal the mean target.
    share = np.mean((data["Survival"] == "Died").to_numpy())
    assert died(page["tuned"], data).mean() == pytest.approx(0.5 * share + 0.25, abs=1e-5)


def test_it_gives_its_argument_a_default_range(page):
    tried = page["results"].collect_metrics()["smoothing"]
    assert (tried.min(), tried.max(), tried.n_unique()) == (0, 0.3, 4)


def test_its_errors_name_the_model(page):
    with pytest.raises(ti.ArgumentError, match=r"logistic_reg\(\): This engine has only a ridge"):
        page["spec"].set_args(mixture=1).fit("Survival ~ .", page["data"])
    with pytest.raises(ti.ArgumentError, match="Did you mean 'smoothing'"):
        page["spec"].set_args(smooth=0.1)


def test_it_is_listed_and_chosen_by_name(page):
    assert ti.show_engines("logistic_reg")["engine"].to_list() == ["glm", "glmnet", "smoothed"]
    assert isinstance(ti.logistic_reg(engine="smoothed")._backend, page["Smoothed"])
    with pytest.raises(ti.ArgumentError, match="Did you mean 'smoothed'"):
        ti.logistic_reg(engine="smooth")
    with pytest.raises(ti.ArgumentError, match="cannot be 'smoothed'"):
        ti.multinom_reg(engine="smoothed")


def test_a_built_in_engine_is_not_replaced():
    class Glm(ti.Engine):
        name = "glm"

    with pytest.warns(ti.TidyimbWarning, match="'glm' is built in"):
        ti.register_engine("logistic_reg")(Glm)
    assert not isinstance(ti.logistic_reg()._backend, Glm)


@pytest.mark.parametrize(
    ("model", "members", "message"),
    [
        ("logistic", {"name": "a"}, "Did you mean 'logistic_reg'"),
        (ti.logistic_reg, {"name": "a"}, "must be the name of a model"),
        ("balanced_bagging", {"name": "a"}, "has no engine of its own"),
        ("logistic_reg", {}, "that has a `name`"),
        ("logistic_reg", {"name": "a", "modes": ("regression",)}, "has the modes"),
    ],
)
def test_a_bad_registration(model, members, message):
    with pytest.raises(ti.ArgumentError, match=message):
        ti.register_engine(model)(type("Own", (ti.Engine,), members))


class Faulty(ti.Engine):
    """A linear model by least squares, with one mistake."""

    name = "faulty"
    intercept_column = True

    def __init__(self, fault):
        self.fault, self.shared = fault, {}
        self.takes_weights, self.counts_frequencies = fault == "weights", fault == "frequencies"

    def fit(self, problem, arguments):
        targets = np.eye(len(problem.classes))[problem.codes] if problem.classes else problem.y
        if self.fault == "random":
            targets = targets + np.random.default_rng().normal(0, 0.01, targets.shape)
        if self.fault == "warns":
            np.log(np.zeros(1))
        if self.fault == "singular" and np.linalg.matrix_rank(problem.x) < problem.x.shape[1]:
            raise np.linalg.LinAlgError
        learned = self.shared if self.fault == "state" else {}
        learned["slopes"] = np.linalg.lstsq(problem.x, targets)[0]
        return FaultyFit(learned, self.fault, (lambda: 0) if self.fault == "closure" else None)


@attrs.frozen(eq=False)
class FaultyFit(ti.EngineFit):
    learned: dict
    fault: str
    extra: object

    def predict(self, x):
        scores = (x - x.mean(axis=0) * (self.fault == "batch")) @ self.learned["slopes"]
        if scores.ndim == 1:
            return scores / 2 if self.fault == "scale" else scores
        odds = np.exp(scores[:, ::-1] if self.fault == "order" else scores)
        return odds / (odds.sum(axis=1, keepdims=True) + (self.fault == "sum"))


def check_faulty(fault):
    check_engine(ti.null_model().set_engine(Faulty(fault)))


def test_the_checks_pass_without_a_fault():
    check_faulty("none")


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("order", "three_classes: .*accuracy.*two_classes: .*ROC AUC"),
        ("sum", "do not sum to 1"),
        ("scale", "regression: .*R-squared"),
        ("weights", "importance_weights: .*by only 0.000"),
        ("frequencies", "frequency_weights: "),
        ("random", "repeatable: "),
        ("state", "stateless: "),
        ("batch", "batches: "),
        ("closure", "pickling: "),
        ("singular", "constant_column: .*LinAlgError"),
        ("warns", "Unexpected warning: divide by zero"),
    ],
)
def test_the_checks_find_a_fault(fault, message):
    with pytest.raises(AssertionError, match=f"(?s)with the engine 'faulty' failed.*{message}"):
        check_faulty(fault)
