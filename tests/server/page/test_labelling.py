import polars as pl
import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.slow

SUGGEST, TRAIN = "Suggest 50 rows|推荐 50 行", "Train on the labels so far|用现有的标签训练"


def begin(screen, id, column="late"):
    screen.open(f"data/{id}/label")
    screen.pick(column=column)
    screen.press(SUGGEST)
    expect(screen(".card")).to_be_focused()


def at(screen, place):
    """Wait for the card in this place, and return its row's number."""
    screen.sees("#place", f"{place} of|第 {place} /")
    return int("".join(filter(str.isdigit, screen("#place").inner_text().split("·")[1])))


def saved(server, id, target="late"):
    found = server.get(f"/v1/datasets/{id}/labels", params={"target": target}).json()["labels"]
    return {each["row"]: each["label"] for each in found if each["label"]}


def test_a_round_by_keyboard(screen, server, loans, few_labels):
    id, given = server.keep(few_labels, "loans.csv"), {}
    server.fit(id, "late")
    begin(screen, id)
    wrong = at(screen, 1)
    screen.page.keyboard.press("1")
    at(screen, 2)
    assert saved(server, id) == {wrong: "late"}
    screen.page.keyboard.press("u")
    assert (at(screen, 1), saved(server, id)) == (wrong, {})
    for place in range(1, 21):
        row = at(screen, place)
        given[row] = loans["late"][row - 2]
        screen.page.keyboard.press({"late": "1", "paid": "2"}[given[row]])
    at(screen, 21)
    screen.page.keyboard.press("s")
    at(screen, 22)
    assert saved(server, id) == given
    screen.sees("#given", "20")

    screen.press(TRAIN)
    expect(screen("#growth circle")).to_have_count(2)
    screen.sees("#growth", "80")
    screen.settle()

    name, path = screen.download("Export the labelled table|导出已标注的表格")
    assert name == screen.word("loans-labelled.csv|loans-已标注.csv")
    labels = [given.get(row, own) for row, own in enumerate(few_labels["late"], 2)]
    assert pl.read_csv(path).equals(few_labels.with_columns(late=pl.Series(labels)))
    screen.tab("runs")
    screen.sees("#verdict", "'#2'")


def test_a_suspect_label_is_corrected_by_keyboard(screen, server, loans):
    is_slip = pl.int_range(pl.len()) % 50 == 2
    is_high = (pl.col("income") > 50) ^ is_slip
    table = loans.select(
        "income", "debt", late=pl.when(is_high).then(pl.lit("paid")).otherwise(pl.lit("late"))
    )
    server.fit(id := server.keep(table, "loans.csv"), "late", keep=["income"])
    screen.open(f"data/{id}/label")
    screen.pick(column="late")
    screen.press("Review suspect labels|核对可疑标签")
    assert (row := at(screen, 1)) % 50 == 4
    screen.page.keyboard.press("g")
    screen.sees("#given", "1")
    assert saved(server, id) == {row: "paid" if table["income"][row - 2] > 50 else "late"}


def test_tags_are_given_in_a_new_column(screen, server, loans):
    id = server.keep(loans.drop("late"))
    screen.open(f"data/{id}/label")
    screen("[name=column]").select_option(index=4)
    screen("[name=named]").fill("topics")
    screen.page.keyboard.press("Tab")
    screen.pick(task="multilabel")
    screen.press(SUGGEST)
    rows = [at(screen, 1)]
    expect(screen(".card input")).to_be_focused()
    screen.page.keyboard.type("物流,价格\n")
    rows.append(at(screen, 2))
    expect(screen(".card")).to_be_focused()
    screen.page.keyboard.type("2\n")
    rows.append(at(screen, 3))
    screen.page.keyboard.press("Enter")
    at(screen, 4)
    assert saved(server, id, "topics") == dict(
        zip(rows, ["物流,价格", "价格", "(none)"], strict=True)
    )
    screen.page.evaluate("sessionStorage.clear()")
    screen.page.reload()
    expect(screen("[name=task]")).to_have_value("multilabel")


def test_two_tabs_do_not_overwrite_each_other(new_screen, server, few_labels):
    id, first, second = server.keep(few_labels), new_screen(server), new_screen(server)
    begin(first, id)
    begin(second, id)
    row = at(first, 1)
    assert at(second, 1) == row
    first.page.keyboard.press("1")
    at(first, 2)
    second.page.keyboard.press("2")
    second.sees(".card .error", "was not saved|没有保存")
    assert saved(server, id) == {row: "late"}


def test_a_killed_server_loses_no_confirmed_label(new_screen, start, few_labels):
    with start() as server:
        screen, id, given = new_screen(server), server.keep(few_labels), {}
        begin(screen, id)
        for place in range(1, 6):
            given[at(screen, place)] = "paid"
            screen.page.keyboard.press("2")
        unconfirmed = at(screen, 6)
        server.process.kill()
        server.process.wait()
        screen.page.keyboard.press("2")
        screen.sees(".card .error", "cannot be reached|连接不上")
        assert at(screen, 6) == unconfirmed
    with start() as server:
        screen = new_screen(server)
        screen.open(f"data/{id}/label")
        screen.sees("#given", "5")
        assert saved(server, id) == given


def test_keys_keep_their_meaning_and_an_old_label_can_be_changed(screen, server, loans):
    id = server.keep(loans.drop("late", "chased").with_columns(mood=pl.lit(None)))
    screen.open(f"data/{id}/label")
    screen.pick(column="mood")
    screen.press(SUGGEST)
    first = at(screen, 1)
    for place, typed in enumerate(["pos", "neg", "ngg"], 2):
        screen(".card input").fill(typed)
        screen(".card input").press("Enter")
        at(screen, place)
    screen.page.keyboard.press("Control+z")
    at(screen, 3)
    screen.press(SUGGEST)
    at(screen, 1)
    expect(screen(".classes button")).to_have_text(["1 pos", "2 neg"])

    screen.press("Go over the saved labels|复查已保存的标签")
    screen.sees(".card", "Labelled now: neg|现有标签：neg")
    for key, place in (("s", 2), ("u", 1), ("s", 2)):
        screen.page.keyboard.press(key)
        row = at(screen, place)
    assert row == first
    screen.page.keyboard.press("2")
    screen.sees("#place", "the last|看完了")
    assert saved(server, id, "mood")[first] == "neg"
    screen.page.keyboard.press("u")
    at(screen, 2)
    assert saved(server, id, "mood")[first] == "pos"


def test_an_amount_is_typed_in_its_own_unit(screen, server, few_labels):
    share = pl.when(pl.col("late").is_not_null()).then(pl.format("{}%", "debt"))
    id = server.keep(few_labels.select("income", share=share))
    screen.open(f"data/{id}/label")
    screen.pick(column="share")
    screen.press(SUGGEST)
    row = at(screen, 1)
    screen.sees(".card form", "%")
    screen.page.keyboard.type("30\n")
    at(screen, 2)
    assert saved(server, id, "share") == {row: "30%"}
