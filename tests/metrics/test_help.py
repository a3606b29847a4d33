"""What `help` shows for a metric."""

import inspect
import pickle
import pydoc

import pytest

import tidyimb as ti

METRICS = [getattr(ti, name) for name in ti.__all__ if isinstance(getattr(ti, name), ti.Metric)]


@pytest.mark.parametrize("metric", METRICS, ids=repr)
def test_help_has_every_argument_and_the_direction(metric):
    text = pydoc.plain(pydoc.render_doc(metric))
    assert f"{metric.name}(data" in text
    assert all(f"  {name}: " in text for name in inspect.signature(metric).parameters)
    assert f"{metric._better} is better" in " ".join(text.split()).lower()


def test_each_has_only_its_own_options():
    f2 = ti.metric_tweak("f2", ti.f_meas, beta=2)
    assert inspect.signature(pickle.loads(pickle.dumps(f2))).parameters["beta"].default == 2
    assert inspect.signature(ti.f_meas_vec).parameters["beta"].default == 1
    assert not {"beta", "options"} & set(inspect.signature(ti.recall).parameters)
    assert "event" not in inspect.signature(ti.rmse_vec).parameters
    assert pickle.loads(pickle.dumps(ti.recall_vec)) is ti.recall_vec
