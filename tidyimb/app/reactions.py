"""How one student's page follows its controls."""

from htmltools import TagChild, tags
from shiny import Inputs, Outputs, Session, reactive, render, ui

from tidyimb.app.choices import STRATEGIES
from tidyimb.app.fitting import Obstacle
from tidyimb.app.panel import notice, panel
from tidyimb.app.settings import CONTROLS, SCALES, Experiment, read_controls
from tidyimb.core.errors import ArgumentError


def react(input: Inputs, output: Outputs, session: Session) -> None:
    @reactive.calc
    def settings() -> tuple[Experiment, float] | Obstacle:
        try:
            return read_controls({name: input[name]() for name in CONTROLS})
        except ArgumentError as error:
            return Obstacle(str(error))

    @render.ui
    def guidance() -> TagChild:
        if isinstance(chosen := settings(), Obstacle):
            return notice(chosen)
        return tags.p(STRATEGIES[chosen[0].strategy].guidance)

    @render.ui
    def balanced() -> TagChild:
        if isinstance(chosen := settings(), Obstacle):
            return None
        experiment, threshold = chosen
        return panel("Balanced", experiment.balanced(), threshold)

    @render.ui
    def imbalanced() -> TagChild:
        return None if isinstance(chosen := settings(), Obstacle) else panel("Imbalanced", *chosen)

    @reactive.effect
    @reactive.event(input.new_sample)
    def draw_new_sample() -> None:
        ui.update_numeric("seed", value=next_seed(input.seed()))


def next_seed(current: object) -> float:
    scale = SCALES["seed"]
    try:
        return scale.read(current) % scale.high + 1
    except ArgumentError:
        return scale.default
