import numpy as np
import polars as pl
import pytest
import sklearn
from sklearn import model_selection as ms
from sklearn.calibration import CalibratedClassifierCV
from sklearn.feature_selection import RFECV
from sklearn.linear_model import LogisticRegression

import tidyimb as ti
from tests.helpers import ignore_warnings, simulated
from tidyimb.data.relations import RelatedBy

DATA = simulated(90, 30).with_columns(
    who=pl.Series(np.random.default_rng(1).integers(25, size=120)).cast(str)
)
X, Y, WHO = DATA.select("x1", "x2"), DATA["y"].to_numpy(), DATA["who"].to_numpy()
GROUPED = RelatedBy(group="who")


def pairs_of(resamples):
    return [(split.analysis_rows.tolist(), split.assessment_rows.tolist()) for split in resamples]


@pytest.mark.parametrize(
    ("cv", "related_by"),
    [
        (ms.KFold(4), RelatedBy()),
        (ms.RepeatedStratifiedKFold(n_splits=3, n_repeats=2, random_state=1), RelatedBy()),
        (ms.StratifiedShuffleSplit(3, train_size=0.5, test_size=0.2, random_state=1), RelatedBy()),
        (ms.PredefinedSplit(np.arange(120) % 3 - 1), RelatedBy()),
        (ms.GroupKFold(3), GROUPED),
        (ms.StratifiedGroupKFold(3, shuffle=True, random_state=1), GROUPED),
        (ms.GroupShuffleSplit(2, random_state=1), GROUPED),
        (ms.LeaveOneGroupOut(), GROUPED),
        (ms.TimeSeriesSplit(3, gap=4, max_train_size=40), RelatedBy(in_row_order=True, gap=4)),
    ],
    ids=lambda value: type(value).__name__,
)
def test_a_splitter_gives_its_own_rows_and_says_how_they_are_related(cv, related_by):
    resamples = ti.sklearn_resamples(DATA.to_pandas(), cv, outcome="y", group=related_by.group)
    expected = cv.split(X, Y, WHO if related_by.group else None)
    assert pairs_of(resamples) == [(fitted.tolist(), held.tolist()) for fitted, held in expected]
    assert resamples[0]._related_by == related_by


@pytest.mark.filterwarnings("ignore:The groups parameter is ignored")
@pytest.mark.parametrize(
    ("cv", "options", "message"),
    [
        (5, {}, "must be a splitter"),
        (ms.KFold, {}, "must be a splitter"),
        (ms.GroupKFold(), {}, "GroupKFold: It needs groups"),
        (ms.LeaveOneGroupOut(), {}, "It needs groups"),
        (ms.StratifiedKFold(), {}, "`outcome=`"),
        (ms.StratifiedGroupKFold(), {"group": "who"}, "`outcome=`"),
        (ms.KFold(), {"group": "who"}, "one 'who' on both sides"),
        (ms.GroupKFold(40), {"group": "who"}, "number of groups"),
        (ms.LeavePOut(20), {}, "over the limit"),
        (ms.PredefinedSplit([0, 1] * 100), {}, "the data have rows 0 to 119"),
    ],
)
def test_bad_splitters(cv, options, message):
    with pytest.raises(ti.TidyimbError, match=message):
        ti.sklearn_resamples(DATA, cv, **options)


@pytest.mark.parametrize("routing", [False, True])
@pytest.mark.parametrize(
    "use",
    [
        lambda model, cv: ms.cross_val_score(model, X, Y, cv=cv),
        lambda model, cv: ms.cross_val_predict(model, X.to_pandas(), Y, cv=cv, method="predict_proba"),
        lambda model, cv: (
            ms.GridSearchCV(model, {"C": [0.01, 1]}, cv=cv).fit(X, Y).cv_results_["mean_test_score"]
        ),
        lambda model, cv: sklearn.clone(CalibratedClassifierCV(model, cv=cv)).fit(X, Y).predict_proba(X),
        lambda model, cv: RFECV(model, cv=cv).fit(X.rows(), Y).cv_results_["mean_test_score"],
    ],
)
def test_resamples_serve_as_cv(use, routing):
    folds = ti.group_vfold_cv(DATA, "who", 3, strata="y")
    with sklearn.config_context(enable_metadata_routing=routing):
        np.testing.assert_allclose(
            use(LogisticRegression(), folds), use(LogisticRegression(), pairs_of(folds))
        )


def test_cv_refuses_other_rows_and_skips_the_apparent_resample():
    resamples = ti.bootstraps(DATA, 2, apparent=True)
    assert len(ms.cross_val_score(LogisticRegression(), X, Y, cv=resamples)) == resamples.get_n_splits() == 2
    with pytest.raises(ti.DataError, match="`X` has 100 rows, but these resamples were made from 120"):
        ms.cross_val_score(LogisticRegression(), X[:100], Y[:100], cv=resamples)


@ignore_warnings
def test_groups_reach_the_inner_splits_of_a_workflow():
    """Copies of noise rows, which a nearest neighbour predicts perfectly unless they stay together."""
    data = simulated(70, 30, shift=0).with_row_index("who")[np.repeat(np.arange(100), 4)]
    x, y, who = data.select("x1", "x2"), data["y"], data["who"].to_numpy()
    tailor = ti.tailor(seed=1).adjust_probability_calibration()
    model = ti.as_sklearn(ti.workflow("y ~ .", ti.nearest_neighbor(neighbors=3), tailor))

    def spread(fit):
        return np.ptp(fit.predict_proba(x)[:, 0])

    assert spread(model.fit(x, y)) > 0.9
    assert spread(model.fit(x, y, groups=who)) < 0.4
    options = {"cv": ms.GroupKFold(2), "params": {"groups": who}, "return_estimator": True}
    fits = ms.cross_validate(model, x, y, groups=who, **options)["estimator"]
    with sklearn.config_context(enable_metadata_routing=True):
        fits += ms.cross_validate(model, x, y, **options)["estimator"]
    assert max(map(spread, fits)) < 0.5
    with pytest.raises(ti.DataError, match="`groups` has 3"):
        model.fit(x, y, groups=[1, 2, 3])
