"""The page's layout and controls. Its script, `static/app.js`, then fetches the results."""

from collections.abc import Mapping, Sequence

from htmltools import Tag, tags

from tidyimb.app.settings import MENUS, NUMBER_CONTROLS

Values = Mapping[str, float | str]


def page(values: Values, link_problems: Sequence[str]) -> str:
    head = tags.head(
        tags.meta(charset="utf-8"),
        tags.meta(name="viewport", content="width=device-width, initial-scale=1"),
        tags.title("Explore class imbalance · tidyimb"),
        tags.link(rel="icon", href="data:,"),  # saves the browser from asking for one
        tags.link(rel="stylesheet", href="style.css"),
        tags.script(src="app.js", type="module"),
    )
    problems = [tags.p(problem) for problem in link_problems]
    main = tags.main(
        tags.div(tags.span(), id="status", role="status"),
        tags.noscript("This page needs JavaScript."),
        tags.div(problems, id="link-problems", class_="notice", role="alert") if problems else None,
        tags.div(id="results", aria_busy="true"),
    )
    body = tags.body(tags.aside(tags.h1("Explore class imbalance"), _controls(values)), main)
    return f"<!doctype html>\n{tags.html(head, body, lang='en')}"


def _controls(values: Values) -> Tag:
    return tags.form(
        tags.fieldset(
            tags.legend("Simulated data"),
            _slider("percent", values, "The share of rows that are events", unit="%"),
            _slider("rows", values, "How much the model learns from"),
            _slider("noise", values, "How far the classes overlap"),
            _menu("shape", values),
            _sample(values),
        ),
        tags.fieldset(
            tags.legend("Classifier"),
            _menu("model", values),
            _menu("strategy", values),
            _slider("threshold", values, "The lowest probability for an event"),
        ),
        aria_label="Settings",
        autocomplete="off",  # or the browser would restore its own values over those of the address
    )


def _slider(name: str, values: Values, hint: str, unit: str = "") -> Tag:
    return tags.div(
        tags.label(NUMBER_CONTROLS[name].label, for_=name),
        tags.span(id=f"{name}-shown", class_="shown", aria_hidden="true"),
        _number_input(name, values, type="range", data_unit=unit, aria_describedby=f"{name}-hint"),
        tags.small(hint, id=f"{name}-hint"),
        class_="control",
    )


def _sample(values: Values) -> Tag:
    return tags.div(
        tags.label(NUMBER_CONTROLS["seed"].label, for_="seed"),
        _number_input("seed", values, type="number", required=""),
        tags.button("New", type="button", id="new-sample", aria_label="New sample"),
        class_="control",
    )


def _number_input(name: str, values: Values, **attributes: str) -> Tag:
    control = NUMBER_CONTROLS[name]
    return tags.input(
        {**attributes},
        id=name,
        name=name,
        min=control.low,
        max=control.high,
        step=control.step,
        value=values[name],
    )


def _menu(name: str, values: Values) -> Tag:
    options = [
        tags.option(label, value=value, selected=value == values[name])
        for value, label in MENUS[name].options.items()
    ]
    return tags.div(
        tags.label(MENUS[name].label, for_=name), tags.select(options, id=name, name=name), class_="control"
    )
