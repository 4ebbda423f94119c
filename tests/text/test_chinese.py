"""With the real Chinese encoder and the shipped head."""

import gzip
import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from steelyard import InputError, text
from steelyard.core.messages import Phrase
from steelyard.core.values import Notice
from steelyard.text.annotators import analysis, downloads
from steelyard.text.chinese import analysis as chinese
from steelyard.text.chinese.head import SHIPPED

SENTENCE = "雷军在京东买了三本书，还点了外卖。"
real = pytest.mark.usefixtures("pretrained")


def entities(written, **options):
    [document] = text.entities(written, **options).documents
    return {entity.text: entity.label for entity in document.entities}


def assert_trees(written, document):
    tokens = document.tokens
    assert all(token.text == written[token.start : token.end] for token in tokens)
    assert "".join("".join(document.words).split()) == "".join(written.split())
    assert sum(map(len, document.tokens_by_sentence)) == len(tokens)
    for places in document.tokens_by_sentence:
        [root] = [at for at in places if tokens[at].relation == "root"]
        assert tokens[root].head == root
        for at in places:
            for _ in places:
                at = tokens[at].head
            assert at == root


@pytest.fixture
def no_encoder(monkeypatch):
    def refuse(*_):
        raise InputError(Phrase("The hub is down.", "无法连接。"))

    monkeypatch.setattr(chinese, "load_encoder", refuse)


@real
def test_every_command_gives_the_same_analysis():
    tagged = [
        [(token.text, token.pos) for token in command(SENTENCE).documents[0].tokens]
        for command in (text.tag, text.parse, text.phrases, text.entities)
    ]
    assert tagged == [tagged[0]] * 4
    assert {("外卖", "NOUN"), ("三", "NUM"), ("本", "NOUN"), ("京东", "PROPN")} <= set(tagged[0])
    assert text.cut(SENTENCE, mode="accurate").documents[0].words == [w for w, _ in tagged[0]]
    assert entities(SENTENCE) == {"雷军": "PERSON", "京东": "ORG", "三": "CARDINAL"}
    dependencies = set(text.parse(SENTENCE).table["dependencies"][0].split("; "))
    assert {"nsubj(买, 雷)", "obl(买, 京东)", "obj(买, 书)", "obj(点, 外卖)"} <= dependencies
    assert text.phrases(SENTENCE).table["noun_phrases"][0] == "雷军; 京东; 三本书; 外卖"


@real
def test_amounts_and_traditional_characters():
    assert entities("2019年7月8日，陳美玲在高雄花了420元買了3公斤芒果，漲了15%，等了四十分鐘") == {
        "2019年7月8日": "DATE",
        "陳美玲": "PERSON",
        "高雄": "GPE",
        "420元": "MONEY",
        "3公斤": "QUANTITY",
        "15%": "PERCENT",
        "四十分鐘": "TIME",
    }


@real
def test_latin_words_digits_and_emoji():
    [document] = text.tag("ＷｉＦｉ只有3.5兆👎🏽！！").documents
    tags = {token.text: token.pos for token in document.tokens}
    assert tags.items() >= {"ＷｉＦｉ": "X", "3.5": "NUM", "👎🏽": "SYM", "！！": "PUNCT"}.items()


@real
def test_a_link_or_a_model_number_does_not_make_a_sentence_english():
    assert (
        entities("雷军在北京 https://example.org/u/status/detail?id=1&from=app")["雷军"] == "PERSON"
    )
    assert "开启" in text.tag("abcr11s开启root").documents[0].words


@real
def test_a_comma_or_an_emoji_is_never_part_of_a_word():
    assert text.tag("啊，" * 8 + "哈😂哈.").documents[0].words == [*"啊，" * 8, *"哈😂哈."]


@real
def test_the_users_dictionary_wins():
    dictionary = ["云计算平台 5 nz", "小杆秤 nt", "New York 3 ns", "服务员", "北京 ns", "和服"]
    written = "北京大学的服务员在NEW  YORK用小杆秤的云计算平台，价格和服务态度都好"
    [document] = text.parse(written, dictionary=dictionary).documents
    assert_trees(written, document)
    tags = {token.text: (token.tag, token.pos) for token in document.tokens}
    assert tags["云计算平台"] == ("nz", "PROPN")
    assert "服务员" in tags and "和服" not in tags  # noqa: PT018
    found = entities(written, dictionary=dictionary)
    assert found.items() >= {"北京大学": "ORG", "NEW  YORK": "GPE", "小杆秤": "ORG"}.items()


@real
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.text("好吃不的了北京 aB1.,。！'\n\t\u0301，Ａ１…½㈱ﬁ각😀\ufe0f🏽%“", max_size=30))
def test_any_text_gives_trees_and_loses_nothing(written):
    assert_trees(written, text.parse(written, language="zh").documents[0])


@real
def test_a_long_text_with_no_punctuation_is_read_whole():
    written = "他说北京的饭很好吃" * 120 + "x" * 700 + "雷军也来了"
    assert_trees(written, text.parse(written).documents[0])


@real
def test_a_text_gets_the_same_answer_in_any_company():
    texts = [SENTENCE, "好", "", "送餐太慢了！汤都洒了", "666", "好", "这家店的服务员态度很好" * 5]
    together = text.parse(texts, language="zh", jobs=2).documents
    assert together == [text.parse(one, language="zh", jobs=1).documents[0] for one in texts]


@real
def test_names_in_posts_that_it_never_learned_from(data):
    with gzip.open(data / "spans_zh_weibo.jsonl.gz", "rt", encoding="utf-8") as file:
        rows = [json.loads(line) for line in file][:150]
    documents = text.entities([row["text"] for row in rows], language="zh").documents
    is_found = [
        (start, end) in {(entity.start, entity.end) for entity in document.entities}
        for row, document in zip(rows, documents, strict=True)
        for start, end, kind in row["label"]
        if kind.endswith("NAM")
    ]
    assert sum(is_found) / len(is_found) > 0.5


@real
def test_long_input_shows_progress_and_names_the_fast_way(monkeypatch):
    monkeypatch.setattr(analysis, "_LONG_INPUT", 10)
    shown = []
    text.tag("很好吃。送餐太慢了。很好吃。", progress=lambda *step: shown.append(step))
    assert ["--encoder none" in stage.en for stage, *_ in shown if isinstance(stage, Notice)] == [
        True
    ]
    assert (2, 2) in [step[1:] for step in shown]


@real
def test_a_few_english_rows_need_no_english_model(monkeypatch):
    monkeypatch.setattr(downloads, "PIPELINE", "absent_pipeline")
    found = text.parse(["很好吃", "very good", "太慢了", "666"])
    assert_trees("very good", found.documents[1])
    [finding] = found.findings
    assert finding.message.en.startswith("In 1 text: English was read by the Chinese model")


@real
def test_english_inside_a_long_sentence_does_not_ask_for_an_installed_model(nlp_models):
    assert not text.tag("很好吃" * 66 + "，it was very good").findings


def test_with_no_encoder_tag_is_jiebas_and_says_so(no_encoder):
    found = text.tag("我爱北京")
    assert found.table["tags"][0] == "我/r 爱/v 北京/ns"
    [finding] = found.findings
    assert finding.code == "stand-in-model"
    assert "by jieba" in finding.message.en
    assert "The hub is down" in finding.message.en
    assert text.tag("我爱北京", encoder="none").findings == []


@pytest.mark.parametrize("command", ["parse", "phrases", "entities", "cut"])
def test_with_no_encoder_the_others_refuse_chinese(no_encoder, command):
    with pytest.raises(InputError, match="The hub is down"):
        getattr(text, command)("我爱北京", **{"mode": "accurate"} if command == "cut" else {})


@pytest.mark.usefixtures("nlp_models")
def test_a_few_chinese_rows_need_no_encoder(no_encoder):
    found = text.entities(["She is in Paris.", "Tim Cook sings.", "很好吃"])
    assert found.table["entities"][0] == "Paris/GPE"
    assert [bool(document.caveat) for document in found.documents] == [False, False, True]


def test_accurate_words_of_english_are_the_plain_ones(no_encoder):
    written = "It wasn't bad. Not at all"
    options = {"stop_words": "built-in", "sentences": True, "ngrams": 2}
    found = text.cut(written, mode="accurate", **options)
    assert found.documents == text.cut(written, **options).documents


def test_the_head_is_small_and_carries_its_licence():
    assert SHIPPED.stat().st_size < 8_000_000
    assert "CC BY-SA 4.0" in SHIPPED.with_suffix(".LICENSE").read_text("utf-8")
