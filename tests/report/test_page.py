from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest

import steelyard
from steelyard.core.display import figure, printable

CHARTS = {
    "binary": {
        "confusion",
        "precision-recall",
        "roc",
        "ks",
        "calibration",
        "learning",
        "loss",
        "columns",
        "words",
    },
    "multiclass": {
        "confusion",
        "precision-recall",
        "roc",
        "calibration",
        "learning",
        "loss",
        "columns",
    },
    "regression": {
        "predicted-actual",
        "residuals",
        "residual-spread",
        "learning",
        "loss",
        "columns",
        "words",
    },
}
SHAPES, MORE_SHAPES = {"shape-1", "shape-2"}, {"shape-3", "shape-4"}


@pytest.fixture
def opened(browser, tmp_path):
    """Opens a result's report offline on a phone; any request or error fails the test."""
    context = browser.new_context(offline=True, viewport={"width": 390, "height": 844})
    troubles = []

    def open_report(result):
        result.save(tmp_path, force=True)
        page = context.new_page()
        page.on("request", lambda r: r.url.startswith(("file:", "data:")) or troubles.append(r.url))
        page.on("pageerror", lambda error: troubles.append(error))
        page.on("dialog", lambda dialog: troubles.append(dialog.message))
        page.goto((tmp_path / "report.html").as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") <= 390
        return page

    yield open_report
    context.close()
    assert troubles == []


def labels_in(page, chart):
    return page.locator(f"[data-chart={chart}] text").all_text_contents()


def test_every_chart_is_drawn(opened, fitted, task):
    page = opened(fitted(task))
    charts = page.locator("[data-chart]").all()
    drawn = {chart.get_attribute("data-chart") for chart in charts}
    assert drawn - MORE_SHAPES == CHARTS[task] | SHAPES
    assert all(chart.locator("svg").bounding_box()["height"] > 60 for chart in charts)
    verdict = page.locator("#verdict")
    assert verdict.bounding_box()["height"] < 844
    assert figure(fitted(task).metrics[fitted(task).metric].low) in verdict.inner_text()


def test_chinese_labels_are_text(opened, fitted):
    page = opened(replace(fitted("multiclass"), lang="zh"))
    assert {"甲级", "乙级", "丙级", "真实类别"} <= set(labels_in(page, "confusion"))
    assert any(label.startswith("微平均") for label in labels_in(page, "roc"))
    assert "盲猜" in page.locator("h1").inner_text()


@pytest.mark.parametrize(("form", "start"), [("svg", b"<svg"), ("png", b"\x89PNG")])
def test_the_buttons_export_a_chart(opened, fitted, form, start):
    page = opened(fitted("binary"))
    with page.expect_download() as download:
        page.locator(f"button[data-form={form}]").first.click()
    assert download.value.suggested_filename == f"confusion.{form}"
    assert download.value.path().read_bytes().startswith(start)


def test_users_text_stays_text(opened, quick_recipe):
    labels = ["</script><script>alert(1)</script>", "{{7*7}}", "=1+1", "constructor", 'a"\x1b[31m']
    table = pl.DataFrame(
        {
            "<img src=x onerror=alert(1)>": np.arange(200) % 5 + np.linspace(0, 1.4, 200),
            "a.b": [f"<b>__proto__ word{n % 5} & more and more</b>" for n in range(200)],
            "y": labels * 40,
        }
    )
    result = steelyard.fit(table, recipe=quick_recipe())
    page = opened(result)
    shown = page.locator("#per-class td:first-child").all_inner_texts()
    assert shown == [printable(label) for label in sorted(labels)]
    drawn = {label.rstrip("\u200b") for label in labels_in(page, "confusion")}
    assert {"{{7*7}}", "=1+1", "constructor"} <= drawn
    assert page.locator("img").count() == 0
    assert "\x1b" not in result.to_text()
    roots = {ElementTree.fromstring(chart.svg).tag for chart in result.charts.values()}
    assert roots == {"{http://www.w3.org/2000/svg}svg"}


@pytest.mark.slow
def test_77_classes_stay_small_and_legible(opened, quick_recipe, tmp_path):
    rng = np.random.default_rng(0)
    classes = np.arange(77 * 30) % 77
    inputs = rng.normal(size=(77, 6))[classes] + rng.normal(0, 0.5, (len(classes), 6))
    table = pl.DataFrame(inputs).with_columns(y=pl.Series([f"第{n}类意图" for n in classes]))
    page = opened(steelyard.fit(table, recipe=quick_recipe()))
    assert (tmp_path / "report.html").stat().st_size < 1_000_000
    assert sum("类意图" in label for label in labels_in(page, "confusion")) == 2 * 77
    assert sum("类意图" in label for label in labels_in(page, "roc")) == 5
    label = page.locator("[data-chart=confusion] text", has_text="第76类意图").last
    assert label.bounding_box()["height"] >= 7


def test_charts_are_exported(fitted, tmp_path, chinese_font):
    fitted("binary").save(tmp_path)
    for form, start in (("svg", b"<svg"), ("png", b"\x89PNG")):
        steelyard.charts(tmp_path, format=form)
        files = list((tmp_path / "charts").glob(f"*.{form}"))
        assert {file.stem for file in files} - MORE_SHAPES == CHARTS["binary"] | SHAPES
        assert all(file.read_bytes().startswith(start) for file in files)


def test_a_png_of_boxes_is_refused(fitted, tmp_path, monkeypatch):
    monkeypatch.setattr("steelyard.report.charts.export.can_draw_chinese", lambda: False)
    fitted("binary").save(tmp_path)
    with pytest.raises(steelyard.InputError, match="no Chinese font"):
        steelyard.charts(tmp_path, format="png")
    assert not (tmp_path / "charts").exists()


@pytest.mark.parametrize("lang", ["en", "zh"])
def test_the_other_reports(opened, fitted, lang):
    rows = fitted("binary").test_predictions.with_columns(
        **{"<i>乙</i>": pl.col("prediction").shift(1, fill_value="好评")}
    )
    for result, expected in (
        (
            steelyard.score(rows, "y", by="city", cost="fp=1,fn=5", beta=2, lang=lang),
            CHARTS["binary"] - {"columns", "words", "learning", "loss"}
            | {"gains", "lift", "slices"},
        ),
        (
            steelyard.compare(rows, "y", pred=["prediction", "<i>乙</i>"], lang=lang),
            {"models", "differences"},
        ),
        (steelyard.agree(rows, column=["y", "prediction", "<i>乙</i>"], lang=lang), {"raters"}),
    ):
        page = opened(result)
        drawn = {chart.get_attribute("data-chart") for chart in page.locator("[data-chart]").all()}
        assert drawn == expected
        assert page.locator("main i:text('乙')").count() == 0
        shown = "--threshold" if "gains" in expected else "<i>乙</i>"
        assert shown in page.locator("main").inner_text()
