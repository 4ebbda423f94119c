"""Random tables, saved in random forms, come back the same."""

import csv
import gzip
import io
import random
from datetime import date, datetime, timedelta

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import steelyard
from steelyard import InputError
from steelyard.io import files
from steelyard.io.csv.fast_path import parse_plain
from steelyard.io.reader import read_batches, read_table

FULL_WIDTH = str.maketrans("0123456789", "０１２３４５６７８９")
SWAPPED_MARKS = str.maketrans(".,", ",.")
PIECES = ["很好吃", "送餐太慢了", "not bad", "a, b", 'say "hi"', "x;y", "one\ntwo", "1|2", "朱镕基"]
AMOUNTS = [
    "{}".format,
    "{:,}".format,
    "¥{:,}".format,
    lambda amount: f"{amount:,}".translate(SWAPPED_MARKS),
    lambda amount: str(amount).replace(".", ","),
]
COUNTS = [str, "{}岁".format, " {} ".format, lambda count: str(count).translate(FULL_WIDTH)]
DAYS = ["%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%Y年%m月%d日", "%d %b %Y", "%d.%m.%Y"]
WORDS_FOR_NONE = ["TBD", "(跳过)", "暂无数据", "not measured"]
VARIED = ("金额", "age", "下单日期")
RULE = ["-" * 30]
PREAMBLES = [
    [],
    [[]],
    [["第三季度销售报表"]],
    [["销售报表"], []],
    [RULE, ["导出信息："], *([f"{n}.本明细仅供个人对账使用"] for n in range(1, 25)), [], RULE],
    [["Account:", "A shop"], ["From:", "2023-01-13"], ["Balance:", "120.50"], []],
]
FOOTERS = [
    [],
    [[], []],
    [[None] * 3],
    [[], ["注：数据来自门店"]],
    [RULE, ["共24笔记录"], ["已收入:6笔"], ["导出时间:[2023-02-01]"]],
    [[], ["收入笔数", "支出笔数"], [6, 18]],
]


def random_table(rng):
    draws = {
        "金额": lambda: rng.randrange(-(10**5), 10**7) / 4 + 0.01,
        "age": lambda: rng.randrange(40, 90),
        "下单日期": lambda: date(2023, 1, 13) + timedelta(rng.randrange(15)),
        "邮政编码": lambda: rng.choice(["010020", "002233", "200030"]),
        "long id": lambda: str(rng.randrange(10**17, 10**18)),
        "程度": lambda: rng.choice(["None", "NA", "Mild", "严重"]),
    }
    names = ["评论内容", *rng.sample(list(draws), rng.randint(2, len(draws)))]
    draws["评论内容"] = lambda: " ".join(rng.choices(PIECES, k=5))
    rng.shuffle(names)
    rows = [[draws[name]() for name in names] for _ in range(rng.randint(12, 40))]
    for _ in range(4):
        rng.choice(rows[1:-1])[rng.randrange(len(names))] = None
    return names, [row for row in rows if any(cell is not None for cell in row)]


def as_typed(rng, rows):
    amount, count, day = rng.choice(AMOUNTS), rng.choice(COUNTS), rng.choice(DAYS)
    forms = {float: amount, int: count, date: lambda each: each.strftime(day), str: str}
    return [[None if cell is None else forms[type(cell)](cell) for cell in row] for row in rows]


def with_a_word_for_none(rng, names, rows, written):
    """Blank up to half of a column of many values, and write a word in those cells."""
    place = rng.choice([at for at, name in enumerate(names) if name in VARIED] or [None])
    word, spared = rng.choice(WORDS_FOR_NONE), set()
    for at in rng.sample(range(len(rows)), len(rows)) if place is not None else ():
        if len(spared) < 8:  # beside fewer values, a word is one more label
            spared |= {rows[at][place]} - {None}
        elif rng.random() < 0.5:
            rows[at][place], written[at][place] = None, word


def with_cells_merged(rng, rows, written, start):
    """Merge a few cells of one column downwards. Return the range, if the first has a value."""
    top, place = rng.randrange(len(rows) - 3), rng.randrange(len(rows[0]))
    if rows[top][place] is None or (bottom := top + rng.randint(0, 3)) == top:
        return []
    for at in range(top + 1, bottom + 1):
        rows[at][place], written[at][place] = rows[top][place], None
    return [(start + top, start + bottom, place, place)]


def delimited(rng, rows):
    text = io.StringIO()
    csv.writer(
        text,
        delimiter=rng.choice(",;\t|"),
        lineterminator=rng.choice(["\n", "\r\n"]),
        quoting=rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    ).writerows(rows)
    return text.getvalue().encode(rng.choice(["utf-8", "utf-8-sig", "utf-16", "gb18030"]))


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(60))
def test_a_random_table_in_a_random_form(seed, workbooks, csv_file):
    rng = random.Random(seed)
    names, rows = random_table(rng)
    form = rng.choice(["text"] * 4 + list(workbooks))
    is_typed = form == "text" or rng.random() < 0.5
    written = as_typed(rng, rows) if is_typed else [list(row) for row in rows]
    above, below = rng.choice(PREAMBLES), rng.choice(FOOTERS)
    if rng.random() < 0.5:
        with_a_word_for_none(rng, names, rows, written)
    sheet = [*above, names, *written, *below]
    if form == "text":
        content = delimited(rng, sheet)
    else:
        content = workbooks[form](sheet, with_cells_merged(rng, rows, written, len(above) + 1))
    found = steelyard.read(csv_file(gzip.compress(content) if rng.random() < 0.2 else content))
    midnights = [
        tuple(datetime(*c.timetuple()[:3]) if isinstance(c, date) else c for c in row)
        for row in rows
    ]
    assert found.columns == names
    assert found.rows() == midnights


@settings(max_examples=400)
@given(
    st.lists(
        st.sampled_from(["a", "好", ",", ",", '"', '""', "\n", "\n", "\r\n", "\r", " ", "x^"])
    ),
    st.integers(1, 3),
)
def test_the_quick_parser_agrees_with_the_standard_one_or_declines(pieces, width):
    text = ("".join(pieces) + "\n").encode()
    if (parsed := parse_plain(text, ",", width)) is not None:
        rows = csv.reader(io.StringIO(text.decode(), newline=""), strict=True)
        assert parsed.rows() == [tuple(cell or None for cell in row or [""]) for row in rows]


@pytest.mark.parametrize("seed", range(12))
def test_blocks_and_batches_change_nothing(seed, csv_file, monkeypatch):
    rng = random.Random(seed)
    texts = PIECES + ['5" pipe'] * (seed % 2)
    rows = [[at, rng.choice(texts), rng.choice(["甲", "乙", None])] for at in range(1500)]
    for odd in ([], ["序号", "内容", "类别"], [7, "short"]):
        rows.insert(rng.randrange(300, 1400), odd)
    content = delimited(rng, [["报表"], ["序号", "内容", "类别"], *rows, ["合计", None, None]])
    path = csv_file(content if seed % 4 != 3 else content.replace(b'"5"" pipe"', b'5" pipe'))
    whole = read_table(path)
    assert len(whole) == 1501
    monkeypatch.setattr(files, "BLOCK_BYTES", rng.randrange(9000, 12000))
    batches = list(read_batches(path, rows=400))
    assert len(batches) > 3
    assert read_table(path).cells.equals(whole.cells)
    assert pl.concat(each.cells for each in batches).equals(whole.cells)
    assert [n for each in batches for n in each.row_numbers] == whole.row_numbers.tolist()
    assert batches[-1].findings == whole.findings


def test_a_long_table_is_typed_like_a_short_one(csv_file):
    lines = [
        f"{at},{at % 7}.5,{at % 3 or 'NA'},2024-01-{at % 28 + 1:02},0{at % 9},Spam "
        for at in range(30_000)
    ]
    lines[20_001] = '20001,"1,234.5",oops,2024年1月5日,07,ham'
    path = csv_file("\n".join(["n,x,gaps,day,code,label", *lines]))
    found = steelyard.inspect(path)
    kinds = [each.kind for each in found.columns]
    assert kinds == ["id", "number", "number", "date", "category", "category"]
    assert any("'oops' (row 20003)" in each.message.en for each in found.findings)
    assert steelyard.read(path).row(20_001)[1:] == (1234.5, None, datetime(2024, 1, 5), "07", "ham")
    assert steelyard.read(path).row(0)[1:] == (0.5, None, datetime(2024, 1, 1), "00", "Spam")


def test_unpaired_quotes_are_reported(csv_file):
    table = read_table(csv_file('y\ttext\na\t"Hi" he said\nb\tfine\n'))
    assert [each.code for each in table.findings] == ["quotes-kept"]


def test_a_folder_of_parts_is_one_table(tmp_path):
    (tmp_path / "part-10.csv").write_text("b,a\nz,3\n")
    (tmp_path / "part-2.csv").write_bytes("a,b\n1,很好吃的饭菜\n2,y\n".encode("gbk"))
    (tmp_path / "part-3.csv").write_text("a,b\n")
    (tmp_path / "_SUCCESS").touch()
    assert read_table(tmp_path).cells.rows() == [("1", "很好吃的饭菜"), ("2", "y"), ("3", "z")]
    (tmp_path / "part-4.csv").write_text("a,c\n1,x\n")
    with pytest.raises(InputError, match=r"part-2\.csv and part-4\.csv differ .*'b', 'c'"):
        steelyard.read(tmp_path)
