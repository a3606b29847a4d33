"""Requests that cannot fit are refused."""

import pytest

import tidyimb as ti
from tests.helpers import sampled, simulated
from tests.samplers.test_properties import OVER, data_for

GROWING = [*OVER, "rose", "smote_enn", "smote_tomek"]
ABSURD = [
    *((step, {"over_ratio": ratio}, "Lower over_ratio") for step in GROWING for ratio in (1e9, 1e308)),
    *(
        ("dmwr_smote", {name: size}, "Lower perc_over")
        for name in ("perc_over", "perc_under")
        for size in (1e12, 1e308)
    ),
    ("enn", {"neighbors": 50_000}, "neighbours, so ask for fewer"),
    ("enn", {"neighbors": 10**9, "all_k": True}, "neighbours, so ask for fewer"),
    ("ncl", {"neighbors": 50_000}, "neighbours, so ask for fewer"),
    ("smote", {"neighbors": 10**9}, "Set neighbors=39999 or less"),
    ("bsmote", {"danger_neighbors": 90_000}, "neighbours, so ask for fewer"),
    ("nearmiss", {"version": 3, "shortlist": 10**9}, "neighbours, so ask for fewer"),
    ("instance_hardness", {"trees": 10**9}, "`trees`"),
]


@pytest.mark.parametrize(("step", "arguments", "message"), ABSURD)
def test_an_absurd_request_is_refused(step, arguments, message):
    data = data_for(step, 60_000, 40_000)
    with pytest.raises(ti.TidyimbError, match=message):
        sampled(data, step, **arguments)


def test_enn_stops_by_itself_however_many_passes_are_allowed():
    data = simulated(200, 40)
    assert sampled(data, "enn", times=10**30).equals(sampled(data, "enn", times=100))
