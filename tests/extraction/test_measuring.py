import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from seqeval import metrics as seqeval
from seqeval.metrics.sequence_labeling import get_entities

import steelyard

TAG = st.sampled_from(["O", "O", "B-X", "I-X", "B-Y", "I-Y"])


def spans(tags):
    return [[2 * first, 2 * last + 1, kind] for kind, first, last in get_entities(list(tags))]


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(st.lists(st.tuples(TAG, TAG), min_size=1, max_size=12), max_size=12))
def test_span_metrics_are_seqevals(sentences):
    sentences = [*sentences, [("B-X", "B-X"), ("B-Y", "B-Y")]]
    truth, guess = ([[pair[side] for pair in pairs] for pairs in sentences] for side in (0, 1))
    rows = [
        {"text": " ".join("w" * len(a)), "y": spans(a), "p": spans(b)}
        for a, b in zip(truth, guess, strict=True)
    ]
    result = steelyard.score(rows, "y", pred="p")
    marked, found = ([row[side] for row in rows] for side in "yp")
    assert steelyard.metrics.estimate("span_f1", marked, found) == result.metrics["span_f1"]
    report = seqeval.classification_report(truth, guess, output_dict=True)
    for name, scores in [
        ("micro avg", result.metrics),
        *((f.field, f.metrics) for f in result.fields),
    ]:
        for ours, theirs in (("f1", "f1-score"), ("precision", "precision"), ("recall", "recall")):
            score = scores[f"span_{ours}"]
            assert score.value == pytest.approx(report[name][theirs])
            assert score.low <= score.value <= score.high
            assert score.value <= scores[f"overlap_{ours}"].value + 1e-12


def test_each_kind_of_error_by_hand_and_with_no_text():
    truth = [[0, 2, "A"], [3, 5, "A"], [6, 8, "A"], [9, 11, "A"], [12, 14, "B"]]
    guess = [[0, 2, "A"], [3, 8, "A"], [12, 14, "A"], [20, 22, "B"]]
    result = steelyard.score([{"y": truth, "p": guess}], "y", pred="p")
    assert result.metrics["span_f1"].value == pytest.approx(2 * 1 / 9)
    assert result.metrics["overlap_f1"].value == pytest.approx(2 * 2 / 9)
    assert result.to_dict()["errors"] == {
        "missed": 2,
        "extra": 1,
        "other_field": 1,
        "other_ends": 1,
    }
    assert "[20, 22]" in result.to_html()


def test_the_interval_holds_the_true_f1_though_a_texts_spans_fail_together():
    rng = np.random.default_rng(0)
    truth = [[at, at + 1, "A"] for at in range(0, 10, 2)]
    held = 0
    for _ in range(60):
        rows = [{"y": truth, "p": truth if rng.random() < 0.6 else []} for _ in range(40)]
        score = steelyard.score(rows, "y", pred="p").metrics["span_f1"]
        held += score.low <= 2 * 0.6 / 1.6 <= score.high
    assert held >= 54


def test_answers_that_are_all_off_by_one_are_not_mended(with_spans):
    rows = [row | {"p": [[s, e - 1, k] for s, e, k in row["label"]]} for row in with_spans]
    metrics = steelyard.score(rows, "label", pred="p").metrics
    assert (metrics["span_f1"].value, metrics["overlap_f1"].value) == (0, 1)


def test_a_language_models_values_are_right_wherever_they_are_marked():
    rows = [
        {
            "text": "Bo met Ann, and Bo left",
            "y": [[0, 2, "P"], [16, 18, "P"]],
            "p": '{"p": ["bo", "Cy"]}',
        },
        {"text": "Ann left", "y": [[0, 3, "P"]], "p": "Sorry, I cannot help."},
        {"text": "Al saw Al", "y": [[7, 9, "P"]], "p": '[{"text": "Al", "type": "P"}]'},
    ]
    result = steelyard.score(rows, "y", pred="p")
    assert result.metrics["span_precision"].value == result.metrics["span_recall"].value == 0.75
    assert {"value-not-found", "unreadable-spans"} <= {f.code for f in result.findings}
    with pytest.raises(steelyard.InputError, match="has the fields 'Q'"):
        steelyard.score([row | {"p": {"Q": "left"}} for row in rows], "y", pred="p")


def test_columns_of_fields_slices_and_a_second_file(complaints):
    table = complaints.with_row_index("id").with_columns(half=np.arange(180) // 90)
    answers = table.select("id", a="product", b="fault").reverse()
    options = {"pred": ["a", "b"], "pred_file": answers, "id": "id", "by": "half"}
    result = steelyard.score(table, ["product", "fault"], **options)
    assert [part.metrics["span_f1"].value for part in result.slices] == [1, 1]
    assert result.metrics["span_f1"].low < 1


def test_compare_tells_a_real_gap_from_luck(with_spans):
    rows = [
        row | {"a": row["label"][: 9 * bool(at)], "b": row["label"], "c": row["label"][:1]}
        for at, row in enumerate(with_spans)
    ]
    result = steelyard.compare(rows, "label", pred=["a", "b", "c"])
    assert [pair.better for pair in result.comparisons] == [None, "a", "b"]
    assert "Span F1" in result.to_html()


def test_agree_reads_each_layout_alike(with_spans, csv_file):
    wide = [
        {"text": row["text"], "ann": row["label"], "bo": row["label"][: 1 if at % 3 else 9]}
        for at, row in enumerate(with_spans)
    ]
    long = [
        {"text": row["text"], "annotator": r, "label": row[r]}
        for r in ("ann", "bo")
        for row in wide
    ]

    def annotation(row, rater):
        values = ({"start": s, "end": e, "labels": [k]} for s, e, k in row[rater])
        return {"completed_by": rater, "result": [{"from_name": "l", "value": v} for v in values]}

    tasks = [
        {"data": {"text": r["text"]}, "annotations": [annotation(r, "ann"), annotation(r, "bo")]}
        for r in wide
    ]
    expected = steelyard.score(wide, "ann", pred="bo").metrics["span_f1"].value
    for data in (wide, long, csv_file(json.dumps(tasks), "export.json")):
        result = steelyard.agree(data)
        assert (result.raters, result.metrics["span_f1"].value) == (["ann", "bo"], expected)
        tied = result.consensus["majority"]["label"].is_null().to_list()
        assert tied == [row["ann"] != row["bo"] for row in wide]
    assert "Where they disagree" in result.to_html()


def test_marked_text_stays_text_in_the_report():
    rows = [{"text": "<img src=x> <b>", "y": [[0, 4, "<i>"]], "p": {"<i>": "<script>x"}}]
    body = (
        steelyard.score(rows, "y", pred="p")
        .to_html()
        .partition("<main>")[2]
        .partition("</main>")[0]
    )
    assert "&lt;img" in body
    assert not any(tag in body for tag in ("<img", "<i>", "<script"))


def test_an_unreadable_cell_does_not_make_blank_rows_unmarked():
    rows = [{"y": [[0, 1, "A"]] if at % 2 else None, "p": [[0, 1, "A"]]} for at in range(40)]
    result = steelyard.score([*rows, {"y": '[[0, 1, "A"', "p": []}], "y", pred="p")
    assert (result.scored_rows, result.metrics["span_precision"].value) == (40, 0.5)


@pytest.mark.parametrize(
    ("answer", "f1"),
    [
        ({"name": "Cy", "id": "110101199003071235"}, 0.5),
        ([{"name": "Cy", "id": "110101199003071233"}], 1),
        ('{"name": "Cy \\ud83d", "id": "\\ud83d\\ude00"}', 0.5),
    ],
)
def test_long_numbers_a_field_called_name_and_half_an_emoji(answer, f1):
    row = {"text": "Cy 110101199003071233", "name": "Cy", "id": "110101199003071233", "p": answer}
    result = steelyard.score([row], ["name", "id"], pred="p", task="extraction")
    assert result.metrics["span_f1"].value == f1
    assert result.to_json()


def test_a_wide_file_is_scored_with_its_texts(complaints, jsonl):
    others = {f"c{at}": at for at in range(9)}
    rows = [
        others | {"text": text, "y": {"product": product}, "p": {"product": product.upper()}}
        for text, product in complaints.select("text", "product").drop_nulls().rows()
        if ";" not in product
    ]
    assert steelyard.score(jsonl(rows), "y", pred="p").metrics["span_f1"].value == 1


@pytest.mark.parametrize(
    "answer",
    [
        'Here is [the] answer: {"product": "fan", "fault": "hums"}. Enjoy!',
        '<think>maybe {"product": "my"}</think>{"product": "fan", "fault": "hums"}',
        "product: fan\n- **fault**: hums",
        '{"result": {"product": "fan", "fault": ["hums"]}}',
        '{"product": "fan", "fault": "hums", "confidence": 0.9, "owner": "My"}',
    ],
)
def test_a_language_models_answer_is_read_among_its_other_words(answer):
    row = {"text": "My fan hums", "product": "fan", "fault": "hums"}
    rows = [row | {"p": cell} for cell in (answer, "Sorry, I cannot help.", "Sorry")]
    metrics = steelyard.score(rows, ["product", "fault"], pred="p").metrics
    assert (metrics["span_precision"].value, metrics["span_recall"].value) == (
        1,
        pytest.approx(1 / 3),
    )


def test_a_file_of_spans_is_scored_from_the_command_line(cli, with_spans, jsonl):
    path = jsonl([row | {"p": row["label"]} for row in with_spans])
    done = cli("score", path, "--truth", "label", "--pred", "p", "--json")
    assert json.loads(done.stdout)["metrics"]["span_f1"]["value"] == 1


def test_columns_that_predict_wrote_go_by_their_names(complaints):
    table = complaints.with_columns(prediction_fault="fault", prediction_product="product")
    result = steelyard.score(
        table, ["product", "fault"], pred=["prediction_fault", "prediction_product"]
    )
    assert result.metrics["span_f1"].value == 1
