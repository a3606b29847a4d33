"""Draw docs/static/strategies.png, the picture in the README, from the bundled credit data."""

from pathlib import Path

from plotnine import element_text, theme

import tidyimb as ti

folds = ti.vfold_cv(ti.datasets.credit_data(), v=5, strata="Status", seed=1)
recipe = ti.recipe("Status ~ .").step_impute_median().step_impute_mode().step_dummy().step_normalize()
metrics = ti.metric_set(ti.average_precision, ti.f_meas, ti.brier_class)
comparison = ti.compare_strategies(recipe, folds, metrics=metrics, seed=1)

plot = ti.autoplot(comparison) + theme(figure_size=(8, 3.2), axis_title=element_text(size=9))
plot.save(Path(__file__).parents[1] / "docs" / "static" / "strategies.png", dpi=110, verbose=False)
