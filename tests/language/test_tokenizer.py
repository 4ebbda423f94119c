import gc

import pytest

from steelyard.language import tokens
from steelyard.language.tokenizer import Tokenizer

TEXTS = [f"第{at}家店很好吃 no. {at}" if at % 7 else "" for at in range(2500)]


@pytest.mark.parametrize("threads", [1, 3])
def test_batches_and_threads_change_nothing(threads):
    alone = [tokens.words(text) for text in TEXTS]
    assert Tokenizer().words(TEXTS, threads) == alone
    assert Tokenizer().segment(TEXTS, threads) == [" ".join(each) for each in alone]


@pytest.mark.parametrize("threads", [1, 3])
def test_the_garbage_collector_is_left_alone(threads, monkeypatch):
    segment, before, during = tokens.segment, gc.get_threshold(), []

    def watched(*arguments):
        during.append((gc.isenabled(), gc.get_threshold()))
        return segment(*arguments)

    monkeypatch.setattr(tokens, "segment", watched)
    Tokenizer().words(TEXTS, threads)
    assert during == [(True, before)] * 3
