"""With spaCy's real pipeline and WordNet."""

import gzip
from xml.etree import ElementTree

import pytest

from steelyard import InputError, text
from steelyard.text.annotators import downloads

pytestmark = pytest.mark.usefixtures("nlp_models", "pretrained")

CHINESE = "苹果公司昨天在北京没有发布两款新手机。"


def labelled(spans):
    return {(each.label, each.text) for each in spans}


def test_english_tags_beside_chinese():
    found = text.tag(["California is nice", "我爱北京", ""]).table["tags"].to_list()
    assert found == ["California/NNP is/VBZ nice/JJ", "我/PRP 爱/VV 北京/NNP", ""]


@pytest.mark.slow
def test_each_sentence_goes_to_its_own_model():
    [document] = text.entities(
        "She didn't see Tim Cook. 我们去北京。I love 上海 very much."
    ).documents
    assert labelled(document.entities) >= {("PERSON", "Tim Cook"), ("GPE", "北京")}
    assert [each.pos for each in document.tokens if each.text in ("n't", "上海")] == [
        "PART",
        "PROPN",
    ]


def test_chinese_and_emoji_in_an_english_sentence():
    [document] = text.tag("I ordered牛肉and米饭and it was very good 😀").documents
    assert document.words[1:6] == ["ordered", "牛肉", "and", "米饭", "and"]
    assert document.tokens[-1].pos == "SYM"


def test_phrases_and_entities():
    english, chinese = text.phrases(["The old man has not eaten the fish.", CHINESE]).documents
    assert labelled(english.phrases) == {
        ("NP", "The old man"),
        ("VP", "has not eaten"),
        ("NP", "the fish"),
    }
    assert labelled(chinese.phrases) >= {
        ("NP", "苹果公司"),
        ("NP", "两款新手机"),
    }
    english, chinese = text.entities(["California is nice", CHINESE]).documents
    assert labelled(english.entities) == {("GPE", "California")}
    assert labelled(chinese.entities) >= {("GPE", "北京"), ("DATE", "昨天")}


@pytest.mark.parametrize("written", ["  I haven't\n\n seen  Ann 😀.\x00 ", f"\u3000{CHINESE} ok\t"])
def test_offsets_and_heads_hold_across_passages(written):
    written *= 110
    [document] = text.parse(written).documents
    tokens = document.tokens
    assert all(each.text == written[each.start : each.end] for each in tokens)
    assert "".join(document.words) == "".join(written.split())
    for places in document.tokens_by_sentence:
        assert all(tokens[at].head in places for at in places)
        assert sum(tokens[at].head == at for at in places) == 1


def test_a_parse_in_its_three_forms(tmp_path):
    assert str(text.parse("She drove home.")).splitlines() == [
        "drove  VERB root",
        "├─ She  PRON nsubj",
        "├─ home  ADV advmod",
        "└─ .  PUNCT punct",
    ]
    text.parse("It rained. She drove home.", out=tmp_path / "p.conllu")
    assert (tmp_path / "p.conllu").read_text().split("\n\n")[1].splitlines()[:4] == [
        "# sent_id = 2",
        "# text = She drove home.",
        "1\tShe\t_\tPRON\tPRP\t_\t2\tnsubj\t_\t_",
        "2\tdrove\t_\tVERB\tVBD\t_\t0\troot\t_\t_",
    ]
    drawn = ElementTree.fromstring(str(text.parse("Say </svg> & go\x1b", format="svg")))
    assert {"Say", "<", "&"} <= {each.text for each in drawn}


def test_tags_on_a_treebank(data):
    with gzip.open(data / "en_ewt-ud-dev.conllu.gz", "rt", encoding="utf-8") as file:
        blocks = file.read().split("\n\n")[::8]
    gold = [[r for line in b.split("\n") if (r := line.split("\t"))[0].isdigit()] for b in blocks]
    documents = text.tag([" ".join(row[1] for row in rows) for rows in gold]).documents
    right = [
        token.pos == row[3]
        for rows, document in zip(gold, documents, strict=True)
        if len(rows) == len(document.tokens)
        for row, token in zip(rows, document.tokens, strict=True)
    ]
    assert sum(right) / len(right) > 0.91


@pytest.mark.slow
def test_wordnet():
    dog, cream, mixed = text.define(["Dogs", "ice cream", "drove xyzzyx"]).documents
    sense = dog.tokens[0].senses[0]
    assert (sense.name, sense.hypernyms) == ("dog.n.01", ["canine", "domestic animal"])
    assert "Canis familiaris" in sense.synonyms
    assert cream.words == ["ice cream"]
    assert "drive.v.01" in [each.name for each in mixed.tokens[0].senses]
    assert mixed.tokens[1].senses == []
    with pytest.raises(InputError, match="English words only"):
        text.define("苹果")


def test_a_missing_model_names_the_command_that_installs_it(monkeypatch):
    monkeypatch.setattr(downloads, "PIPELINE", "absent_pipeline")
    with pytest.raises(InputError, match="Run: steelyard text install"):
        text.parse("She sings.")
