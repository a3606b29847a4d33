"""Shiny's server function, which updates one page when its controls change."""

from htmltools import TagChild, tags
from shiny import Inputs, Outputs, Session, reactive, render, ui

from tidyimb.app.choices import STRATEGIES
from tidyimb.app.fitting import Failure
from tidyimb.app.panel import notice, panel
from tidyimb.app.settings import CONTROLS, NUMBER_CONTROLS, Experiment, read_controls
from tidyimb.core.errors import ArgumentError


def server(input: Inputs, output: Outputs, session: Session) -> None:
    @reactive.calc
    def settings() -> tuple[Experiment, float] | Failure:
        try:
            return read_controls({name: input[name]() for name in CONTROLS})
        except ArgumentError as error:
            return Failure(str(error))

    @render.ui
    def guidance() -> TagChild:
        if isinstance(chosen := settings(), Failure):
            return notice(chosen)
        return tags.p(STRATEGIES[chosen[0].strategy].guidance)

    @render.ui
    def balanced() -> TagChild:
        if isinstance(chosen := settings(), Failure):
            return None
        experiment, threshold = chosen
        return panel("Balanced", experiment.balanced(), threshold)

    @render.ui
    def imbalanced() -> TagChild:
        return None if isinstance(chosen := settings(), Failure) else panel("Imbalanced", *chosen)

    @reactive.effect
    @reactive.event(input.new_sample)
    def draw_new_sample() -> None:
        ui.update_numeric("seed", value=next_seed(input.seed()))


def next_seed(current: object) -> float:
    control = NUMBER_CONTROLS["seed"]
    try:
        return control.read(current) % control.high + 1
    except ArgumentError:
        return control.default
