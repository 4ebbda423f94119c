import polars as pl
import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.slow

ANSWERS = b"truth,prediction,old\n" + b"low,low,mid\nmid,mid,low\nhigh,high,low\nlow,mid,low\n" * 15


def test_scoring_with_an_order_and_unknown_answers(screen):
    screen.add(ANSWERS + b"low,no idea,low\n" * 15)
    screen.tab("score")
    screen.press("Score|评估")
    screen.sees(".error", "“Count unknown answers as wrong”|“把未知的回答算作错误”")
    screen.settle()
    screen("[name=allow_unknown]").check()
    screen.press("Score|评估")
    expect(screen.report).to_contain_text("0.600")
    screen.settle()

    screen.pick(pred="old")
    expect(screen("iframe")).to_have_count(0)
    screen("[name=allow_unknown]").uncheck()
    for each in ("low", "mid", "high"):
        screen("[name=order]").get_by_label(each).check()
    screen.sees("[name=order]", "3. high")
    screen.press("Score|评估")
    expect(screen.report).to_contain_text(screen.word("Quadratic kappa|二次"))


def test_two_models_predictions_are_compared(screen):
    screen.add(ANSWERS)
    screen.tab("compare")
    for each in ("prediction", "old"):
        expect(screen.button("Compare|比较")).to_be_disabled()
        screen("[name=models]").get_by_label(each).check()
    screen.press("Compare|比较")
    expect(screen.report).to_contain_text(screen.word("'prediction' is better|'prediction' 优于"))


def test_consensus_labels_are_downloaded(screen):
    screen.add(b"ann,bo,cy\n" + b"cat,cat,dog\ndog,dog,dog\ndog,cat,cat\ncat,dog,dog\n" * 10)
    screen.tab("agree")
    screen.press("Measure agreement|计算一致性")
    expect(screen.report).to_contain_text("50.0%")
    _, path = screen.download("Consensus labels, by majority|共识标签（多数票）")
    assert pl.read_csv(path)["label"].to_list() == ["cat", "dog"] * 20


@pytest.mark.usefixtures("nlp_models")
def test_every_text_command_runs_on_a_column(screen):
    texts = ["The dogs in London were wonderful.", "The dogs in Paris were terrible.", "送得很快"]
    screen.add(pl.DataFrame({"note": texts * 4}))
    screen.tab("text")
    shown = {"stem": "wonder", "lemma": "dog in London be", "tag": "PROPN", "entities": "GPE"}
    shown |= {"phrases": "The dogs", "parse": "nsubj", "sentiment": "neg", "similar": "nearest_1"}
    shown |= {"define": "dog", "keywords": "London", "cut": "很快"}
    assert screen("[name=command] option").count() == len(shown)
    for command, expected in shown.items():
        screen.pick(command=command)
        expect(screen(".preview")).to_have_count(0)
        screen.press("Analyse|分析")
        screen.sees(".preview", expected)
        screen.settle()
    name, path = screen.download("Download the results|下载结果")
    assert (name, pl.read_csv(path).height) == (screen.word("表格-Words.csv|表格-词语.csv"), 12)


@pytest.mark.usefixtures("pretrained")
def test_chinese_is_analysed_fast_or_accurately_and_summed_up(screen):
    texts = [f"服务员第{n}次送的菜不新鲜" if n % 2 else f"第{n}份外卖很好吃" for n in range(40)]
    screen.add(pl.DataFrame({"note": texts, "mood": ["好评", "差评"] * 20}))
    screen.tab("text")
    for choices, expected in (
        ({"column": "note", "command": "cut", "mode": "accurate"}, "服务 员"),
        ({"command": "tag"}, "外卖/NOUN"),
        ({"encoder": "none"}, "服务员/n"),
        ({"command": "keywords", "scope": "all"}, "share"),
        ({"scope": "by mood"}, "差评"),
    ):
        screen.pick(**choices)
        screen.press("Analyse|分析")
        screen.sees(".preview", expected)
        screen.settle()
    screen.open("text")
    screen("textarea").fill("雷军在京东买了三本书。")
    screen.press("Analyse|分析")
    for command, words in {
        "entities": "雷军",
        "phrases": "三本书",
        "parse": "classifier|量词",
    }.items():
        screen.sees(f"[data-command={command}]", words)


@pytest.mark.usefixtures("nlp_models")
def test_a_pasted_text_is_analysed_whole_with_legends(screen):
    screen.open("text")
    screen("textarea").fill("California is great. <img src=x onerror=throw(1)>")
    screen.press("Analyse|分析")
    shown = {"cut": "onerror", "tag": "adjective|形容词", "entities": "city|城市"}
    for command, words in (shown | {"parse": "subject|主语", "sentiment": "Positive|正面"}).items():
        screen.sees(f"[data-command={command}]", words)
    screen("textarea").fill("It is good. " * 430 + "It is awful, horrible and disgusting. " * 500)
    screen.press("Analyse|分析")
    screen.sees("[data-command=sentiment] b", "Negative|负面")
    screen.settle()
    screen("textarea").fill("x" * 100_001)
    screen.sees("form .error", "100,000")


def test_the_api_is_described_offline(screen):
    screen.page.goto(f"{screen.server.url}/v1/docs")
    for path in ("/v1/fits", "/api/stem/"):
        expect(screen.page.get_by_text(path, exact=True).first).to_be_visible()
    screen.open()


def test_two_lists_are_matched_by_wording_and_by_a_model(new_screen, start, records):
    with start() as server:
        screen = new_screen(server)
        names = records["name_a"][:8]
        own = screen.add(pl.DataFrame({"item": [*names[:4], "zazaza zuzuzu zozozo"]}))
        screen.tab("text")
        screen.pick(command="similar", groups="matches")
        screen.sees("section#text", "First add the other list|请先把另一份清单")

        pairs = screen.add(records["name_a", "name_b", "y"])
        screen.pick(target="y")
        screen.sees(".task", "Swapping them|两者互换")
        screen.press("Compare nothing|不作比较")
        expect(screen("select[name=pair]")).to_have_value("none")
        model = server.fit(pairs, "y")["id"]

        among = screen.add(pl.DataFrame({"code": range(11, 19), "title": names}), "catalogue.csv")
        screen.open(f"data/{own}/text")
        screen.pick(among=among, among_column="title")
        screen.press("Analyse|分析")
        screen.sees(".preview", "match_title")
        screen.pick(model=model)
        screen.press("Analyse|分析")
        screen.sees("section#text", "for 4 of 5 rows|5 行中有 4 行")
        _, path = screen.download("Download the results|下载结果")
        assert pl.read_csv(path)["match_code"].to_list() == [11, 12, 13, 14, None]
        screen.settle()
