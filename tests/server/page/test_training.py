import io

import numpy as np
import polars as pl
import pytest
import xlsxwriter
from playwright.sync_api import expect

import steelyard

pytestmark = pytest.mark.slow

MARKUP = "<img src=x onerror=throw(1)>"
TRAIN = "Start training|开始训练"
DOUBT = "Likely too good to be true|得分多半虚高"


def latest(server):
    return server.get("/v1/fits").json()["fits"][0]


def test_a_leak_is_doubted_left_out_and_wins_nothing(screen, server, loans):
    id = screen.add(loans.rename({"debt": MARKUP, "income": "收入"}).write_csv().encode("gbk"))
    screen.pick(target="late", effort="quick")
    screen.press(TRAIN)
    screen.sees(".score", DOUBT)
    screen.settle()
    screen.press("Leave chased out|不使用 chased")
    screen.sees("h1", "#2")
    expect(screen(".score b")).to_be_visible()
    expect(screen(".doubt")).to_have_count(0)
    assert latest(server)["options"]["drop"] == ["chased"]
    screen.page.once("dialog", lambda dialog: dialog.accept("honest"))
    screen.press("Rename|重命名")
    screen.sees("h1", "honest")
    screen.settle()

    screen.open(f"data/{id}/runs")
    honest, leaky = screen(".run").nth(0), screen(".run").nth(1)
    expect(honest).to_contain_text(screen.word("Left out: chased|不使用：chased"))
    expect(leaky).to_contain_text(screen.word("warning|条警告"))
    expect(leaky.locator("s")).to_contain_text("0.9")
    screen.sees("#verdict", "cannot be fairly compared|无法公平比较")

    leaky.locator("a").press("Enter")
    screen.press("It is known in advance|它是事先已知的")
    screen.sees("h1", "#3")
    expect(screen(".score b")).to_contain_text("0.9")
    expect(screen(".doubt")).to_have_count(0)


def test_costs_and_the_positive_class_reach_the_fit_and_no_other_table(screen, server, loans):
    screen.add(loans.drop("chased"))
    screen.pick(target="late", effort="quick", positive="late", goal="cost")
    screen("[name=fn]").fill("9")
    screen.press(TRAIN)
    expect(screen(".score b")).to_be_visible()
    model = server.get(f"/v1/models/{latest(server)['id']}").json()
    assert model["positive"] == "late"
    assert model["threshold"] < 0.25
    screen.settle()
    screen.add(loans)
    for name, value in {"target": "", "effort": "standard", "task": ""}.items():
        expect(screen(f"[name={name}]")).to_have_value(value)


def test_tags_in_a_column_each(screen, server, loans):
    tags = {"rich": pl.col("income") > 50, "owing": pl.col("debt") > 20}
    screen.add(loans.select("income", "debt", **tags))
    screen("[name=target]").select_option(index=5)
    for tag in tags:
        screen("[name=tags]").get_by_label(tag).check()
    screen.pick(effort="quick")
    screen.sees(".task", "any of 2 tags|共 2 种")
    screen.press(TRAIN)
    screen.sees(".score", "Micro F1|微平均 F1")
    screen.page.get_by_label("income").fill("70")
    screen.page.get_by_label("debt").fill("30")
    screen.page.keyboard.press("Enter")
    expect(screen(".answer b")).to_have_text("owing,rich")


def test_what_is_shown_is_what_runs(screen, server, loans):
    book = io.BytesIO()
    with xlsxwriter.Workbook(book) as workbook:
        loans[:100].write_excel(workbook, "old")
        loans.with_columns(copy=(pl.col("late") == "late") * 250.0).write_excel(workbook, "new")
    screen.add(book.getvalue(), "book.xlsx")
    screen.pick(sheet="new")
    screen.sees("#facts", "400")
    screen.pick(target="late", effort="quick")
    use = {n: screen.page.get_by_label(screen.word(f"Use {n}|使用 {n}")) for n in ("copy", "debt")}
    expect(use["copy"]).not_to_be_checked()
    screen.page.get_by_label(screen.word("Kind of copy|copy 的类型")).select_option("category")
    use["debt"].uncheck()
    screen.sees(".columns tr:has-text('debt')", "Left out by you|已由你去除")
    screen.settle()
    expect(use["copy"]).not_to_be_checked()
    screen.press(TRAIN)
    expect(screen(".score b")).to_be_visible()
    assert latest(server)["score"]["labelled"] == 400
    expect(screen("form.one label > span")).to_have_text(["income", "chased"])


def test_the_language_changes_with_nothing_lost(screen, server, loans):
    id = server.keep(loans)
    screen.open(f"model/{server.fit(id, 'late', drop=['chased'])['id']}")
    screen.page.get_by_label("income").fill("41")
    screen.settle()
    screen("#language").press("Enter")
    screen.lang, code = {"en": ("zh", "zh-CN"), "zh": ("en", "en")}[screen.lang]
    for _ in range(2):
        expect(screen.page.frame_locator("iframe").locator("html")).to_have_attribute("lang", code)
        expect(screen.page.get_by_label("income")).to_have_value("41")
        expect(screen.button("Predict|预测")).to_be_visible()
        screen.page.reload()


def test_errors_stand_beside_their_cause_and_a_fit_can_be_cancelled(screen):
    rows = b"".join(b"0%d/02/2024,x,%d\n" % (n % 9 + 1, n % 2) for n in range(40))
    screen.add(b"day,one,y\n" + rows)
    screen.sees(".error", "“Order of dates|“日期顺序")
    screen.pick(dates="day-first", target="one")
    screen.sees(".task .error", "only one class|只有一")
    expect(screen.button(TRAIN)).to_be_disabled()
    screen.settle()
    screen.pick(target="y")
    screen.press(TRAIN)
    screen.press("Cancel|取消")
    screen.sees(".error", "Cancelled|已取消")


def test_a_late_reply_does_not_appear_under_another_table(screen, server, loans):
    slow, quick, held = server.keep(loans), server.keep(loans[:77]), []
    screen.page.route(
        "**/v1/inspect*",
        lambda route: held.append(route) if slow in route.request.post_data else route.continue_(),
    )
    with screen.page.expect_request("**/v1/inspect*"):
        screen.open(f"data/{slow}")
    screen.open(f"data/{quick}")
    screen.sees("#facts", "77")
    with screen.page.expect_request_finished():
        held[0].continue_()
    screen.page.evaluate("new Promise(requestAnimationFrame)")
    assert "77" in screen("#facts").inner_text()


def test_a_table_is_kept_until_it_is_deleted(screen, server, loans):
    name = f"kept-{screen.lang}.csv"
    id = screen.add(loans, name)
    screen.open("data")
    screen.sees("#space", "until you delete it|直到你删除为止")
    screen.page.once("dialog", lambda dialog: dialog.accept())
    screen.press(f"Delete {name}|删除 {name}")
    expect(screen.page.get_by_text(name)).to_have_count(0)
    assert not [*server.folder.rglob(f"{id}/*")]


def test_a_model_file_is_loaded_and_the_list_keeps_up(screen, server, loans):
    screen.open("models")
    job = server.fit(server.keep(loans, f"elsewhere-{screen.lang}.csv"), "late")
    screen.page.get_by_role("link", name=job["name"]).press("Enter")
    name, path = screen.download("Download the model|下载模型")
    assert name == f"elsewhere-{screen.lang}-late-1.steelyard"
    assert steelyard.load(path).target == "late"
    screen.open("models")
    screen.choose(b"no model", "broken.steelyard")
    expect(screen(".error")).to_be_visible()
    screen.settle()
    screen.choose(path.read_bytes(), "mine.steelyard")
    screen.sees("h1", "mine.steelyard")
    expect(screen("form.one label > span")).to_have_text(["income", "debt", "chased"])


def test_a_choice_is_neither_forgotten_nor_carried_to_another_target(screen, server, loans):
    id = screen.add(loans)
    screen.pick(target="late", effort="quick")
    screen.press("It is known in advance|它是事先已知的")
    screen.sees(".columns", "Vouched for|已由你确认")
    screen.pick(target="income")
    screen.pick(target="late")
    screen.press(TRAIN)
    screen.sees(".score", DOUBT)
    screen.press("Leave chased out|不使用 chased")
    screen.sees("h1", "#2")
    expect(screen(".score b")).to_be_visible()

    # The list of runs is asked for every three seconds, and that must not load the report again.
    screen.report.evaluate("each => (each.id = 'marked')")
    for _ in range(2):
        screen.page.wait_for_event("requestfinished", lambda each: "/v1/fits?" in each.url)
    expect(screen.report).to_have_id("marked")

    screen.open(f"data/{id}/train")
    screen.sees(".columns", "Left out by you|已由你去除")
    screen.tab("label")
    screen.sees("#chosen", "Left out: chased|不使用：chased")


def test_a_choice_that_no_longer_suits_can_be_put_back(screen, server, few_labels):
    id = screen.add(few_labels)
    screen.pick(target="late", positive="paid")
    screen.settle()
    body = {"target": "late", "row": 100, "label": "lost", "why": "random"}
    server.put(f"/v1/datasets/{id}/labels", json=body)
    screen.page.reload()
    screen.press("Put every choice back to automatic|把所有选项恢复为自动")
    screen.sees(".task", "3 classes|3 个类别")


def test_another_split_is_one_button_away(screen, server):
    rng = np.random.default_rng(0)
    x = rng.normal(size=600).round(2)
    y = x + np.repeat(rng.normal(0, 0.8, 25), 24) + rng.normal(size=600)
    screen.add(pl.DataFrame({"x": x, "y": y.round(2)}))
    screen.pick(target="y", effort="quick")
    screen.press(TRAIN)
    expect(screen.report).to_contain_text(screen.word("a new block|一整段没见过的相邻行"))
    screen.settle()
    screen.press("Test on blocks of rows|用整段相邻的行测试")
    screen.sees("h1", "#2")
    screen.sees(".score", "RMSE")
    assert latest(server)["options"]["split"] == "blocks"
    screen.settle()
