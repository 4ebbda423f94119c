"""The contract of text-processing.com's API."""

import pytest

pytestmark = pytest.mark.usefixtures("nlp_models")

NICE = "California is nice"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("path", "form", "text"),
    [
        ("stem", {"text": "processing they"}, "process they"),
        ("stem", {"text": "processing dogs drove", "stemmer": "wordnet"}, "processing dog drive"),
        ("stem", {"text": "maximum", "stemmer": "lancaster"}, "maxim"),
        ("stem", {"text": "correr", "language": "spanish"}, "corr"),
        ("stem", {"text": "الكتاب", "language": "arabic"}, "كتب"),
        ("stem", {"text": "我爱北京", "language": "chinese"}, "我 爱 北京"),
        ("tag", {"text": NICE}, "(S (GPE California/NNP) is/VBZ nice/JJ)"),
        ("tag", {"text": NICE, "output": "tagged"}, "California/NNP is/VBZ nice/JJ"),
        (
            "tag",
            {"text": "New York is", "output": "iob"},
            "New NNP B-GPE\nYork NNP I-GPE\nis VBZ O",
        ),
        ("tag", {"text": "我去北京", "language": "chinese"}, "(S 我/PRP 去/VV (GPE 北京/NNP))"),
    ],
)
def test_texts(server, path, form, text):
    assert server.post(f"/api/{path}/", data=form).json() == {"text": text}


def test_a_long_tree_wraps(server):
    assert (
        server.post("/api/tag/", data={"text": f"{NICE}. " * 5})
        .json()["text"]
        .startswith("(S\n  (GPE")
    )


def test_phrases(server):
    found = server.post("/api/phrases/", data={"text": NICE}).json()
    assert found == {
        "NP": ["California"],
        "VP": ["is"],
        "GPE": ["California"],
        "LOCATION": ["California"],
    }
    found = server.post(
        "/api/phrases/", data={"text": "Tim Cook joined Apple in March 1998."}
    ).json()
    assert [found[kind] for kind in ("PERSON", "ORGANIZATION", "DATE")] == [
        ["Tim Cook"],
        ["Apple"],
        ["March 1998"],
    ]
    assert server.post("/api/phrases/", data={"text": "!"}).json() == {}


@pytest.mark.parametrize(
    ("text", "label"), [("great", "pos"), ("terrible", "neg"), ("a table", "neutral")]
)
def test_sentiment_with_no_content_type(server, text, label):
    reply = server.post("/api/sentiment/", content=f"text={text}".encode()).json()
    shares = reply.pop("probability")
    assert reply == {"label": label}
    assert shares.keys() == {"pos", "neg", "neutral"}
    assert shares["pos"] + shares["neg"] == pytest.approx(1)
    assert label == ("neutral" if shares["neutral"] > 0.5 else max(("pos", "neg"), key=shares.get))


@pytest.mark.parametrize(
    ("path", "size"), [("stem", 60_000), ("tag", 2000), ("phrases", 1000), ("sentiment", 80_000)]
)
def test_its_limits_are_within_ours(server, path, size):
    reply = server.post(f"/api/{path}/", data={"text": ("so good. " * size)[:size]})
    assert reply.status_code == 200
    assert server.post(f"/api/{path}/", data={"text": "a" * 100_001}).status_code == 413


@pytest.mark.parametrize(
    ("path", "form", "cause"),
    [
        ("stem", {}, "text is required"),
        ("sentiment", {"text": ""}, "text is required"),
        ("stem", {"text": "a", "stemmer": "x"}, "porter"),
        ("stem", {"text": "a", "stemmer": "porter", "language": "dutch"}, "snowball"),
        ("stem", {"text": "a", "stemmer": "wordnet", "language": "dutch"}, "english"),
        ("stem", {"text": "a", "language": "klingon"}, "swedish"),
        ("tag", {"text": "a", "output": "xml"}, "sexpr"),
        ("phrases", {"text": "a", "language": "dutch"}, "english, chinese"),
        ("sentiment", {"text": "a", "language": "french"}, "english"),
    ],
)
def test_refusals_name_what_is_served(server, path, form, cause):
    reply = server.post(f"/api/{path}/", data=form)
    assert reply.status_code == 400
    assert cause in reply.json()["error"]
