import re
from pathlib import Path

import numpy as np
import pytest

import tidyimb as ti
from tests.helpers import assert_same_values, score

PAGE = (Path(__file__).parents[2] / "docs" / "own-engines.md").read_text(encoding="utf-8")
CODE = "\n".join(re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL))


@pytest.fixture(scope="module")
def page():
    ti.set_seed(1)
    variables = {"__name__": __name__}
    exec(CODE, variables)
    return variables


def died(fit, data):
    return fit.predict(data, "prob")[".pred_Died"]


def test_the_page_uses_only_public_names():
    assert "from tidyimb" not in CODE
    assert set(re.findall(r"\bti\.(\w+)", PAGE)) <= set(ti.__all__)


def test_the_tables_name_real_members():
    members = {*dir(ti.Engine), *ti.Engine.__annotations__, *dir(ti.EngineFit), *dir(ti.Problem)}
    listed = re.findall(r"`(\w+)", " ".join(re.findall(r"^\| (`.*?) \|", PAGE, re.MULTILINE)))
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


def test_its_errors_name_the_model(page):
    with pytest.raises(ti.ArgumentError, match=r"logistic_reg\(\): This engine has only a ridge"):
        page["spec"].set_args(mixture=1).fit("Survival ~ .", page["data"])
    with pytest.raises(ti.ArgumentError, match="Did you mean 'smoothing'"):
        page["spec"].set_args(smooth=0.1)
