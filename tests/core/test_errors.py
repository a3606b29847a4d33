import pytest

import tidyimb as ti
from tests.helpers import simulated

DATA = simulated(30, 10)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (
            lambda: ti.recipe("y ~ .").step_smote(neighbours=3),
            r"step_smote\(\) has no.*Did you mean 'neighbors'",
        ),
        (lambda: ti.initial_split(DATA, stratify="y"), "Did you mean 'strata'"),
        (lambda: ti.accuracy(DATA, "y", estimat="y"), "Did you mean 'estimate'"),
        (lambda: ti.logistic_reg().set_engine("gml"), "Did you mean 'glm'"),
        (lambda: ti.logistic_reg().set_engine("glm", max_it=3), "Did you mean 'maxit'"),
        (lambda: ti.logistic_reg().set_args(penalti=3), "Did you mean 'penalty'"),
        (lambda: ti.recipe("Y ~ .", DATA), "no column 'Y'. Did you mean 'y'"),
        (
            lambda: ti.recipe("y ~ .").step_smote(over_ratio=-1),
            r"step_smote\(\): `over_ratio`.*above 0, not -1",
        ),
        (lambda: ti.recipe("y ~ .").step_smote(0.5), "not with 0.5. Pass other arguments by keyword"),
        (lambda: ti.recipe("y ~ .").step_normalize(ti.all_numeric), r"Did you mean all_numeric\(\)"),
        (lambda: ti.workflow("y ~ .", ti.logistic_reg), "logistic_reg, not yet called"),
        (lambda: ti.predict(ti.logistic_reg(), DATA), r"Call fit\(\) on it first"),
        (lambda: ti.bake(ti.recipe("y ~ ."), DATA), r"Call prep\(\) on it first"),
        (lambda: ti.logistic_reg().fit("y ~ .", ti.initial_split(DATA)), r"training\(\) or testing\(\)"),
        (lambda: ti.workflow("y ~ .", ti.logistic_reg()).predict(DATA), r"Call fit\(\) on it first"),
        (lambda: ti.recipe("y ~ .").bake(DATA), r"Call prep\(\) on it first"),
        (lambda: ti.accuracy(DATA), "truth="),
        (lambda: ti.factor(DATA.lazy(), "Y"), "Did you mean 'y'"),
        (lambda: ti.workflow("y ~ log(x1)").add_model(ti.logistic_reg(), "y ~ ."), r"discard 'log\(x1\)'"),
        (lambda: ti.recipe("y ~ .^2"), "plain column names"),
        (lambda: ti.autoplot(DATA), "no plot for a DataFrame"),
    ],
)
def test_mistakes_get_a_pointer(call, message):
    with pytest.raises(ti.TidyimbError, match=message):
        call()


def test_warnings_point_at_the_users_line():
    with pytest.warns(ti.TidyimbWarning) as caught:
        ti.recipe("y ~ .", DATA.with_columns(x1=1.0)).step_normalize().prep()
    assert caught[0].filename == __file__
