import re
import threading
from urllib.parse import parse_qsl, urlencode, urlsplit

import pytest
from playwright.sync_api import expect

import tidyimb as ti
from tests.app.browser import CHROMIUM, offline_browser, running_app
from tidyimb.app import serving

pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="There is no chromium on PATH.")

PATIENCE = 120  # seconds; only a failing test waits this long
expect.set_options(timeout=PATIENCE * 1000)

DESKTOP = {"viewport": {"width": 1366, "height": 768}}
PHONE = {"viewport": {"width": 360, "height": 600}, "is_mobile": True, "has_touch": True}
FRESH = dict(
    parse_qsl(
        "percent=10&rows=1000&noise=0.35&shape=linear&seed=1&model=logistic&strategy=none&threshold=0.5"
    )
)
LESSON = dict(
    parse_qsl(
        "percent=20&rows=400&noise=0.15&shape=circle&seed=2&model=quadratic&strategy=smote&threshold=0.3"
    )
)


@pytest.fixture(scope="module")
def app():
    with running_app() as address, offline_browser() as browser:
        yield address, browser


@pytest.fixture
def open_page(app):
    """Opens the app as a new visitor. The page may neither raise an error nor load anything from elsewhere."""
    address, browser = app
    pages, faults = [], []

    def open_page(link=None, device=DESKTOP):
        page = browser.new_page(**device)
        pages.append(page)
        page.set_default_timeout(PATIENCE * 1000)
        page.on("request", lambda request: request.url.startswith(address) or faults.append(request.url))
        page.on("pageerror", lambda error: faults.append(error))
        page.goto(f"{address}?{urlencode(link or {})}")
        expect_current(page)
        return page

    yield open_page
    for page in pages:
        page.close()
    assert faults == []


def expect_current(page):
    expect(page.locator("#results")).to_have_attribute("aria-busy", "false")
    expect(page.get_by_role("status")).to_have_text("")
    expect(page.locator("#results")).to_have_css("opacity", "1")


def expect_stale(page, reason):
    expect(page.get_by_role("status")).to_contain_text(reason)
    expect(page.get_by_role("status").locator("span")).to_be_in_viewport()
    expect(page.locator("#results")).not_to_have_css("opacity", "1")


def expect_settings(page, settings):
    """The address, the controls and the results all have these settings."""
    expect(page).to_have_url(re.compile(re.escape(f"?{urlencode(settings)}") + "$"))
    expect(code(page)).to_contain_text(f"prevalence={int(settings['percent']) / 100},")
    expect(code(page)).to_contain_text(f"({settings['rows']}, **population, seed={settings['seed']})")
    expect(code(page)).to_contain_text(f"threshold({settings['threshold']})")
    expect_current(page)
    assert page.evaluate("Object.fromEntries(new FormData(document.forms[0]))") == settings


def code(page):
    return page.locator("#imbalanced pre")


def slider(page, label):
    return page.get_by_role("slider", name=label)


def test_every_setting_survives_a_reload_and_a_link(open_page):
    page = open_page()
    expect_settings(page, FRESH)
    slider(page, "Prevalence").fill("20")
    slider(page, "Training rows").fill("400")
    slider(page, "Noise").fill("0.15")
    page.get_by_label("Boundary shape").select_option(label="Circle")
    page.get_by_role("button", name="New sample").click()
    page.get_by_label("Model", exact=True).select_option(label="Quadratic discriminant")
    page.get_by_label("Strategy").select_option(label="SMOTE")
    slider(page, "Threshold").fill("0.3")
    expect_settings(page, LESSON)
    shown = page.locator("#results").inner_text()
    assert "240 synthetic events" in shown

    page.reload()
    student = open_page(parse_qsl(urlsplit(page.url).query))
    for each in (page, student):
        expect_settings(each, LESSON)
        assert each.locator("#results").inner_text() == shown


def test_back_undoes_a_menu_a_drag_and_a_held_key_in_one_step_each(open_page):
    page = open_page(LESSON)
    page.get_by_label("Strategy").select_option("none")
    after_menu = LESSON | {"strategy": "none"}

    slider(page, "Threshold").hover()
    page.mouse.down()
    page.mouse.move(0, slider(page, "Threshold").bounding_box()["y"], steps=4)
    page.mouse.up()
    after_drag = after_menu | {"threshold": "0.01"}
    expect_settings(page, after_drag)

    for _ in range(4):
        page.keyboard.down("ArrowRight")
    page.keyboard.up("ArrowRight")
    expect_settings(page, after_drag | {"threshold": "0.05"})

    for settings in (after_drag, after_menu, LESSON):
        page.go_back()
        expect_settings(page, settings)
    expect(code(page)).to_contain_text("step_smote")
    page.go_forward()
    expect_settings(page, after_menu)

    page.goto("about:blank")
    page.go_back()
    expect_settings(page, after_menu)


def test_a_bad_link_is_explained_as_text_and_keeps_its_good_values(open_page):
    markup = '"><img src=x onerror=f()>'
    page = open_page({"threshold": "0.2", "model": markup, "rows": "99999999", markup: "1"})
    expect_settings(page, FRESH | {"threshold": "0.2"})
    problems = page.get_by_role("alert")
    expect(problems).to_contain_text(f"model={markup}")
    expect(problems).to_contain_text("Training rows must be a number from 100 to 3,000")
    expect(page.locator("img")).to_have_count(0)
    slider(page, "Threshold").fill("0.5")
    expect(problems).to_have_count(0)


def test_a_cut_connection_is_announced_and_the_page_catches_up_by_itself(open_page):
    page = open_page()
    page.context.set_offline(True)
    slider(page, "Threshold").fill("0.2")
    expect_stale(page, "cannot be reached")
    slider(page, "Prevalence").fill("2")
    page.context.set_offline(False)
    expect_settings(page, FRESH | {"percent": "2", "threshold": "0.2"})


def test_a_page_shows_that_it_waits_for_another_tabs_fit(open_page, monkeypatch):
    page, other = open_page(), open_page()
    started, may_finish, results = threading.Event(), threading.Event(), serving.results

    def slow_for_sample_2(experiment, threshold):
        if experiment.seed == 2:
            started.set()
            may_finish.wait(PATIENCE)
        return results(experiment, threshold)

    monkeypatch.setattr(serving, "results", slow_for_sample_2)
    try:
        other.get_by_role("button", name="New sample").click()
        assert started.wait(PATIENCE)
        slider(page, "Threshold").fill("0.2")
        expect_stale(page, "Waiting")
        expect(code(page)).to_contain_text("threshold(0.5)")
        slider(page, "Threshold").fill("0.3")
    finally:
        may_finish.set()
    expect_settings(page, FRESH | {"threshold": "0.3"})
    expect_settings(other, FRESH | {"seed": "2"})


def test_it_recovers_from_impossible_settings_and_from_a_fault(open_page, monkeypatch):
    page = open_page({"strategy": "smote", "rows": 100, "percent": 4})
    expect(page.locator("#imbalanced").get_by_role("alert")).to_contain_text("SMOTE cannot work")
    slider(page, "Prevalence").fill("30")
    expect(page.get_by_role("img")).to_have_count(6)

    sample = page.get_by_label("Sample", exact=True)
    sample.fill("0")
    sample.press("Enter")
    expect(page.get_by_role("alert")).to_have_text("Sample must be a whole number from 1 to 9,999.")
    assert "seed=1&" in page.url
    sample.fill("9999")
    page.get_by_role("button", name="New sample").click()
    expect(sample).to_have_value("1")
    expect_current(page)

    with monkeypatch.context() as patch:
        patch.setattr(serving, "results", lambda *_settings: 1 / 0)
        slider(page, "Threshold").fill("0.2")
        expect_stale(page, "could not draw")
    slider(page, "Threshold").fill("0.3")
    expect_current(page)


def test_tab_marks_each_control_and_only_the_arrows_move_a_slider(open_page):
    page = open_page()
    for role, name in [
        ("slider", "Prevalence"),
        ("slider", "Training rows"),
        ("slider", "Noise"),
        ("combobox", "Boundary shape"),
        ("spinbutton", "Sample"),
        ("button", "New sample"),
        ("combobox", "Model"),
        ("combobox", "Strategy"),
        ("slider", "Threshold"),
    ]:
        page.keyboard.press("Tab")
        control = page.get_by_role(role, name=name, exact=True)
        expect(control).to_be_focused()
        expect(control).to_have_css("outline-style", "solid")
    expect_settings(page, FRESH)

    slider(page, "Prevalence").press("ArrowLeft")
    expect_settings(page, FRESH | {"percent": "9"})
    expect(slider(page, "Prevalence")).to_be_focused()
    expect(slider(page, "Prevalence")).to_have_attribute("aria-valuetext", "9%")


def test_the_copied_code_gives_the_numbers_on_screen(open_page):
    page = open_page(LESSON)
    page.context.grant_permissions(["clipboard-read"])
    panel = page.locator("#imbalanced")
    panel.get_by_role("button", name="Copy").press("Enter")
    variables = {}
    exec(page.evaluate("navigator.clipboard.readText()"), variables)
    predictions = variables["predictions"]
    estimates = variables["metrics"](predictions, "class")[".estimate"]
    expect(panel.locator(".value")).to_have_text([f"{value:.3f}" for value in estimates])
    counts = ti.conf_mat(predictions, "class").counts.ravel()
    expect(panel.locator(".confusion b")).to_have_text([f"{count:,.0f}" for count in counts])


def test_a_phone_shows_every_control_with_the_plot_and_the_metrics(open_page):
    page = open_page(device=PHONE)
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["viewport"]["width"]
    for control in page.locator("form [name]").all():
        expect(control).to_be_in_viewport(ratio=1)
    controls_top = page.locator("aside").bounding_box()["y"]
    for part in (".fit .plot", ".metrics"):
        box = page.locator(f"#imbalanced {part}").bounding_box()
        assert 0 <= box["y"] < box["y"] + box["height"] <= controls_top

    page.locator("#balanced pre").scroll_into_view_if_needed()
    expect(slider(page, "Threshold")).to_be_in_viewport(ratio=1)


def swipe(page, control, right, down):
    """Move a finger from the middle of a control by these numbers of pixels."""
    box, devtools = control.bounding_box(), page.context.new_cdp_session(page)
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    for step in range(5):
        point = {"x": x + right * step / 4, "y": y + down * step / 4}
        kind = "touchMove" if step else "touchStart"
        devtools.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [point]})
    devtools.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


def test_a_swipe_along_a_slider_moves_it_and_a_swipe_across_it_scrolls(open_page):
    page = open_page(device=PHONE)
    swipe(page, slider(page, "Threshold"), right=-120, down=0)
    expect_settings(page, FRESH | {"threshold": "0.01"})

    swipe(page, slider(page, "Prevalence"), right=8, down=-200)
    expect(page.locator("#guidance")).not_to_be_in_viewport()
    expect_settings(page, FRESH | {"threshold": "0.01"})
