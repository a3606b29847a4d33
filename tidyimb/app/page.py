"""The page's layout and controls."""

from importlib.resources import files

from htmltools import HTML, Tag, tags
from shiny import ui

from tidyimb.app.settings import MENUS, NUMBER_CONTROLS


def page() -> Tag:
    style = (files(__package__) / "style.css").read_text(encoding="utf-8")
    return ui.page_bootstrap(
        # The empty icon saves the browser from asking for one.
        ui.head_content(tags.link(rel="icon", href="data:,"), tags.style(HTML(style))),
        tags.div(
            _controls(),
            tags.main(
                ui.output_ui("guidance"),
                ui.output_ui("balanced", container=tags.section),
                ui.output_ui("imbalanced", container=tags.section),
            ),
            class_="explorer",
        ),
        title="Explore class imbalance · tidyimb",
        lang="en",
    )


def _controls() -> Tag:
    seed = NUMBER_CONTROLS["seed"]
    return tags.aside(
        tags.h1("Explore class imbalance"),
        tags.fieldset(
            tags.legend("Simulated data"),
            _slider("percent", "the share of events", post="%"),
            _slider("rows", "a quarter is held out"),
            _slider("noise", "how far classes overlap"),
            _menu("shape"),
            tags.div(
                ui.input_numeric(
                    "seed", seed.label, seed.default, min=seed.low, max=seed.high, step=seed.step
                ),
                ui.input_action_button("new_sample", "New sample"),
                class_="sample",
            ),
        ),
        tags.fieldset(
            tags.legend("Classifier"),
            _menu("model"),
            _menu("strategy"),
            _slider("threshold", "lowest p for an event"),
        ),
        aria_label="Settings",
    )


def _slider(name: str, hint: str, post: str | None = None) -> Tag:
    control = NUMBER_CONTROLS[name]
    label = tags.span(control.label, " ", tags.small(hint))
    return ui.input_slider(
        name, label, control.low, control.high, control.default, step=control.step, post=post
    )


def _menu(name: str) -> Tag:
    return ui.input_select(name, MENUS[name].label, dict(MENUS[name].options))
