"""The page in Chromium, as a user works it."""

import re
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.conftest import require
from tests.evaluation.support import spotted_study
from tests.loose_plugins import write_feature
from tests.workflows.explore.support import CHROMIUM, Client, chromium, scanpaths_from

pytestmark = pytest.mark.slow

MARKUP = "<img src=x onerror=alert(1)>"
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    require(CHROMIUM, "Chromium is not on PATH")
    with chromium() as started:
        yield started


@pytest.fixture
def visit(browser):
    """Opens an explorer's page. It must raise no error, and ask no other server for anything."""
    context = browser.new_context(viewport={"width": 1366, "height": 768})
    context.grant_permissions(["clipboard-read", "clipboard-write"])
    page, faults = context.new_page(), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("dialog", lambda dialog: faults.append(dialog.message))

    def open_page(explorer):
        own = explorer.url.partition("?")[0], "data:"
        page.on("request", lambda request: request.url.startswith(own) or faults.append(request.url))
        page.goto(explorer.url)
        page.wait_for_selector("#columns[data-answered]")
        return page

    yield open_page
    context.close()
    assert faults == []


def control(page, path):
    return page.locator(f'[data-path="{path}"] > .head')


def type_in(page, path, text):
    control(page, path).locator("input.number").fill(text)
    page.keyboard.press("Enter")


def picture(page, selector="#open .picture img"):
    return page.locator(selector).get_attribute("src")


def test_a_slider_changes_the_picture_and_what_is_saved_and_copied(served, visit, cli, photos):
    page = visit(explorer := served("wave", photos / "0.png"))
    before = picture(page)
    box = control(page, "mass.inhibition.rate_per_s").locator("[type=range]").bounding_box()
    page.mouse.move(box["x"] + box["width"] / 2, middle := box["y"] + box["height"] / 2)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] / 4, middle, steps=12)
    page.mouse.up()
    rate = control(page, "mass.inhibition.rate_per_s").locator("input.number").input_value()
    assert 0 < float(rate) < 5
    expect(page.locator("#command")).to_contain_text(re.compile(f"rate_per_s={rate}$"))
    expect(page.locator("#open .picture img")).not_to_have_attribute("src", before)

    page.get_by_role("button", name="Copy the command").click()
    expect(page.locator("#copy")).to_have_text("Copied")
    assert scanpaths_from(cli, page.evaluate("navigator.clipboard.readText()")) == Client(explorer).scanpaths
    with page.expect_download() as saved:
        page.get_by_text("Save the spec").click()
    saved.value.save_as(name := saved.value.suggested_filename)
    assert scanpaths_from(cli, f"attnframe run {name} photos/0.png") == Client(explorer).scanpaths


def test_playing_and_clicking_a_fixation_survive_a_reload(served, visit):
    page = visit(served("wave"))
    potential, last = '#open img[alt="potential"]', picture(page, '#open img[alt="potential"]')
    page.select_option("#speed", "0.1")
    page.get_by_role("button", name="Play").click()
    expect(page.locator("#clock")).to_have_text(re.compile(r"^[01]\.\d[1-9] s"))
    page.get_by_role("button", name="Pause").click()
    assert picture(page, potential) != last

    type_in(page, "potential.drag", "40")
    expect(page.locator("#command")).to_contain_text("drag=40")
    page.get_by_role("button", name="Pin", exact=True).click()
    page.select_option("#pipeline", "itti")
    expect(page.locator(".title h2")).to_have_text(["itti", "wave"])
    page.locator("#time").fill("3")
    expect(page.locator("#clock")).to_have_text("3.00 s")
    page.locator("#open .targets").get_by_role("button", name="Fixation 2 of").click()
    expect(page.locator("#open .card tbody")).to_have_text("saliency100%100%")
    expect(page.locator("#clock")).not_to_have_text("3.00 s")
    shown = [page.locator(each).inner_text() for each in ("#clock", "#open .card", "#pinned .about")]
    page.reload()
    for selector, text in zip(("#clock", "#open .card", "#pinned .about"), shown, strict=True):
        expect(page.locator(selector)).to_have_text(text, use_inner_text=True)


def test_a_problem_stands_beside_its_control_with_the_fix(served, visit, photos):
    page = visit(served("wave", photos))
    before = picture(page)
    type_in(page, "potential.drag", "-1")
    expect(page.locator('[data-path="potential.drag"] > .problem')).to_contain_text("greater than or equal to 0")
    assert picture(page) == before
    type_in(page, "potential.drag", "100")
    type_in(page, "potential.speed", "200")
    page.get_by_role("button", name="Use auto").click()
    expect(page.locator("#problems")).to_be_empty()
    expect(page.locator("#open .picture img")).not_to_have_attribute("src", before)


def test_stages_are_swapped_and_features_come_and_go(served, visit, photos):
    page = visit(served("wave", photos))
    page.get_by_label("Add a feature").select_option("center_bias")
    page.get_by_role("button", name="Remove motion").click()
    control(page, "potential").locator("select").select_option("direct")
    expect(page.locator("#command")).to_contain_text("potential.use=direct")
    expect(page.locator("#open figcaption b")).to_have_text(
        ["details", "center_bias", "mass", "potential", "saliency map"]
    )
    expect(control(page, "potential.drag")).to_have_count(0)


def test_a_dropped_file(served, visit, photos):
    page = visit(served("wave"))
    drop = """([name, bytes]) => {
      const dataTransfer = new DataTransfer();
      dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
      document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
    }"""
    page.evaluate(drop, [f"{MARKUP}.png", list(b"words")])
    expect(page.locator("#problems")).to_contain_text(f"{MARKUP}.png is damaged")
    page.evaluate(drop, ["mine.png", list((photos / "1.png").read_bytes())])
    expect(page.locator("#stimulus option:checked")).to_have_text("mine.png")
    expect(page.locator("#problems")).to_be_empty()


@pytest.mark.parametrize("width", [1366, 390])
def test_markup_stays_text_and_nothing_overflows(served, visit, width):
    study = spotted_study(Path("study"), [f"{MARKUP}.png"])
    (study / "trials.csv").write_text(f"observer,target\n0,{MARKUP}\n")
    write_feature("return frame.grey", name=MARKUP, fields=f'"""{MARKUP}"""')
    Path("mine.yaml").write_text(
        f"extends: wave\nfeatures: {{'{MARKUP}': {{use: '{MARKUP}'}}}}\nmass: {{weights: {{'{MARKUP}': 1}}}}"
    )
    shutil.move("mine.yaml", f"{MARKUP}.yaml")
    page = visit(served(f"{MARKUP}.yaml", dataset=study, plugins=["mine.py"]))
    page.set_viewport_size({"width": width, "height": 800})
    page.select_option("#stimulus", f"{MARKUP}.png, trial {MARKUP}")
    expect(page.locator("#command")).to_contain_text("--target")
    page.get_by_role("button", name="Pin", exact=True).click()
    page.locator("#open .bars button").first.dispatch_event("click")
    expect(page.locator(".title h2")).to_have_text([MARKUP, MARKUP, "People"])
    for selector in ("#open .card", "#open .panels", "#form", "#command"):
        expect(page.locator(selector)).to_contain_text(MARKUP)
    assert page.locator('img[src="x"]').count() == 0
    spare = (
        "[...document.querySelectorAll('html, main, aside, header')].map((each) => each.scrollWidth - each.clientWidth)"
    )
    assert page.evaluate(spare) == [0] * 4
