import pickle

import pytest

import steelyard
from steelyard import InputError
from steelyard.core.messages import Advice, Phrase, option, quoted, spelled_for


@pytest.mark.parametrize(
    ("named", "flag", "keyword"),
    [
        (option("min_recall"), "--min-recall", "`min_recall`"),
        (option("task", "regression"), "--task regression", "task='regression'"),
        (option("group", quoted("住院号")), "--group '住院号'", "group='住院号'"),
    ],
)
def test_each_interface_spells_an_option_its_own_way(named, flag, keyword):
    inner = Phrase(f"give {named}", f"请给出 {named}")
    phrase = pickle.loads(pickle.dumps(Phrase(f"So {inner:en}.", f"{inner:zh}。")))
    assert (phrase.en, phrase.zh) == (f"So give {flag}.", f"请给出 {flag}。")
    with spelled_for("python"):
        assert phrase.en == f"So give {keyword}."


def test_a_users_text_is_never_taken_for_an_option():
    phrase = Phrase(f"No {quoted('--drop ' + option('keep'))}.", "")
    with spelled_for("python"):
        assert "--drop" in phrase.en
    assert phrase.advice == ()


def test_an_error_carries_its_remedy(cli):
    with pytest.raises(InputError, match="Say what to predict with `target`") as caught:
        steelyard.fit("sample:iris")
    assert caught.value.advice == (Advice("target"),)
    assert "Say what to predict with --target." in cli("fit", "sample:iris").stderr


def test_an_option_that_is_only_mentioned_is_no_advice():
    with pytest.raises(InputError, match="`ngrams` needs mode='precise'") as caught:
        steelyard.text.cut("很好吃", mode="full", ngrams=2)
    assert caught.value.advice == (Advice("mode", "precise"),)


def test_the_page_is_told_only_of_fields_that_it_has():
    drop, group, encoder = option("drop"), option("group", "ward"), option("encoder")
    phrase = Phrase(
        f"It is 0.5. Leave it out ({drop}). Or name one with {encoder}. Or use {group}.",
        f"它是 0.5。请去除（{drop}）。也可用 {encoder} 指定。或用 {group}。",
    )
    assert phrase.en.startswith("It is 0.5. Leave it out (--drop). Or name one with --encoder.")
    with spelled_for("page"):
        assert phrase.en == "It is 0.5. Leave it out. Or use “Group column: ward”."
        assert phrase.zh == "它是 0.5。请去除。或用 “分组列：ward”。"
