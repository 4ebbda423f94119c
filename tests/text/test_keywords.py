import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chi2_contingency

from steelyard import InputError, text

FRUIT = ["apple", "pear", "plum", "mango", "lemon", "grape", "melon", "peach", "cherry"]


def keywords(written, **options):
    return {keyword.text for keyword in text.keywords(written, **options).documents[0].keywords}


@pytest.mark.parametrize("method", ["tf-idf", "textrank"])
@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("不好吃，不新鲜，不推荐", {"不好吃", "不新鲜", "不推荐"}),
        ("不好吃不新鲜", {"不好吃", "不新鲜"}),
        ("不是很好吃 米饭硬", {"不是很好吃", "米饭", "硬"}),
        ("没有想象中好吃", {"没有想象中好吃"}),
        ("还没路边的煎饼好吃", {"没路边的煎饼好吃"}),
        ("盖子没盖好，质量没问题 便宜", {"盖子", "没盖好", "质量", "没问题", "便宜"}),
        ("沒有以前新鮮", {"沒有以前新鮮"}),
        ("不值得推荐，再也不会点了", {"不值得推荐", "再也不会点"}),
        ("没有不满意", {"没有不满意"}),
        ("筷子也没给", {"筷子", "没给"}),
        ("不 好吃", {"不 好吃"}),
        ("味道不错，不过有点贵", {"味道", "不错", "贵"}),
        ("不仅好吃，特别便宜", {"好吃", "便宜"}),
        ("未必好吃，非正品", {"未必好吃", "非正品"}),
        ("不像以前那么好吃", {"不像以前那么好吃"}),
        ("不觉得这家店的菜好吃", {"不觉得这家店的菜好吃"}),
        ("发票没有 服务好", {"发票", "服务", "好"}),
        ("手机不能用，退不了款", {"手机", "不能用", "退不了"}),
        ("neither fresh nor tasty", {"neither fresh", "nor tasty"}),
        ("I don't think the food is good", {"don't think the food is good"}),
        ("none of the buttons work, wont charge", {"none of the buttons work", "wont charge"}),
        ('Not "fresh". Never again', {"Not fresh", "Never again"}),
        ("Not very tasty, but cheap", {"Not very tasty", "cheap"}),
        ("I don’t like it. Would never\nrecommend", {"don’t like", "never recommend"}),
        ("It isn't fresh or tasty", {"isn't fresh or tasty"}),
        ("It is cheap and does not fit well", {"cheap", "not fit"}),
    ],
)
def test_a_keyword_keeps_its_negation(written, expected, method):
    assert keywords(written, method=method) == expected


@given(
    st.sampled_from(["", "这家店", "米饭", "好吃吗？", "真的", "一点也"]),
    st.sampled_from(
        ["不", "不太", "不是很", "不够", "没有那么", "并不", "不怎么", "算不上", "不算"]
    ),
    st.sampled_from(["新鲜", "干净", "满意", "便宜", "热情", "划算", "正宗", "舒服"]),
    st.sampled_from(["", "了", "啊！", "，送餐慢", "的感觉"]),
)
def test_no_negated_praise_stands_alone(before, negation, praise, after):
    [found] = [word for word in keywords(before + negation + praise + after) if praise in word]
    assert negation[-1] + praise in found


def test_a_stop_list_cannot_take_a_negation_away():
    found = keywords("not tasty, 不好吃, pizza", stop_words=["not", "不", "pizza"])
    assert found == {"not tasty", "不好吃"}


def test_the_users_words_are_keywords():
    dictionary = ["一点点 nt", "饿了么", "iPhone 15 1", "的 uj"]
    found = text.keywords("一点点的iPhone 15，饿了么", dictionary=dictionary, summary=True)
    assert set(found.table["keyword"]) == {"一点点", "饿了么", "iphone 15"}


def test_words_that_keep_together_are_one_keyword():
    written = "Customer service was slow. I rang customer service about the refund."
    assert keywords(written) == {"Customer service", "slow", "rang", "refund"}


def baskets(seed, rows=300):
    rng = np.random.default_rng(seed)
    texts = [", ".join(rng.choice(FRUIT, 3)) for _ in range(rows)]
    return pl.DataFrame({"text": texts, "shop": rng.choice(["a", "b", "c"], rows)})


def test_a_whole_column_is_summed_up(tmp_path):
    found = text.keywords("太贵，不好吃\n不好吃！不好吃！\n\n很好吃", summary=True)
    assert found.table.select("keyword", "rows", "share").row(0) == ("不好吃", 2, 0.5)
    assert str(found).splitlines()[0] == " 50.0%  不好吃"
    text.keywords(["的"], summary=True, out=tmp_path / "none.csv")
    assert pl.read_csv(tmp_path / "none.csv").shape == (0, 4)


def test_a_class_is_set_apart_by_the_likelihood_ratio():
    extra = pl.DataFrame({"text": ["not ripe"] * 40, "shop": ["b "] * 30 + ["a"] * 5 + [None] * 5})
    table = pl.concat([baskets(0), extra])
    [best] = (
        text.keywords(file=table, column="text", by="shop")
        .table.filter("beyond_chance", label="b")
        .to_dicts()
    )
    here = (table["shop"].str.strip_chars() == "b").sum()
    counts = [[30, here - 30], [5, 335 - here - 5]]
    expected = chi2_contingency(counts, correction=False, lambda_="log-likelihood").statistic
    assert (best["label"], best["keyword"], best["rows"]) == ("b", "not ripe", 30)
    assert (best["weight"], best["share_elsewhere"]) == pytest.approx((expected, 5 / (335 - here)))


def test_four_rows_prove_nothing():
    table = pl.DataFrame({"text": ["cold", "cold", "tasty", "tasty"], "shop": list("aabb")})
    found = text.keywords(file=table, column="text", by="shop").table
    assert found.select("keyword", "beyond_chance").rows() == [("cold", False), ("tasty", False)]


def test_classes_that_are_alike_seldom_have_a_word_beyond_chance():
    found = (text.keywords(file=baskets(seed), column="text", by="shop") for seed in range(40))
    assert sum(result.table["beyond_chance"].any() for result in found) <= 4


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"by": "shp"}, "Did you mean 'shop'"),
        ({"by": "row"}, "from 2 to 500 classes, but 'row' has 600"),
        ({"by": "shop", "method": "textrank"}, "TextRank takes no"),
    ],
)
def test_bad_classes_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        text.keywords(file=baskets(0, 600).with_row_index("row"), column="text", **options)
