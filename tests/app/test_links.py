from html.parser import HTMLParser

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tidyimb as ti
from tidyimb.app.page import page
from tidyimb.app.settings import DEFAULTS, NUMBER_CONTROLS, read_controls, read_link

BAD_VALUES = ["", "true", "<script>", "-1", "1e30", "1e999", "9" * 5000, "nan", "inf", "0.123", "1,5", "\0"]


@pytest.mark.parametrize("name", DEFAULTS)
def test_a_value_that_no_control_gives_is_refused_and_a_link_falls_back_to_the_default(name):
    for text in BAD_VALUES:
        with pytest.raises(ti.TidyimbError, match="must be"):
            read_controls({name: text})
        values, (problem,) = read_link({name: text})
        assert values == DEFAULTS
        assert f"{name}={text[:30]}" in problem
        assert len(problem) < 250


@pytest.mark.parametrize("name", NUMBER_CONTROLS)
def test_every_step_of_a_control_is_read_exactly_and_nothing_between_or_beyond(name):
    control = NUMBER_CONTROLS[name]
    for index in range(round((control.high - control.low) / control.step) + 1):
        text = f"{control.low + index * control.step:g}"
        assert f"{control.read(text):g}" == text
    for value in (control.low - control.step, control.low + control.step / 2, control.high + control.step):
        with pytest.raises(ti.TidyimbError, match=control.label):
            control.read(str(value))


def test_whole_numbers_stay_whole_however_they_are_written():
    experiment, _ = read_controls({"rows": "2e2", "seed": "007", "percent": "5.0"})
    assert repr((experiment.rows, experiment.seed, experiment.percent)) == "(200, 7, 5)"


def test_a_link_keeps_its_good_values_and_names_a_misspelt_setting():
    values, (problem,) = read_link({"percent": "2", "treshold": "0.2"})
    assert values == DEFAULTS | {"percent": 2}
    assert "ignores 'treshold'" in problem


def elements(query):
    found, parser = [], HTMLParser()
    parser.handle_starttag = lambda *element: found.append(element)
    parser.feed(page(*read_link(query)))
    return found


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.lists(st.sampled_from(["<img src=x>", "</p>", '"', "'", "<!--", "&lt;", "<script>"])).map("".join))
def test_text_in_a_link_adds_no_element_or_attribute(text):
    assert elements({"model": text, "seed": text, text: text}) == elements(
        {"model": "a", "seed": "a", "a": "a"}
    )
