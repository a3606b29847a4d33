import attrs
import polars as pl

import tidyimb as ti
from tests.helpers import ignore_warnings
from tests.tuning.examples import FOLDS, ROWS
from tidyimb.tuning.execution.folds import folds_of
from tidyimb.tuning.execution.run import run_trials
from tidyimb.tuning.execution.trials import Trial


def statuses(table):
    return [[trial.status for trial in row] for row in table.trials]


@ignore_warnings
def test_only_the_trials_that_have_not_been_run_are_run():
    flow = ti.workflow(ti.recipe("y ~ .", ROWS).step_smote(neighbors=ti.tune(), seed=1), ti.logistic_reg())
    whole = flow.tune_grid(FOLDS, grid=pl.DataFrame({"neighbors": [2, 500, 3]}), seed=1)._table
    assert statuses(whole) == [["done", "done", "failed"]] * 3

    part = whole.take([0]).with_candidates(whole.study.grid[1:])
    part = attrs.evolve(part, trials=[*part.trials[:2], [Trial()] * 3])
    assert statuses(part) == [["done", "not run", "not run"]] * 2 + [["not run"] * 3]
    (finished,) = run_trials([part], folds_of(FOLDS))
    assert statuses(finished) == statuses(whole)
    assert finished.trials[0][0] is whole.trials[0][0]
    assert (finished.estimates[:, :2] == whole.estimates[:, :2]).all()
