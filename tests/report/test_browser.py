"""Every command's report in headless Chromium."""

import shutil

import pytest
from economy import vintage_table, wide_table

import vintagecast

pytestmark = pytest.mark.browser

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
HOSTILE = "</script><img src=x onerror=alert(1)>"
SHOWN = """section => JSON.stringify([
    [...section.querySelectorAll('.js-plotly-plot')].map(plot => [plot.hidden, plot.data]),
    [...section.querySelectorAll('tbody')].map(body => body.hidden)])"""


def hostile_backtest(_data=None):
    table = wide_table().rename(columns={"y": HOSTILE})
    models = {"=1+1 & <a href='x'>b</a>": "ar(1)", "mean": "mean"}
    return vintagecast.backtest(table, target=HOSTILE, models=models, steps=2, start="2005Q1")


REPORTS = {
    "backtest": hostile_backtest,
    "forecast": lambda _: vintagecast.forecast(
        vintage_table(), target="gdp", models=["ridge"], steps=4
    ),
    "evaluate": lambda data: vintagecast.evaluate(
        data / "spf/medianGrowth.xlsx", actuals=data / "rtdsm/ROUTPUTQvQd.xlsx"
    ),
    "audit": lambda data: vintagecast.audit(
        data / "weo/rebuilt/WEOhistorical.xlsx",
        actuals=data / "weo/releases/WEOApr2018all.xlsx",
        target="NGDP_RPCH",
        release="latest",
        round="spring",
    ),
    "recession": lambda data: vintagecast.recession(
        [data / "rtdsm/ROUTPUTQvQd.xlsx", data / "fred/DATE/HOUST.csv"],
        event="fall",
        steps=2,
        models=["logit", "forest(trees=5)"],
        start="2000",
        refit=40,
    ),
    "regress": lambda data: vintagecast.regress(
        data / "textbook/TableF5-2.csv",
        "realcons ~ realdpi + lag(realcons)",
        until="1983Q4",
        steps=8,
    ),
}


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)


@pytest.fixture
def show(browser, tmp_path):
    """Opens a result's report, and afterwards fails on any error, dialog or request."""
    context = browser.new_context(permissions=["clipboard-read", "clipboard-write"])
    page, faults = context.new_page(), []
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on("dialog", lambda dialog: faults.append(dialog.message) or dialog.dismiss())
    local = ("file:", "blob:", "data:")
    page.on("request", lambda sent: sent.url.startswith(local) or faults.append(sent.url))

    def opened(result):
        report = result.save(tmp_path / "out") / "report.html"
        assert report.stat().st_size < 15e6
        page.goto(report.as_uri())
        page.wait_for_selector("body[data-ready]", timeout=90_000)
        return page

    yield opened
    context.close()
    assert faults == []


@pytest.mark.parametrize("command", REPORTS)
def test_charts_draw_selectors_act_and_a_phone_fits(command, data, show):
    page = show(REPORTS[command](data))
    assert page.locator(".conclusions li").count()
    assert (
        page.locator(".plot:not([hidden])").count() == page.locator(".js-plotly-plot").count() > 0
    )
    for section in page.locator("section:has(select)").all():
        for select in section.locator("select").all():
            before, opening = section.evaluate(SHOWN), select.input_value()
            other = select.locator("option:not([selected])").last.get_attribute("value")
            select.select_option(other)
            assert section.evaluate(SHOWN) != before
            select.select_option(opening)
    page.set_viewport_size({"width": 375, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 375


def test_tables_and_charts_can_be_taken_away(show):
    page = show(hostile_backtest())
    assert HOSTILE in page.inner_text("h1")
    assert page.locator("main img, .plot a").count() == 0

    def downloaded(tool):
        with page.expect_download() as download:
            page.locator(f"[data-tool={tool}]").first.click()
        return download.value.path().read_bytes()

    assert downloaded("svg").startswith(b"<svg")
    assert downloaded("png").startswith(b"\x89PNG")
    assert rb"=1+1 \& \textless{}a" in downloaded("latex")
    page.locator("[data-tool=copy]").first.click()
    assert "\t'=1+1 &" in page.evaluate("navigator.clipboard.readText()")
    assert page.pdf().startswith(b"%PDF")
