import re

import pytest
from playwright.sync_api import expect

import tidyimb as ti
from tests.app.browser import CHROMIUM, app_and_browser, slide

pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="There is no chromium on PATH.")
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def open_page():
    with app_and_browser() as (address, browser):
        faults = []

        def open_page():
            page = browser.new_page(viewport={"width": 1366, "height": 768})
            page.on("request", lambda request: request.url.startswith(address) or faults.append(request.url))
            page.on("response", lambda response: response.ok or faults.append(response.url))
            page.on("pageerror", lambda error: faults.append(error))
            page.goto(address)
            expect(page.get_by_role("img")).to_have_count(6)
            return page

        yield open_page
        assert faults == []


def overflows(page):
    return page.evaluate("document.documentElement.scrollWidth > innerWidth")


def test_each_control_changes_the_page_and_the_code_gives_its_numbers(open_page):
    page = open_page()
    balanced, imbalanced = page.locator("#balanced"), page.locator("#imbalanced")
    code = imbalanced.locator("pre")
    expect(page.get_by_text("Simulated data")).to_be_visible()
    expect(imbalanced).to_contain_text("75 event")
    expect(balanced).to_contain_text("375 event")
    assert not overflows(page)

    slide(page, "percent", 20)
    slide(page, "rows", 400)
    slide(page, "noise", 0.15)
    page.get_by_label("Boundary shape").select_option(label="Circle")
    page.get_by_label("Model", exact=True).select_option(label="Decision tree")
    page.get_by_label("Strategy").select_option(label="SMOTE")
    page.get_by_role("button", name="New sample").click()
    expect(code).to_contain_text('400, prevalence=0.2, boundary="circle", noise=0.15, seed=2')
    expect(imbalanced).to_contain_text("180 synthetic")
    expect(page.locator("#guidance")).to_contain_text("SMOTE")

    handle = page.locator(".shiny-input-container:has(#threshold) .irs-handle")
    handle.drag_to(page.locator(".shiny-input-container:has(#threshold) .irs-min"), force=True)
    expect(code).to_contain_text(re.compile(r"threshold\(0\.[01]"))
    variables = {}
    exec(code.inner_text(), variables)
    predictions = variables["predictions"]
    estimates = variables["metrics"](predictions, "class")[".estimate"]
    expect(imbalanced.locator(".value")).to_have_text([f"{value:.3f}" for value in estimates])
    counts = ti.conf_mat(predictions, "class").counts.ravel()
    expect(imbalanced.locator(".confusion b")).to_have_text([f"{count:.0f}" for count in counts])

    page.set_viewport_size({"width": 380, "height": 700})
    assert not overflows(page)


def test_it_recovers_from_impossible_settings_which_other_students_do_not_see(open_page):
    page, neighbour = open_page(), open_page()
    page.get_by_label("Strategy").select_option(label="SMOTE")
    slide(page, "rows", 100)
    slide(page, "percent", 4)
    expect(page.locator("#imbalanced").get_by_role("alert")).to_contain_text("SMOTE cannot work")
    expect(page.get_by_role("img")).to_have_count(3)
    slide(page, "percent", 30)
    expect(page.get_by_role("img")).to_have_count(6)

    sample = page.get_by_label("Sample", exact=True)
    sample.fill("0")
    expect(page.get_by_role("alert")).to_have_text("Sample must be a whole number from 1 to 9,999.")
    sample.fill("7")
    expect(page.locator("#imbalanced pre")).to_contain_text("step_smote(seed=7)")

    slide(neighbour, "threshold", 0.2)
    expect(neighbour.locator("#imbalanced pre")).to_contain_text("threshold(0.2)")
    expect(neighbour.locator("#imbalanced pre")).to_contain_text(
        '1000, prevalence=0.1, boundary="linear", noise=0.35, seed=1'
    )
