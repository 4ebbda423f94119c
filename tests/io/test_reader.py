import csv
import gzip
import io
from datetime import date, datetime

import pandas as pd
import polars as pl
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

import steelyard
from steelyard import InputError
from steelyard.io.reader import read_table

CLEAN = "姓名,年龄,城市\n朱镕基,35,北京\n小王,41.5,上海\n小李,29,成都\n"
ROWS = [("朱镕基", 35, "北京"), ("小王", 41.5, "上海"), ("小李", 29, "成都")]


def assert_clean(source):
    frame = steelyard.read(source)
    assert frame.columns == ["姓名", "年龄", "城市"]
    assert frame.rows() == ROWS


@pytest.mark.slow
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gbk", "utf-16"])
@pytest.mark.parametrize("separator", ",\t;|")
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_text_forms(csv_file, encoding, separator, line_end):
    assert_clean(csv_file(CLEAN.replace(",", separator).replace("\n", line_end), encoding=encoding))


@pytest.mark.parametrize("zipped", [False, True])
@pytest.mark.parametrize("writer", ["write_csv", "write_parquet", "write_ndjson", "write_excel"])
def test_formats_are_known_by_content(csv_file, writer, zipped):
    buffer = io.BytesIO()
    getattr(pl.read_csv(CLEAN.encode()), writer)(buffer)
    assert_clean(
        csv_file(gzip.compress(buffer.getvalue()) if zipped else buffer.getvalue(), "d[1]")
    )


def test_data_frames():
    frame = pl.read_csv(CLEAN.encode())
    for source in (frame, frame.lazy(), frame.to_pandas(), frame.to_arrow()):
        assert_clean(source)


def test_pandas_columns_of_mixed_objects():
    frame = pd.DataFrame({0: [1, "two", None], "when": pd.to_datetime(["2024-01-05", None, None])})
    assert steelyard.read(frame).rows()[:2] == [("1", datetime(2024, 1, 5)), ("two", None)]


def test_gbk_header_over_numbers(csv_file):
    path = csv_file("身高,体重\n" + "170,60\n" * 500, encoding="gbk")
    assert read_table(path).cells.columns == ["身高", "体重"]


def test_first_non_ascii_byte_far_in(csv_file):
    path = csv_file("a,b\n" + "some plain words,1\n" * 120_000 + "好,2\n")
    assert read_table(path).cells.row(-1) == ("好", "2")


def test_encoding_option(csv_file):
    path = csv_file("名稱,數量\n蘋果,3\n", encoding="big5")
    assert read_table(path, {"encoding": "big5"}).cells.columns == ["名稱", "數量"]


@pytest.mark.parametrize(
    "text",
    [
        "销售报表,,\n,,\n" + CLEAN,
        "# exported\n# by a tool\n" + CLEAN,
        "sep=,\n" + CLEAN,
        "\n\n" + CLEAN + "\n,,\n,,\n",
        CLEAN + "合计,105.5,\n",
        CLEAN + "\n注：年龄按周岁计\n",
        CLEAN.replace("小李", "姓名,年龄,城市\n小李"),
        CLEAN.replace("小李", "   \n小李"),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace(",", ", "),
    ],
)
def test_what_surrounds_the_table(csv_file, text):
    assert_clean(csv_file(text))


def test_skipped_rows_are_reported_by_number(csv_file):
    table = read_table(csv_file("报表\n\n" + CLEAN + "合计,105.5,\n"))
    assert table.row_numbers.tolist() == [4, 5, 6]
    assert [each.message.en[-8:] for each in table.findings] == ["(row 1).", "(row 7)."]


def test_a_last_row_that_merely_says_total_is_data(csv_file):
    assert len(read_table(csv_file("word,count\napple,3\npear,4\ntotal,2\n"))) == 3


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("1,好吃\n0,难吃\n1,不错\n", ["column_1", "column_2"]),
        ("0,1,2,y\n1.5,2,3,a\n0,1,1,b\n", ["0", "1", "2", "y"]),
        ("name,2023,2024\na,5,6\nb,7,9\n", ["name", "2023", "2024"]),
        (",text\n0,hello\n1,world\n", ["column_1", "text"]),
        ("a,a,a_2\nx,y,z\n", ["a", "a_3", "a_2"]),
        ("MEASURE,Measure,a.b,^a$\n1,2,3,4\n", ["MEASURE", "Measure", "a.b", "^a$"]),
    ],
)
def test_headers(csv_file, text, names):
    assert steelyard.read(csv_file(text)).columns == names


def test_one_column_keeps_its_commas_and_blank_rows(csv_file):
    table = read_table(csv_file('review\ngood, very\n\n"bad, sadly"\nfine\n\n'))
    assert table.column("review").to_list() == ["good, very", None, "bad, sadly", "fine"]


def test_quotes_in_a_file_that_never_quotes(csv_file):
    table = read_table(csv_file('y\ttext\na\t"Hi" he said\nb\t5" pipe\nc\t"open\nd\tend\n'))
    assert table.column("text").to_list() == ['"Hi" he said', '5" pipe', '"open', "end"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b" \n,,\n,,\n", "is empty"),
        (b"a,b\n", "no data rows"),
        (b"a,b\n1,x\n2,y,z\n3,w\n", "Row 3 .* has 3 cells"),
        (b'a,b\n1,"x, y"\n2,"open\n3,w\n', "row 3 .* not closed"),
        (b"\x1f\x8b\x08broken", "damaged"),
        (b"PK\x03\x04broken", "damaged"),
        (b"PAR1broken", "damaged"),
        (b'{"a": 1}\n{"a": \n', "Line 2 .* not a whole JSON"),
        (b"\x89PNG\r\n\x1a\n\x00\x00\x00\xff", "is not a table"),
    ],
)
def test_bad_files_name_the_cause(csv_file, content, cause):
    with pytest.raises(InputError, match=cause):
        read_table(csv_file(content))


def test_workbook_as_people_make_it(tmp_path):
    path = tmp_path / "book.xlsx"
    with xlsxwriter.Workbook(path) as book:
        book.add_worksheet("empty")
        sheet, day = book.add_worksheet("数据"), book.add_format({"num_format": "yyyy-mm-dd"})
        sheet.merge_range("A1:E1", "销售报表")
        sheet.write_row(2, 0, ["code", "dose", "mixed", "grade", "day"])
        for row, cells in enumerate([["010020", 1e-12, 1e-12, "NA"], ["7", 2.5, "n/a", "None"]], 3):
            sheet.write_row(row, 0, cells)
            sheet.write_datetime(row, 4, date(2024, 1, row), day)
        sheet.write_row(5, 0, ["合计", 2.5])
    assert steelyard.read(path).rows() == [
        ("010020", 1e-12, 1e-12, "NA", datetime(2024, 1, 3)),
        ("7", 2.5, None, "None", datetime(2024, 1, 4)),
    ]
    codes = [each.code for each in read_table(path).findings]
    assert codes == ["rows-skipped", "rows-skipped", "other-sheets"]
    with pytest.raises(InputError, match="Did you mean 'empty'"):
        read_table(path, {"sheet": "emty"})


WORDS = st.text(st.sampled_from('ab好 ,;"\n\t|'), max_size=6).map(lambda text: f"x{text}y")


@given(st.lists(st.tuples(WORDS, WORDS, WORDS), min_size=1), st.sampled_from(",;\t"))
def test_any_quoted_cells_come_back(tmp_path_factory, rows, separator):
    path = tmp_path_factory.mktemp("cells") / "table.csv"
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=separator).writerows([("a", "b", "c"), *rows])
    assert read_table(path).cells.rows() == rows


@pytest.mark.parametrize(
    "text",
    [
        "review,label\n很好,1\n太慢,0\n不错,1\n备注：不要辣，结果全是辣椒,\n",
        "island,a,b\nDream,not measured,not measured\nDream,1,2\nBiscoe,3,4\nDream,5,6\n",
        "review,label,,,\n很好,好评,x,y,z\n太慢,差评,x,y,z\n不错,好评,x,y,z\n还行,好评,x,y,z\n",
    ],
)
def test_rows_that_only_resemble_notes_or_headers_are_kept(csv_file, text):
    assert len(read_table(csv_file(text))) == 4


def test_an_expected_name_settles_the_header(csv_file):
    path = csv_file("review\n很好,很快\n太慢,难吃\n不错,好吃\n")
    assert read_table(path, expected=["review"]).column("review")[0] == "很好,很快"


def test_json_as_python_writes_it(csv_file):
    path = csv_file('{"a": NaN, "b": {}}\n\n{"a": 2, "b": [1], "c": 12345678901234567890123}\n')
    assert steelyard.read(path).rows() == [
        (None, "{}", None),
        (2, "[1]", "12345678901234567890123"),
    ]


def test_pandas_days_and_intervals():
    frame = pd.DataFrame({"day": pd.to_datetime([date(2024, 1, 5)]), "band": pd.cut([1], [0, 2])})
    assert steelyard.read(frame).rows() == [(datetime(2024, 1, 5), "(0, 2]")]


BODY = "".join(f"{20 + n},{n * n},{'ab'[n % 2]}\n" for n in range(12))


@pytest.mark.parametrize(
    ("above", "below"),
    [
        ("Churn,,\n", ""),
        ("Churn\n", ""),
        ("Target:,churn\n", ""),
        ("Sales report,2024,\n", ""),
        ("```csv\n", "```\n"),
        ("", "Total,506,\nExported by admin,,\n"),
        ("", "合计：,506,\n平均,42.2,\n"),
        ("", "(12 rows affected)\n"),
        ("", "Source: census,,\n"),
    ],
)
@pytest.mark.parametrize("expected", [[], ["churn"]])
def test_every_command_finds_the_same_table(csv_file, above, below, expected):
    table = read_table(csv_file(f"{above}age,income,churn\n{BODY}{below}"), expected=expected)
    assert table.cells.write_csv() == f"age,income,churn\n{BODY}"


@pytest.mark.parametrize("expected", [[], ["math"], ["grade"]])
@pytest.mark.parametrize("header", ["score,,grade\nmath,eng,\n", "math,eng,grade\n---,---,---\n"])
def test_a_header_of_two_rows(csv_file, header, expected):
    table = read_table(csv_file(header + BODY), expected=expected)
    assert table.cells.write_csv() == f"math,eng,grade\n{BODY}"


def test_words_with_no_header(csv_file):
    lines = [f"{'spam' if n % 3 else 'ham'}\tthis is the message numbered {n}\n" for n in range(12)]
    assert len(read_table(csv_file("".join(lines)))) == 12
    assert len(read_table(csv_file("".join(["spam\ttext\n", *lines])))) == 12


def test_two_stray_quotes_swallow_no_rows(csv_file):
    texts = [f"text {n}" for n in range(20)]
    texts[3], texts[9] = '"start', 'the end"'
    path = csv_file("n\ttext\n" + "".join(f"{n}\t{text}\n" for n, text in enumerate(texts)))
    assert read_table(path).column("text").to_list() == texts


@pytest.mark.parametrize(
    ("cells", "first"),
    [
        ([f"24/01/{day:02}" for day in range(5, 15)], datetime(2024, 1, 5)),
        ([f"{day:02}.01.24" for day in range(5, 15)], datetime(2024, 1, 5)),
        (["2024/1/1 下午 3:05:00", "2024/1/2 上午 12:05:00"], datetime(2024, 1, 1, 15, 5)),
        ([" $-   ", "$5.50", " $-   ", "$7"], 0),
        (['="01000"', '="02000"'], "01000"),
    ],
)
def test_cells_as_exports_write_them(cells, first):
    assert steelyard.read(pl.DataFrame({"x": cells}))["x"][0] == first


def test_a_web_page_named_xls(csv_file):
    with pytest.raises(InputError, match="is a web page"):
        read_table(csv_file("<html><table><tr><td>1</td></tr>\n</table></html>", "a.xls"))


def test_a_workbooks_mixed_columns(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "book.xlsx") as book:
        sheet = book.add_worksheet()
        clock, span, padded = (
            book.add_format({"num_format": f}) for f in ("hh:mm", "[h]:mm", "00")
        )
        sheet.write_row(0, 0, ["dose", "at", "lasted", "count"])
        sheet.write_column(1, 0, [1.125, "3,5", "4,5", 2.125])
        sheet.write_column(1, 1, [0.375, "NA", 0.5, 0.75], clock)
        sheet.write_column(1, 2, [1.25, 0.5, 0.5], span)
        sheet.write_row(4, 2, ["NA", 1], None)
        sheet.write_column(1, 3, [4, 5])
        sheet.write(3, 3, 6, padded)
    found = steelyard.read(path)
    assert found["dose"].to_list() == [1.125, 3.5, 4.5, 2.125]
    assert found["at"].to_list() == [540, None, 720, 1080]
    assert found["lasted"].to_list() == [1800, 720, 720, None]
    assert found["count"].to_list() == [4, 5, 6, 1]


def test_a_cover_sheet_is_passed_over(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "book.xlsx") as book:
        book.add_worksheet("cover").write_column(0, 0, ["Notes", "See the next sheet"])
        for name in ("first", "second"):
            book.add_worksheet(name).write_column(0, 0, [f"{name} column", *range(20)])
    assert read_table(path).source.sheet == "first"
    assert read_table(path, expected=["Second column"]).source.sheet == "second"
    assert read_table(path, expected=["notes"]).source.sheet == "cover"


def test_a_pandas_table_with_no_rows_says_so():
    with pytest.raises(InputError, match="no data rows"):
        read_table(pd.DataFrame({"a": ["x"], "b": [1.5]}).head(0))
