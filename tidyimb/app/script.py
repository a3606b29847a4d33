"""The code that gives the numbers on screen. It is only shown, never run."""

from collections.abc import Iterable

from tidyimb.app.choices import CLASS_METRICS, MODELS, PROBABILITY_METRICS, STRATEGIES
from tidyimb.app.settings import TEST_ROWS, Experiment
from tidyimb.metrics.metric import Metric


def script(experiment: Experiment, threshold: float) -> str:
    seed, step = experiment.seed, STRATEGIES[experiment.strategy].call
    population = (
        f'prevalence={experiment.prevalence}, boundary="{experiment.shape}", noise={experiment.noise}'
    )
    return f"""\
import tidyimb as ti

population = dict({population})
train = ti.simulate_imbalanced({experiment.rows}, **population, seed={seed})
test = ti.simulate_imbalanced({TEST_ROWS}, **population, seed={experiment.test_seed})

rec = ti.recipe("class ~ ."){"" if step is None else f".{step.text(seed)}"}
model = ti.{MODELS[experiment.model].call.text(seed)}
post = ti.tailor().adjust_probability_threshold({threshold})
predictions = ti.workflow(rec, model, post).fit(train).augment(test)

metrics = ti.metric_set(
    {_metric_names(CLASS_METRICS)},
    {_metric_names(PROBABILITY_METRICS)},
)
print(ti.conf_mat(predictions, "class"))
print(metrics(predictions, "class"))
"""


def _metric_names(metrics: Iterable[Metric]) -> str:
    return ", ".join(f"ti.{metric.name}" for metric in metrics)
