import hashlib
import subprocess
import sys
from pathlib import Path

import pytest
import wordfreq
from hypothesis import given, settings
from hypothesis import strategies as st
from nltk.stem import PorterStemmer

import steelyard
from steelyard import text
from steelyard.core.recipe import Steps
from steelyard.features.text import tokenizer_of
from steelyard.language.porter import porter_stem
from steelyard.language.stemmers import english_stemmer
from steelyard.model.file import model_bytes
from steelyard.text.annotators.stemming import stemmer_for

HARD = "dying skies news they added international university evening cafés 1990s 好吃 user's"
ROOTS = "add organ univers inter past geolog emerg later sky d ex hop even driv gener"
ENDINGS = "s ed ing ying ly al ally ity ization ist ency ies e ness fully 's"
WORDS = [root + ending for root in ROOTS.split() for ending in ["", *ENDINGS.split()]]
PIECES = "a e y b l s t z w é ies sses eed ied ed ing at bl alli logi bli ation ion ement ful ll"


def test_porter_is_nltks_on_real_words():
    words = wordfreq.top_n_list("en", 20_000)
    assert list(map(porter_stem, words)) == list(map(PorterStemmer().stem, words))


@settings(max_examples=1000)
@given(st.lists(st.sampled_from(PIECES.split()), min_size=1, max_size=5).map("".join))
def test_porter_is_nltks_on_any_word(word):
    assert porter_stem(word) == PorterStemmer().stem(word)


@pytest.mark.parametrize("name", ["porter", "snowball"])
def test_a_name_means_one_stemmer_in_fit_and_in_text_stem(name):
    [counted] = tokenizer_of(Steps(stem=name), "words").segment([HARD])
    assert counted == str(text.stem(HARD, stemmer=name))
    assert counted.startswith("die sky news they ")


@pytest.mark.parametrize(
    ("name", "digest"),
    [
        ("porter", "26bcc7576957"),
        ("snowball", "dcb8897c78eb"),
        ("lemma", "88cb1a4a084a"),
        ("porter-2", "7dd8733e0628"),
        ("snowball-2", "dcb8897c78eb"),
    ],
)
def test_the_stems_of_saved_models_never_change(name, digest):
    """If a library's new release fails this, it needs a new name in the model file."""
    stems = " ".join(map(english_stemmer(name), WORDS))
    assert hashlib.sha256(stems.encode()).hexdigest()[:12] == digest


def test_a_model_from_the_first_release_keeps_its_porter(csv_file):
    old = steelyard.load(Path(__file__).parent.parent / "fixtures/format-1/logistic.steelyard")
    for model in (old, steelyard.load(csv_file(model_bytes(old), "again.steelyard"))):
        steps = [step for each in model.pipelines for step in each.features.steps]
        [words] = {step.tokenizer for step in steps if getattr(step, "unit", "") == "words"}
        assert words.segment(["dying skies news cafés"]) == ["dy ski new cafés"]


def test_pystemmer_is_not_used_and_nltk_is_not_imported(tmp_path):
    (tmp_path / "Stemmer.py").write_text("algorithms = list\nclass Stemmer: ...")
    code = (
        "import sys; from steelyard.language.stemmers import english_stemmer as stemmer; "
        "print(*(stemmer(n)('ponies') for n in ('porter', 'snowball', 'porter-2', 'snowball-2')), "
        "'Stemmer' in sys.modules, 'nltk' in sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True)
    assert done.stdout.decode().strip() == "poni poni poni poni True False"


@pytest.mark.parametrize(
    ("language", "code", "name"),
    [
        *(("arabic", "ar", name) for name in ("snowball", "isri")),
        *(("english", "en", name) for name in ("snowball", "lancaster")),
        ("russian", "ru", "snowball"),
    ],
)
def test_a_stem_does_not_depend_on_the_words_before(language, code, name):
    words = wordfreq.top_n_list(code, 1000)
    together = list(map(stemmer_for.__wrapped__(language, name), words))
    assert together == [stemmer_for.__wrapped__(language, name)(word) for word in words]
