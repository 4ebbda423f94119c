"""The page, in a real browser."""

import polars as pl
import pytest
from playwright.sync_api import expect

import steelyard

pytestmark = pytest.mark.slow

MARKUP = "<img src=x onerror=alert(1)>"
WORDS = {
    "en": ("Which column should it predict?", "Train", "Predict", "Download the predictions"),
    "zh": ("要预测哪一列？", "开始训练", "预测", "下载预测结果"),
}
expect.set_options(timeout=120_000)


@pytest.fixture
def page(browser, server):
    """On a phone. Nothing may go wrong in it, reach outside, or spill over its side."""
    with browser.new_context(viewport={"width": 390, "height": 800}) as context:
        page, troubles = context.new_page(), []
        page.set_default_timeout(120_000)
        page.on("pageerror", troubles.append)
        page.on("dialog", lambda dialog: (troubles.append(dialog), dialog.dismiss()))
        page.on(
            "console", lambda line: "Security Policy" in line.text and troubles.append(line.text)
        )
        inside = (server.url, "data:", "blob:")
        page.on(
            "request", lambda request: request.url.startswith(inside) or troubles.append(request)
        )
        yield page
        assert troubles == []
        assert page.evaluate("document.documentElement.scrollWidth") <= 390


def choose(page, section, content, name="表格.csv"):
    page.locator(f"#{section} [type=file]").set_input_files(
        {"name": name, "mimeType": "text/csv", "buffer": content}
    )


@pytest.mark.parametrize("lang", WORDS)
def test_from_a_gbk_spreadsheet_to_predictions(page, server, lang, tmp_path):
    target, train, predict, download = WORDS[lang]
    reviews = steelyard.read("sample:reviews").filter(~pl.col("review").str.contains(r"\p{So}"))[
        ::5
    ]
    table = reviews.select(评论="review", **{MARKUP: pl.int_range(pl.len()) % 3}, 标签="label")
    content = table.write_csv().encode("gbk")
    page.goto(f"{server.url}/?lang={lang}")
    choose(page, "fit", content)
    expect(page.locator("#fit .outcome")).to_contain_text("GB18030")
    page.get_by_role("row", name=MARKUP).get_by_role("combobox").select_option("id")
    page.get_by_label(target).select_option("标签")
    expect(page.locator(".task")).to_contain_text("好评")
    page.get_by_role("button", name=train).press("Enter")
    expect(page.locator("progress")).to_be_visible()
    report = page.frame_locator("#model iframe").locator("html")
    expect(report).to_have_attribute("lang", {"en": "en", "zh": "zh-CN"}[lang])

    expect(page.locator("form.one label")).to_have_text(["评论"])
    page.get_by_label("评论", exact=True).fill("很好吃，非常满意")
    page.keyboard.press("Tab")
    expect(page.get_by_role("button", name=predict, exact=True)).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.locator(".answer b")).to_have_text("好评")

    choose(page, "model", content)
    for link, name in (
        (page.get_by_role("link", name=download), "p.csv"),
        (page.locator("[download='model.steelyard']"), "m"),
    ):
        with page.expect_download() as saved:
            link.click()
        saved.value.save_as(tmp_path / name)
    expected = steelyard.load(tmp_path / "m").predict(table)
    assert pl.read_csv(tmp_path / "p.csv").equals(expected)


def test_errors_stand_beside_their_cause_and_a_fit_can_be_cancelled(page, server):
    page.goto(f"{server.url}/?lang=en")
    choose(
        page,
        "fit",
        b"day,one,y\n" + b"".join(b"0%d/02/2024,x,%d\n" % (n % 9 + 1, n % 2) for n in range(40)),
    )
    expect(page.locator("#fit .picker .error")).to_contain_text("Say which with “Order of dates”")
    page.locator("#fit [name=dates]").select_option("day-first")
    page.locator("[name=target]").select_option("one")
    expect(page.locator(".error.target")).to_contain_text("only one class")
    page.locator("[name=target]").select_option("y")
    page.get_by_role("button", name="Train").click()
    page.get_by_role("button", name="Cancel").click()
    expect(page.locator(".error.state")).to_have_text("Cancelled")


@pytest.mark.parametrize(
    ("section", "content"), [("score", b"truth,prediction\n"), ("agree", b"ann,bo\n")]
)
def test_scoring_and_agreement(page, server, section, content):
    page.goto(f"{server.url}/?lang=en#{section}")
    choose(page, section, content + b"cat,cat\ndog,dog\ndog,dog\ncat,dog\n" * 10)
    page.locator(f"#{section} button").click()
    expect(page.frame_locator(f"#{section} iframe").locator("main")).to_contain_text("75.0%")


@pytest.mark.usefixtures("nlp_models")
def test_a_texts_analysis_and_the_api_docs(page, server):
    page.goto(f"{server.url}/v1/docs")
    expect(page.get_by_text("/v1/fits", exact=True).first).to_be_visible()
    page.goto(f"{server.url}/?lang=en#text")
    page.locator("#text textarea").fill(f"California is great. {MARKUP}")
    page.get_by_role("button", name="Analyse").click()
    for command, shown in {
        "cut": "onerror",
        "tag": "PROPN",
        "entities": "GPE",
        "sentiment": "Positive",
    }.items():
        expect(page.locator(f"[data-command={command}]")).to_contain_text(shown)
    expect(page.locator("[data-command=parse] img")).to_be_visible()


@pytest.mark.parametrize(("section", "told"), [("fit", True), ("score", False), ("agree", False)])
def test_only_a_fit_is_told_how_copies_are_split(page, server, section, told):
    page.goto(f"{server.url}/?lang=en#{section}")
    rows = b"".join(b"%d,%d\n" % (n * n % 97, n * 7 % 53) for n in range(50))
    choose(page, section, b"truth,prediction\n" + rows * 2)
    outcome = page.locator(f"#{section} .outcome")
    expect(outcome).to_contain_text("100 rows")
    assert ("split" in outcome.inner_text()) == told
