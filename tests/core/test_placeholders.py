import polars as pl
import pytest

import tidyimb as ti
from tests.helpers import simulated
from tidyimb.core.placeholders import SearchRange, find_placeholders


def tunable_workflow():
    recipe = ti.recipe("y ~ .").step_smote(over_ratio=ti.tune(), neighbors=ti.tune("k"), seed=1)
    model = ti.logistic_reg().set_engine("glm", maxit=ti.tune())
    return ti.workflow(recipe, model).add_case_weights({"b": ti.tune("w")})


def test_one_walk_finds_placeholders_in_steps_engines_and_weights():
    found = {placeholder.id: placeholder for placeholder in find_placeholders(tunable_workflow())}
    assert list(found) == ["over_ratio", "k", "maxit", "w"]
    assert found["k"].argument == "neighbors"
    assert found["k"].search == SearchRange(1, 10, whole=True)


def test_a_finalized_workflow_fits_like_one_written_with_the_values():
    data = simulated(60, 15)
    values = pl.DataFrame({"over_ratio": 0.5, "k": 3, "maxit": 30, "w": 2.0, ".config": "any"})
    recipe = ti.recipe("y ~ .").step_smote(over_ratio=0.5, neighbors=3, seed=1)
    direct = ti.workflow(recipe, ti.logistic_reg()).add_case_weights({"b": 2}).fit(data)
    assert ti.finalize_workflow(tunable_workflow(), values).fit(data).tidy().equals(direct.tidy())


def test_placeholders_block_a_fit():
    with pytest.raises(ti.ArgumentError, match="tune.*'over_ratio', 'k'"):
        tunable_workflow().fit(simulated(60, 15))
    with pytest.raises(ti.ArgumentError, match="'penalty'"):
        ti.logistic_reg(penalty=ti.tune()).fit("y ~ .", simulated(60, 15))


def test_filled_values_are_checked():
    with pytest.raises(ti.ArgumentError, match="`neighbors` must be a whole number"):
        tunable_workflow().finalize_workflow({"k": 0.5})
    with pytest.raises(ti.ArgumentError, match="Did you mean 'over_ratio'"):
        tunable_workflow().finalize_workflow({"overratio": 0.5})
