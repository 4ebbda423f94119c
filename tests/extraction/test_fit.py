import json
import zipfile
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import steelyard
from steelyard.io.reader import read_table

FIELDS = ["product", "fault", "order"]
FIXTURES = Path(__file__).parent.parent / "fixtures" / "format-3"


def f1(result):
    return result.metrics["span_f1"].value


def test_every_text_is_tested_and_scores_again_from_its_file(extracted, tmp_path):
    assert (extracted.task, extracted.scored_rows, extracted.classes) == ("extraction", 180, FIELDS)
    assert f1(extracted) > 0.8
    assert 0 < extracted.unseen.metrics["span_f1"].value < f1(extracted)
    assert [point.rows for point in extracted.learning_curve] == [36, 72, 144]
    extracted.save(tmp_path)
    assert f1(steelyard.score(tmp_path / "test-predictions.csv", FIELDS)) == f1(extracted)
    assert "<mark" in (tmp_path / "report.html").read_text("utf-8")


def test_offsets_copied_values_the_cores_and_the_recipe_give_one_result(
    extracted, complaints, with_spans, tmp_path
):
    extracted.save(tmp_path)
    again = steelyard.fit(complaints, recipe=tmp_path / "recipe.toml", jobs=1)
    assert again.model_file == extracted.model_file
    assert f1(steelyard.fit(with_spans, "label")) == pytest.approx(f1(extracted), abs=0.03)


def test_a_saved_extractor_adds_the_same_columns_in_any_batches(
    extracted, complaints, tmp_path, monkeypatch
):
    extracted.save(tmp_path)
    texts = complaints.select("text").vstack(pl.DataFrame({"text": [None, " ", "=1+1"]}))
    expected = extracted.model.predict(texts)
    monkeypatch.setattr("steelyard.prediction.predict._BATCH_TEXTS", 7)
    assert steelyard.predict(tmp_path / "model.steelyard", texts).predictions.equals(expected)
    for row in expected.to_dicts():
        spans, chances = json.loads(row["prediction"]), json.loads(row["probabilities"])
        own = [
            (row["text"][s:e], p)
            for (s, e, k), p in zip(spans, chances, strict=True)
            if k == "fault"
        ]
        assert row["prediction_fault"] == ("; ".join(value for value, _ in own) or None)
        assert row["proba_fault"] == min((p for _, p in own), default=None)
    assert extracted.model.predict(texts, threshold=0.99)["proba_fault"].min() >= 0.99


def test_an_extractor_of_format_3_predicts_as_it_did():
    expected = pl.read_csv(FIXTURES / "extractor-predictions.csv")
    found = steelyard.load(FIXTURES / "extractor.zip").predict(expected["text"])
    assert found["prediction"].equals(expected["prediction"])
    assert found["proba_product"].to_list() == pytest.approx(
        expected["proba_product"].to_list(), abs=1e-3
    )


def random_marks(count):
    """Texts of random words, of which a random one is marked: there is nothing to learn."""
    rng = np.random.default_rng(0)
    words = ["".join(rng.choice(list("abcdefgh"), 5)) for _ in range(count * 8)]
    starts = 6 * rng.integers(8, size=count)
    return [
        {"text": " ".join(words[8 * at : 8 * at + 8]), "label": [[int(s), int(s) + 5, "x"]]}
        for at, s in enumerate(starts)
    ]


def test_copies_and_documents_cannot_flatter_the_score():
    rows = random_marks(60)
    assert f1(steelyard.fit(rows * 3, "label")) < 0.35
    parts = [
        {"doc_id": f"d{at}", "text": f"{row['text']} {tail}", "label": row["label"]}
        for tail in ("one two three", "and so it goes on", "12345 67890 !")
        for at, row in enumerate(rows)
    ]
    parts[0]["doc_id"] = None
    result = steelyard.fit(parts, "label")
    assert (result.split.group, f1(result) < 0.35) == ("doc_id", True)
    assert f1(steelyard.fit(parts, "label", split="random")) > 0.7


def test_a_test_file_is_scored_as_predict_answers_it(with_spans):
    result = steelyard.fit(with_spans[:120], "label", test=with_spans[115:])
    assert (result.scored_rows, result.model_file and len(result.model.seen)) == (60, 120)
    assert f1(steelyard.score(result.model.predict(with_spans[120:]), "label")) == f1(result)


def test_a_hold_out_a_timeline_and_a_large_table(with_spans, monkeypatch):
    dated = [row | {"day": at} for at, row in enumerate(with_spans)]
    latest = steelyard.fit(dated, "label", time="day")
    assert (latest.test_predictions["day"].min(), len(latest.model.seen)) == (144, 180)
    kept = steelyard.fit(with_spans, "label", test_share=0.25, refit=False)
    assert (kept.scored_rows, len(kept.model.seen)) == (45, 135)
    compared = steelyard.compare(with_spans, model=[kept.model, kept.model])
    assert (compared.trained_on, compared.models[0].metrics["span_f1"].value) == (135, f1(kept))


@pytest.mark.parametrize("effort", ["standard", "best"])
def test_a_long_text_is_read_whole_through_an_encoder(tiny_bert, tmp_path, effort):
    rng = np.random.default_rng(0)

    def marked(length):
        filler = "".join(rng.choice(list("好不吃慢快很差"), length))
        at = int(rng.integers(length))
        return {"text": filler[:at] + "豆腐饺子" + filler[at:], "label": [[at, at + 4, "菜"]]}

    rows = [marked(70) for _ in range(20)]
    result = steelyard.fit(
        rows, "label", encoder=str(tiny_bert), effort=effort, folds=3, out=tmp_path
    )
    assert result.summary.model.encoders
    long = [marked(3000) for _ in range(10)]
    found = steelyard.load(tmp_path / "model.steelyard").predict(long)
    assert list(map(json.loads, found["prediction"])) == [row["label"] for row in long]
    assert "NOTICE.txt" in zipfile.ZipFile(tmp_path / "model.steelyard").namelist()


def test_a_planted_slip_is_listed_and_its_correction_is_trained_on_but_not_tested(complaints):
    row = complaints["fault"].to_list().index("leaks", 1)
    slipped = complaints.with_columns(complaints["fault"].clone().scatter(row, None))
    result = steelyard.fit(slipped, FIELDS)
    sheet = result.suspects
    assert sheet.filter(row=row + 1)["suggested"].to_list() == ["fault: leaks"]
    mended = sheet.with_columns(
        fault=pl.when(pl.col("row") == row + 1).then(pl.lit("leaks")).otherwise("fault")
    )
    again = steelyard.fit(slipped, FIELDS, labels=mended)
    assert row + 1 not in again.suspects["row"]
    assert again.test_predictions["fault"][row] is None


@pytest.mark.parametrize("form", ["fields", "spans"])
def test_suggested_texts_come_back_only_as_far_as_they_were_checked(
    form, complaints, with_spans, tmp_path
):
    target = FIELDS if form == "fields" else "label"
    whole = complaints.to_dicts() if form == "fields" else with_spans
    rows = whole[:90] + [{"text": row["text"]} for row in whole[90:]]
    steelyard.suggest(rows, target, count=30, out=tmp_path / "round.xlsx")
    sheet = read_table(tmp_path / "round.xlsx").cells
    assert sheet["product"].count() > 10
    with pytest.raises(steelyard.InputError, match="changed or ticked"):
        steelyard.fit(rows, target, labels=tmp_path / "round.xlsx")

    places = sheet["row"].cast(pl.Int64) - 1
    corrected = sheet.with_columns(complaints[places].select(FIELDS))
    ticked = (
        corrected.head(20)
        .with_columns(checked=pl.lit("x"))
        .vstack(sheet.tail(10).cast({"checked": pl.String}))
    )
    before = steelyard.suggest(rows, target, count=1).labelled
    result = steelyard.fit(rows, target, labels=ticked)
    chosen = sum("random" not in why for why in ticked["why"][:20])
    assert (result.split.chosen_rows, result.scored_rows) == (chosen, before + 20 - chosen)
    following = steelyard.suggest(rows, target, labels=ticked, count=30).table
    assert not {*following["row"]} & {*(places[:20] + 1)}


def test_marking_can_begin_with_no_column_at_all(complaints):
    texts = complaints.select("text")
    sheet = steelyard.suggest(texts, ["product", "fault"], count=60).table
    filled = sheet.with_columns(complaints[sheet["row"] - 1].select("product", "fault"))
    assert steelyard.fit(texts, ["product", "fault"], labels=filled).classes == FIELDS[:2]


def test_what_does_not_apply_is_refused(extracted, complaints):
    calls = {
        "weight.* does not apply": lambda: steelyard.fit(
            complaints, FIELDS, task="extraction", weight="order"
        ),
        "reasons.* does not apply": lambda: steelyard.predict(extracted.model, ["a"], reasons=2),
        "extracts values": lambda: steelyard.explain(extracted.model, ["a"]),
        "need at least 10": lambda: steelyard.fit(complaints.head(8), FIELDS),
        "no column of texts": lambda: steelyard.fit(
            complaints.select(FIELDS), FIELDS, task="extraction"
        ),
    }
    for message, call in calls.items():
        with pytest.raises(steelyard.InputError, match=message):
            call()


@pytest.mark.slow
def test_the_default_encoder_learns_real_names_from_few_examples(data, pretrained):
    table = read_table(data / "spans_zh_weibo.jsonl.gz").cells
    training, test = table.filter(split="train").head(150), table.filter(split="test")
    result = steelyard.fit(training, "label", test=test)
    assert f1(result) > f1(steelyard.fit(training, "label", test=test, effort="quick")) + 0.1
    answers = result.test_predictions
    chances = [p for cell in answers["probabilities"] for p in json.loads(cell)]
    assert np.mean(chances) == pytest.approx(result.metrics["span_precision"].value, abs=0.12)
