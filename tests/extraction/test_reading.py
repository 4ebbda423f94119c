import json

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from seqeval.metrics.sequence_labeling import get_entities

import steelyard
from steelyard.extraction.reading.examples import read_examples
from steelyard.io.reader import read_table


def read(data, *targets, **options):
    return read_examples(read_table(data), targets or ["label"], "text", **options)


def values(examples, row=0):
    return [
        (examples.texts[row][start:end], field) for start, end, field in examples.marks[row].marks
    ]


def said(examples, code):
    return " ".join(f.message.en for f in examples.findings if f.code == code)


@pytest.mark.parametrize(
    ("text", "cell", "expected"),
    [
        ("The ＫＥＴＴＬＥ leaks", "kettle", ["ＫＥＴＴＬＥ"]),
        ("寄到 浦东 新区", "浦东新区 ", ["浦东 新区"]),
        ("It won’t charge", "won't  charge", ["won’t charge"]),
        ("Ann's café", "Ann; cafe\u0301", ["Ann", "café"]),
        ("从北京到上海", "北京、上海", ["北京", "上海"]),
        ("从北京到上海", "北京 上海", ["北京", "上海"]),
        ("Ann met Bo", "Ann\nBo", ["Ann", "Bo"]),
        ("Ann met Bo", "['Ann', 'Bo']", ["Ann", "Bo"]),
        ("Acme, Inc. sued Bo", "Acme, Inc.; Bo", ["Acme, Inc.", "Bo"]),
        ("It cost 1,200.50 in all", "1200.5", ["1,200.50"]),
        ("Call 01012345678", "1012345678", ["01012345678"]),
        ("A rise of 15% a year", "0.15", ["15%"]),
        ("2024年1月5日签订", "2024-01-05", ["2024年1月5日"]),
        ("Signed on 5th March 2024.", "2024-03-05", ["5th March 2024"]),
        ("The lid is missing", "missing", ["missing"]),
        ("寄到无锡", "无", []),
        ("All is well - thanks", "-", []),
    ],
)
def test_a_copied_value_is_found_however_it_was_typed(text, cell, expected):
    examples = read({"text": [text], "label": [cell]})
    assert [value for value, _ in values(examples)] == expected
    assert examples.rows.tolist() == [0]


def test_a_value_is_a_whole_word_and_no_part_of_another_value():
    examples = read(
        {"text": ["party art", "北京路在北京"], "a": ["art", "北京"], "b": [None, "北京路"]},
        "a",
        "b",
    )
    assert examples.marks[0].marks == [(6, 9, "a")]
    assert examples.marks[1].marks == [(0, 3, "b"), (4, 6, "a")]


def test_of_two_occurrences_the_one_with_the_usual_neighbours_is_marked():
    rows = {"text": ["3号楼1单元", "7号楼2单元", "5号楼5单元", "5号楼5单元门口"]}
    rows |= {"unit": ["1", "2", "5", "5"], "block": ["3", "7", "5", None]}
    examples = read(rows, "unit", "block")
    assert examples.marks[2].marks == [(0, 1, "block"), (3, 4, "unit")]
    assert examples.marks[3].marks == [(3, 4, "unit")]
    assert examples.marks[3].repeats == {(0, 1, "unit"): (3, 4, "unit")}
    assert "row 4" in said(examples, "repeated-values")


def test_a_list_that_stands_in_its_text_is_split_by_the_columns_own_separator():
    examples = read(
        {"text": ["北京、上海都有", "从南京到成都"], "label": ["北京、上海", "南京、成都"]}
    )
    assert [value for value, _ in values(examples)] == ["北京", "上海"]


def test_a_value_that_is_not_there_leaves_its_row_out_and_many_are_refused(csv_file):
    lines = [f"the lamp {n} is bent,lamp" for n in range(9)]
    examples = read(csv_file("\n".join(["text,label", *lines, "the fan,kettle"])))
    assert len(examples.rows) == 9
    assert "row 11; the first is 'label: kettle'" in said(examples, "value-not-found")
    with pytest.raises(steelyard.InputError, match=r"not in its text \(row 2-10"):
        read(csv_file("\n".join(["text,label", *(line + "shade" for line in lines)])))


RESULT = {"from_name": "l", "value": {"start": 4, "end": 7, "text": "fan", "labels": ["P"]}}
CHOICE = {"from_name": "c", "value": {"choices": ["sad"]}}


@pytest.mark.parametrize(
    "cell",
    [
        [[4, 7, "P"]],
        [["4", "7", "P"]],
        "[(4, 7, 'P')]",
        [["P", 4, 7]],
        [["fan", "P"]],
        [{"id": 1, "label": "P", "start_offset": 4, "end_offset": 7}],
        [RESULT["value"]],
        [{"result": [CHOICE, RESULT], "completed_by": 1}, {"result": [], "was_cancelled": True}],
        [{"entity_group": "P", "word": "fan", "start": 4, "end": 7, "score": 0.9}],
        [{"entity": "FAN", "type": "P"}],
        {"entities": [[4, 7, "P"]]},
        {"P": {"fan": [[4, 6]]}},
        {"P": ["fan"], "Q": None, "R": "N/A"},
        '```json\n{"P": "fan"}\n```',
        [[3, 8, "P"]],
        [[4, 7, "P"], [4, 7, "p"]],
        [{"start": 0, "end": 3, "text": "fan", "label": "P"}],
    ],
)
def test_spans_are_read_as_each_tool_writes_them(cell, jsonl):
    examples = read(jsonl([{"text": "The fan rattles", "label": cell}]))
    assert examples.marks[0].marks == [(4, 7, "P")]


def test_label_studios_full_export_has_its_texts_one_level_down(csv_file):
    tasks = [
        {"id": n, "data": {"text": "The fan rattles"}, "annotations": annotations}
        for n, annotations in enumerate([[{"result": [RESULT]}], [], [{"result": []}]])
    ]
    examples = read(csv_file(json.dumps(tasks), "export.json"), "annotations")
    assert (examples.rows.tolist(), values(examples)) == ([0, 2], [("fan", "P")])


COUNTINGS = {
    "utf-16": lambda text, at, is_end: len(text[:at].encode("utf-16-le")) // 2,
    "bytes": lambda text, at, is_end: len(text[:at].encode()),
    "inclusive": lambda text, at, is_end: at - is_end,
    "from one": lambda text, at, is_end: at + (not is_end),
    "one a line": lambda text, at, is_end: len(text[:at].replace("\r\n", "\n")),
}


@pytest.mark.parametrize("counting", COUNTINGS)
@pytest.mark.parametrize("name", ["zh_weibo", "zh_cosmetics", "en_ai"])
def test_offsets_of_real_texts_are_mended_however_they_count(name, counting, data, jsonl):
    rows = [
        json.loads(row) for row in read_table(data / f"spans_{name}.jsonl.gz").cells["label"][:120]
    ]
    texts = [
        "😀👍 好\r\n" + text
        for text in read_table(data / f"spans_{name}.jsonl.gz").cells["text"][:120]
    ]
    right = [sorted((start + 6, end + 6, kind) for start, end, kind in row) for row in rows]

    def found(count):
        written = [
            {
                "text": text,
                "label": [[count(text, s, False), count(text, e, True), k] for s, e, k in own],
            }
            for text, own in zip(texts, right, strict=True)
        ]
        examples = read(jsonl(written))
        return [own.marks for own in examples.marks], bool(said(examples, "offsets-mended"))

    assert found(COUNTINGS[counting]) == (right, True)
    assert found(lambda text, at, is_end: at) == (right, False)


def test_offsets_that_cannot_be_told_or_placed_are_named():
    rows = [
        {"text": "😀一丁七万丈", "label": [[2, 3, "A"]]},
        {"text": "a fan", "label": [[2, 99, "A"]]},
    ]
    examples = read(rows + [{"text": "a fan", "label": [[2, 5, "A"]]}] * 5)
    assert "row 1)" in said(examples, "offsets-unsure")
    assert "row 2;" in said(examples, "value-not-found")


def tags_of(spans, length, scheme):
    tags = ["O"] * length
    for first, stop, kind in spans:
        inner = [scheme[0], *scheme[1] * (stop - first - 2), scheme[2]]
        tags[first:stop] = [f"{part}-{kind}" for part in (inner if stop - first > 1 else scheme[3])]
    return tags


@pytest.mark.parametrize("scheme", ["BIIB", "BIES", "BILU", "BMES", "IIEE"])
@pytest.mark.parametrize("gap", [" ", "\t", " NN B-NP "])
def test_conll_in_each_scheme(scheme, gap, csv_file):
    words, spans = (
        ["#", "Ann", "Lee", "Bo", "saw", "New", "York", "City"],
        [(1, 3, "P"), (3, 4, "P"), (5, 8, "L")],
    )
    lines = map(gap.join, zip(words, tags_of(spans, 8, scheme), strict=True))
    examples = read(csv_file("\r\n".join(["-DOCSTART- O", "", *lines, "", f"Hi{gap}O"]), "a.txt"))
    assert examples.texts == ["# Ann Lee Bo saw New York City", "Hi"]
    assert values(examples) == [("Ann Lee", "P"), ("Bo", "P"), ("New York City", "L")]
    assert examples.table.row_numbers.tolist() == [3, 12]


def test_chinese_conll_is_joined_without_spaces_and_a_bad_line_is_named(csv_file):
    lines = "\n".join(
        f"{c} {t}" for c, t in zip("住在88号", ["O", "O", "B-N", "I-N", "I-N"], strict=True)
    )
    examples = read(csv_file(f"{lines}\n\n{lines}\n", encoding="gb18030"))
    assert (examples.texts[0], values(examples)) == ("住在88号", [("88号", "N")])
    with pytest.raises(steelyard.InputError, match="Line 18 of"):
        read(csv_file(f"{lines}\n\n{lines}\n\n{lines}\n楼 X\n"))


def test_a_table_of_tags_with_a_header_stays_a_table(csv_file):
    table = steelyard.read(csv_file("word\ttag\nAnn\tB-P\nran\tO\n\nBo\tB-P\n"))
    assert table.columns == ["word", "tag"]


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(["O", *(f"{p}-{k}" for p in "BIES" for k in "XY")]), min_size=1))
def test_any_sequence_of_tags_gives_seqevals_spans(tmp_path_factory, tags):
    path = tmp_path_factory.mktemp("conll") / "a.conll"
    path.write_text("w O\n\n" + "\n".join(f"w {tag}" for tag in tags))
    expected = [[2 * first, 2 * last + 1, kind] for kind, first, last in get_entities(tags)]
    assert json.loads(read_table(path).cells["label"][1]) == expected


def blanked(table, rows):
    kept = ~pl.int_range(pl.len()).is_in(list(rows))
    return table.with_columns(pl.when(kept).then(pl.exclude("text")))


@pytest.mark.parametrize("rows", [range(120, 180), range(0, 180, 2), range(60)])
def test_rows_that_are_not_marked_yet_are_not_learned_as_empty(complaints, rows):
    table = blanked(complaints, rows)
    assert not {*read(table, "product", "fault").rows} & {*rows}
    assert len(read(table, "product", "fault", blank="no-tag").rows) == 180


def test_rows_without_values_are_kept(complaints, with_spans, data):
    assert len(read(complaints, "product", "fault").rows) == 180
    pending = [row | {"label": []} for row in with_spans[120:]]
    assert read(with_spans[:120] + pending).rows.max() < 120
    posts = read_table(data / "spans_en_wnut.jsonl.gz").cells.head(600)
    assert len(read(posts.with_columns(pl.col("label").replace("[]", None))).rows) == 600


def test_the_task_is_inferred_only_for_values_that_are_copied(complaints, with_spans):
    def task(data, target, **options):
        return steelyard.inspect(data, target, **options).task

    assert task(with_spans, "label") == task(complaints, "product") == "extraction"
    assert task(complaints, ["product", "order"]) == task(complaints, "order") == "extraction"
    classes = [f"kind{letter}" for letter in "abcdefghijkl"] * 15
    pasted = complaints.select(
        text=pl.col("text") + " " + pl.Series(classes), label=pl.Series(classes)
    )
    assert task(pasted, "label") == "multiclass"
    assert task(pasted, "label", task="extraction") == "extraction"
    districts = [
        f"{name}区" for name in ["黄浦", "徐汇", "长宁", "静安", "普陀", "虹口", "杨浦", "闵行"]
    ] * 20
    addresses = [f"上海市{district}中山路{at}号" for at, district in enumerate(districts)]
    assert task({"address": addresses, "district": districts}, "district") == "extraction"


def test_short_labels_and_tags_that_texts_mention_are_not_extracted(complaints):
    graded = complaints.select("text").with_columns(grade=pl.Series([*"aeiont"] * 30))
    assert steelyard.inspect(graded, "grade").task == "multiclass"
    words = ["the", "my", "is"]
    tags = [[word for word in words if word in text.split()] for text in complaints["text"]]
    tagged = complaints.select("text", tags=pl.Series(tags))
    assert steelyard.inspect(tagged, "tags").task == "multilabel"


def real_rows(data, name, count=200):
    cells = read_table(data / f"spans_{name}.jsonl.gz").cells.head(count)
    return [{"text": text, "label": json.loads(label)} for text, label, _ in cells.rows()]


def moved(rows, start, end):
    return [r | {"label": [[s + start, e + end, k] for s, e, k in r["label"]]} for r in rows]


@pytest.mark.parametrize("name", ["zh_resume", "zh_cosmetics", "zh_weibo", "en_music", "en_wnut"])
def test_right_offsets_raise_no_doubt_and_wrong_ones_do(data, name):
    rows = real_rows(data, name, 1500)
    assert not {f.code for f in read(rows).findings} & {"offsets-mended", "offsets-unsure"}
    padded = [row | {"text": row["text"] + " . ."} for row in rows[:200]]
    assert said(read(moved(padded, 3, 3)), "offsets-unsure")


def test_a_merged_export_that_counts_otherwise_is_mended(data):
    rows = real_rows(data, "zh_resume")
    examples = read(rows[:140] + moved(rows[140:], 0, -1))
    right = [
        own.marks == sorted(map(tuple, row["label"]))
        for own, row in zip(examples.marks, rows, strict=True)
    ]
    assert sum(right) >= 198


def test_endings_that_a_marker_leaves_out_are_not_put_back():
    cities = ["北京", "上海", "南京", "杭州", "成都"] * 20
    rows = [{"text": f"住在{city}市的人", "label": [[2, 4, "city"]]} for city in cities]
    assert values(read(rows)) == [("北京", "city")]


def test_offsets_that_cut_most_words_are_refused(with_spans):
    with pytest.raises(steelyard.InputError, match="inside a word"):
        steelyard.fit(moved([r | {"text": r["text"] + " . ."} for r in with_spans], 2, 2), "label")


def test_a_field_whose_marking_stops_half_way_is_not_learned_as_absent(complaints):
    stopped = complaints.with_columns(fault=pl.when(pl.int_range(pl.len()) < 100).then("fault"))
    assert read(stopped, "product", "fault").rows.max() < 100
    by_order = read(complaints.sort("order", nulls_last=True), "product", "order")
    assert len(by_order.rows) >= 174


def test_conll_with_bare_types(csv_file):
    examples = read(csv_file("My\tO\ndesk\tP\nlamp\tP\nis\tO\n\nIt\tO\nis\tO\n"))
    assert values(examples) == [("desk lamp", "P")]
