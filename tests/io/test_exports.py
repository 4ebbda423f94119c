"""Files as payment apps, survey tools and other people's spreadsheets save them."""

import csv
import io
import zipfile
from datetime import datetime

import openpyxl
import pytest
import xlsxwriter
import xlwt
from odf import opendocument
from odf import table as odf

import steelyard
from steelyard import InputError
from steelyard.io.reader import read_batches, read_table

HEADER = "时间,对方,金额,状态\n"
BODY = "".join(f"2025-03-{n:02} 08:05,店{n % 3},{n * 7.5},成功\n" for n in range(1, 25))
TABLE = HEADER + BODY
RULE = "-" * 40 + "\n"
NOTES = "".join(f"{n}.提示之{n}\n" for n in range(60))


def codes(table):
    return [each.code for each in table.findings]


def as_excel_saves(text):
    rows, padded = list(csv.reader(io.StringIO(text))), io.StringIO()
    width = max(map(len, rows))
    csv.writer(padded).writerows(row + [""] * (width - len(row)) for row in rows)
    return padded.getvalue()


@pytest.mark.parametrize("saved", [str, as_excel_saves])
@pytest.mark.parametrize(
    ("above", "below"),
    [
        (f"{RULE}导出信息：\n{NOTES}\n{RULE}", ""),
        ("Account:,12345\nOwner:,A shop\nFrom:,2025-03-01\n" * 9, ""),
        ("Report, made on Monday, by the app\n\n", ""),
        ("类型,笔数,金额\n收入,6,100\n支出,18,900\n\n", ""),
        ("", f"{RULE}共24笔记录\n已收入:6笔,100.00元\n导出时间:[2025-04-01]\n"),
        ("", "共24笔记录\n"),
        ("", ";;;,,,\n;;;,,,\n"),
        ("", "\nData from the bank, March 2025\n"),
        ("", "\n类型,笔数,金额\n收入,6,100\n支出,18,900\n"),
        ("", "数据仅供内部参考\n制表,张三\n审核,李四\n王五\n2025-04-01 09:30\n"),
        ("", "Amounts are in yuan.\nChecked by:,A. Jones\n\nExported,2025-04-01 09:30\n"),
        ("", "制表：张三,审核：李四,日期：2025-04-01\n"),
        ("", "本页小计,,2250,\n"),
        ("", ",,2250,\n"),
    ],
)
def test_whatever_stands_above_and_below(csv_file, saved, above, below):
    path = csv_file(saved(above + TABLE + below))
    for expected in ([], ["金额"]):
        table = read_table(path, expected=expected)
        assert (table.cells.write_csv(), set(codes(table))) == (TABLE, {"rows-skipped"})


def test_a_short_table_under_a_long_preamble(csv_file):
    table = "a,b,c,d,e,f\n" + "1,2,3,4,5,x\n6,7,8,9,10,y\n" * 6
    assert read_table(csv_file(NOTES + table)).cells.write_csv() == table


@pytest.mark.parametrize(
    "last",
    [
        "\n2025-04-01 08:05,店0,7.5,成功\n",
        "\n2025-04-01 08:05,新店,待定,处理中\n" + BODY,
        "2025-04-01 08:05,,,\n",
        "2025-04-01 08:05,店1,9000,\n",
        "未知,店1,12,成功\n",
        "\n2025-04-01 08:05,新店,,\n",
    ],
)
def test_odd_rows_of_the_table_itself_are_kept(csv_file, last):
    assert len(read_table(csv_file(TABLE + last))) == 24 + last.strip().count("\n") + 1


@pytest.mark.parametrize("waiting", [1, 2, 6])
@pytest.mark.parametrize("text", ["this is review", "Subject: review"])
def test_rows_that_await_a_label_are_kept(csv_file, waiting, text):
    done = "".join(f"{text} {n},{n % 2}\n" for n in range(20))
    rest = "".join(f"{text} {n},\n" for n in range(20, 20 + waiting))
    assert len(read_table(csv_file(f"text,label\n{done}\n{rest}"))) == 20 + waiting


@pytest.mark.parametrize("form", ["csv", "xlsx"])
def test_named_rows_that_describe_the_columns(csv_file, workbooks, form):
    about = {"Unit": "000 Hours", "Type": "Trend", "Frequency": "Quarter", "Month": 3}
    about |= {"Start": datetime(1990, 3, 1), "No. Obs": 30, "Series ID": "A8442K"}
    rows = [[None, "men", "women"], *([name, cell, cell] for name, cell in about.items())]
    rows += [[datetime(1990 + n, 3, 1), 100.5 + n, 90.25 - n] for n in range(30)]
    text = "\n".join(",".join(str(cell or "") for cell in row) for row in rows)
    found = steelyard.inspect(csv_file(text if form == "csv" else workbooks[form](rows)))
    assert (found.rows, [each.kind for each in found.columns]) == (30, ["date", "number", "number"])


@pytest.mark.parametrize("ending", ["", ";;"])
def test_semicolons_that_a_spreadsheet_of_commas_saved_again(csv_file, ending):
    quoted = '"ok; or not"'
    rows = [f"{n};{n},5;{n % 7}{',25' * (n % 2)};{'ok' if n % 9 else quoted}" for n in range(200)]
    lines = ["n;a;b;state", *rows, *[";;;"] * 114]
    text = "".join(f"{line}{ending}\n" for line in lines)
    clean, resaved = (read_table(csv_file(each)) for each in (text, as_excel_saves(text)))
    assert resaved.cells.equals(clean.cells)
    assert clean.cells.shape == (200, 4)


@pytest.mark.parametrize("target", ["Q2", "Again?"])
def test_a_survey_with_three_header_rows(csv_file, target):
    top = 'Start,Q1,Q2\nStart Date,Your age?,Again?\n"{""Id"":1}","{""Id"":2}","{""Id"":3}"\n'
    rows = "".join(f"2025-03-{n + 1:02},{20 + n},{'Yes' if n % 3 else 'No'}\n" for n in range(12))
    found = steelyard.inspect(csv_file(top + rows), target)
    assert (found.rows, found.classes) == (12, ["No", "Yes"])


def test_the_header_option(csv_file, workbooks):
    rows = [["a", "b"], ["c", "d"], [], ["e", "f"], ["g", "h"]]
    for content in ("\n".join(map(",".join, rows)), workbooks["xlsx"](rows)):
        path = csv_file(content)
        assert steelyard.read(path, header=4).to_dict(as_series=False) == {"e": ["g"], "f": ["h"]}
        assert steelyard.read(path, header=0).shape == (4, 2)
        with pytest.raises(InputError, match=r"Row 3 of .* is empty"):
            steelyard.read(path, header=3)
        with pytest.raises(InputError, match=r"Row 90 of .* is empty"):
            steelyard.read(path, header=90)
    far = csv_file("a;b;c\n" * 700 + TABLE)
    assert next(read_batches(far, {"header": 701})).cells.write_csv() == TABLE


def test_a_tab_after_a_closing_quote(csv_file):
    path = csv_file('n,what,note\n1,"tea, hot"\t,"/"\n2,"say ""hi"" , ok" ,"/"\t\n')
    assert steelyard.read(path).rows() == [(1, "tea, hot", "/"), (2, 'say "hi" , ok', "/")]


def test_a_table_of_over_a_thousand_columns(csv_file):
    lines = [",".join(f"{word}{at}" for at in range(1500)) for word in ("c", "1", '2"')]
    assert steelyard.read(csv_file("\n".join(lines))).shape == (2, 1500)


def test_two_years_name_columns_of_other_numbers(csv_file):
    text = "country,1999,2000\nPeru,19987071,20595360\nBrazil,172006362,174504898\n"
    assert read_table(csv_file(text)).cells.write_csv() == text


def test_an_end_of_file_mark_says_nothing_of_the_encoding(csv_file):
    assert len(read_table(csv_file("a,b\n" + "1,2\n" * 50 + "\x1a"))) == 50


def test_first_rows_under_other_names_are_data(csv_file):
    rows = "A1,4,5\nA2,n.d.,n.d.\nA3,7,8\n" + "".join(f"{n},{n % 7},{n % 5}\n" for n in range(30))
    assert len(read_table(csv_file(f"code,a,b\n{rows}"))) == 33


def test_names_padded_with_spaces(csv_file):
    assert read_table(csv_file("a    ,b\t\n1  ,x\n")).cells.columns == ["a", "b"]


@pytest.mark.parametrize("separator", ",\t ")
def test_row_names_as_r_writes_them(csv_file, separator):
    text = '"mpg"|"cyl"\n"Mazda RX4"|21|6\n"Datsun"|22.8|4\n'.replace("|", separator)
    table = read_table(csv_file(text))
    assert (table.cells.columns, codes(table)) == (["column_1", "mpg", "cyl"], ["row-names"])
    assert table.cells.row(0) == ("Mazda RX4", "21", "6")


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("big5", ["這家店很好吃", "送餐太慢了", "服務態度非常差"]),
        ("cp932", ["とても美味しかったです", "配達が遅すぎます", "また注文します"]),
        ("cp949", ["정말 맛있어요", "배달이 너무 늦어요", "가격이 비싸요"]),
        ("cp1252", ["très bon", "Zürich", "fine"]),
    ],
)
def test_other_encodings(csv_file, encoding, words):
    text = "n,text\n" + "".join(f"{n},{words[n % 3]}\n" for n in range(9))
    assert read_table(csv_file(text, encoding=encoding)).cells.write_csv() == text


@pytest.mark.parametrize(
    "content",
    [
        TABLE.encode("gbk") + b"2025-04-01,\x80,1,x\n",
        TABLE.encode().replace("店".encode(), "店".encode()[:2], 1),
        TABLE.encode() + BODY.encode("gbk"),
    ],
)
def test_damaged_text_is_refused(csv_file, content):
    with pytest.raises(InputError, match=r"cannot be read as text.*damaged.*`encoding`"):
        read_table(csv_file(content))


@pytest.mark.parametrize(
    ("encoding", "header", "cells"),
    [
        ("cp1252", "Größe;Fläche", "12"),
        ("cp1252", "Durée;Coût", "12"),
        ("cp1252", "Preço;Região", "12"),
        ("cp1252", "año;£ spent", "12"),
        ("cp1252", "n;city", ["São Paulo", "Köln"]),
        ("gbk", "面积;价格", "12"),
        ("gbk", "n;sex", "男女"),
        ("big5", "面積;價格", "12"),
        ("cp949", "이름;나이", "12"),
    ],
)
def test_a_few_letters_among_many_numbers(csv_file, encoding, header, cells):
    text = header + "\n" + "".join(f"{n};{cells[n % 2]}\n" for n in range(400))
    assert read_table(csv_file(text, encoding=encoding)).cells.write_csv(separator=";") == text


@pytest.mark.parametrize(
    ("encoding", "header"), [("cp1251", "Площадь;Цена"), ("cp1250", "Ilość;Łódź")]
)
def test_an_encoding_that_cannot_be_told_is_asked_for(csv_file, encoding, header):
    path = csv_file(header + "\n1;2" * 40, encoding=encoding)
    with pytest.raises(InputError, match=r"too few different characters.*`encoding`"):
        read_table(path)
    assert steelyard.read(path, encoding=encoding).columns == header.split(";")


def zipped(members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, member in members.items():
            archive.writestr(name, member)
    return content.getvalue()


def test_a_zip_that_holds_one_table(csv_file, workbooks):
    litter = {"__MACOSX/bill/._bill.csv": "x", "bill/README.txt": "Hello", "Thumbs.db": "x"}
    rows = list(csv.reader(io.StringIO(TABLE)))
    for member in ({"bill/bill.csv": TABLE.encode("gbk")}, {"b.xlsx": workbooks["xlsx"](rows)}):
        assert read_table(csv_file(zipped(litter | member))).cells.write_csv() == TABLE
    with pytest.raises(InputError, match=r"several files: 'a\.csv', 'b\.csv'"):
        read_table(csv_file(zipped({"a.csv": TABLE, "b.csv": TABLE})))


def test_a_zip_with_a_password(csv_file):
    content = bytearray(zipped({"bill.csv": TABLE}))
    content[content.index(b"PK\x01\x02") + 8] |= 1
    with pytest.raises(InputError, match="locked with a password"):
        read_table(csv_file(bytes(content)))


def test_a_folder_with_windows_own_files(tmp_path):
    for name in ("part-1.csv", "desktop.ini", "Thumbs.db"):
        (tmp_path / name).write_text(TABLE if "part" in name else "[.ShellClassInfo]", "utf-8")
    assert read_table(tmp_path).cells.write_csv() == TABLE


@pytest.mark.parametrize(
    "content",
    [
        b"\xff\xd8\xff\xe0\x00\x10JFIF\x00" + bytes(range(256)),
        b"GIF89a" + bytes(range(256)),
        b"%PDF-1.4\n1 0 obj\n<< /Type /Catalog >>\nendobj\n",
        zipped({"[Content_Types].xml": "<Types/>", "word/document.xml": "<document/>"}),
        zipped({"mimetype": "application/vnd.oasis.opendocument.text", "content.xml": "<a/>"}),
        zipped({"photo.png": b"\x89PNG\r\n\x1a\n" + bytes(range(256))}),
        b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(504) + "WordDocument".encode("utf-16-le"),
        b"{\\rtf1\\ansi Hello, world}",
    ],
    ids=["jpeg", "gif", "pdf", "docx", "odt", "zip", "doc", "rtf"],
)
def test_what_is_no_table_is_called_so(csv_file, content):
    with pytest.raises(InputError) as raised:
        read_table(csv_file(content, "data.csv"))
    assert raised.value.message.zh == "data.csv 不是表格，而是图片、文档之类的文件。"


def saved(book):
    content = io.BytesIO()
    book.save(content)
    return content.getvalue()


def merged_xlsx():
    book = openpyxl.Workbook()
    for row in (["kind", "size", "guess"], ["a", 1.5, "a"], [None, None, "b"], ["b", 3, "b"]):
        book.active.append([None, *row])
    book.active.merge_cells("B2:B3")
    book.active.merge_cells("C2:C3")
    return saved(book)


def merged_xls():
    book = xlwt.Workbook()
    sheet = book.add_sheet("s")
    for at, row in enumerate((["kind", "size", "guess"], [0, 0, "a"], [0, 0, "b"], ["b", 3, "b"])):
        for place, cell in enumerate(row, 1):
            if cell:
                sheet.write(at, place, cell)
    sheet.write_merge(1, 2, 1, 1, "a")
    sheet.write_merge(1, 2, 2, 2, 1.5)
    return saved(book)


def merged_ods():
    book, sheet = opendocument.OpenDocumentSpreadsheet(), odf.Table(name="s")
    for at, row in enumerate(
        (["kind", "size", "guess"], ["a", "1.5", "a"], ["b"], ["b", "3", "b"])
    ):
        sheet.addElement(line := odf.TableRow())
        line.addElement(odf.TableCell())
        if at == 2:
            line.addElement(odf.CoveredTableCell(numbercolumnsrepeated=2))
        for place, cell in enumerate(row):
            span = 2 if at == 1 and place < 2 else 1
            line.addElement(
                odf.TableCell(valuetype="string", stringvalue=cell, numberrowsspanned=span)
            )
    book.spreadsheet.addElement(sheet)
    return saved(book)


@pytest.mark.parametrize("make", [merged_xlsx, merged_xls, merged_ods])
def test_cells_merged_downwards(csv_file, make):
    path = csv_file(make())
    assert steelyard.read(path).rows() == [("a", 1.5, "a"), ("a", 1.5, "b"), ("b", 3, "b")]
    found = steelyard.score(path, truth="kind", pred="guess")
    assert found.metrics["accuracy"].value == 2 / 3
    assert "merged-cells" in codes(found)


def test_cells_merged_sideways(csv_file):
    book = openpyxl.Workbook()
    for row in (["name", "math", "art"], ["a", "absent", None], ["b", 80, 90], ["c", 70, 60]):
        book.active.append(row)
    book.active.merge_cells("B2:C2")
    assert read_table(csv_file(saved(book))).cells.row(0) == ("a", "absent", "absent")


def test_hidden_cells_errors_and_formulas_are_named(csv_file):
    book = openpyxl.Workbook()
    book.active.append(["x", "secret", "ratio", "y"])
    for n in range(2, 14):
        book.active.append([n * 1.5, n % 3, "#DIV/0!" if n == 5 else n / 7, f"=A{n}*2"])
    book.active.row_dimensions[4].hidden = book.active.column_dimensions["B"].hidden = True
    path = csv_file(saved(book))
    said = " ".join(each.message.en for each in steelyard.inspect(path).findings)
    for part in ("12 cells of 'y'", "1 cell of 'ratio' (row 5)", "(row 4)", "too: 'secret'"):
        assert part in said
    with pytest.raises(InputError, match=r"'y' .* formulas that were saved without values"):
        steelyard.fit(path, "y")
    with pytest.raises(InputError, match="saved without values"):
        steelyard.score(path, truth="x", pred="y")


@pytest.mark.parametrize(("value", "read"), [(0, [None] * 3), (4, [4] * 3)])
def test_formulas_that_a_library_saved_as_zero(tmp_path, value, read):
    with xlsxwriter.Workbook(path := tmp_path / "book.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["x", "y"])
        for row in (1, 2, 3):
            sheet.write(row, 0, 2)
            sheet.write_formula(row, 1, f"=A{row + 1}*2", value=value)
    assert steelyard.read(path)["y"].to_list() == read


@pytest.mark.parametrize(
    "first",
    [
        [["情感", "数量"], ["差评", 20], ["好评", 20]],
        [["字段", "类型", "说明"], ["评论", "文本", "顾客的话"], ["情感", "类别", "好评或差评"]]
        * 2,
    ],
)
def test_a_summary_or_a_list_of_fields_is_not_the_data(csv_file, first):
    book = openpyxl.Workbook()
    data = [["评论", "情感"], *([f"第{n}条评论", "好评" if n % 2 else "差评"] for n in range(40))]
    for title, rows in (("汇总", first), ("一月", data), ("二月", data + data[1:] * 3)):
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    path = csv_file(saved(book))
    for expected in ([], ["情感"], ["评论"]):
        assert read_table(path, expected=expected).source.sheet == "一月"


def test_a_short_table_is_not_passed_over_for_a_list_of_codes(csv_file):
    book = openpyxl.Workbook()
    book.active.title = "data"
    for row in csv.reader(io.StringIO(TABLE)):
        book.active.append(row)
    book.create_sheet("codes").append(["zip", "city"])
    for n in range(300):
        book["codes"].append([n, "x"])
    assert read_table(csv_file(saved(book))).source.sheet == "data"


def test_a_survey_with_its_choices_in_a_second_header_row(csv_file):
    top = "Respondent,Happy?,Which?,,Age\n,Response,Mail,Chat,Open-Ended Response\n"
    rows = [
        f"{n * 37},{'Yes' if n % 3 else 'No'},{'Mail' * (n % 2)},Chat,{n}\n" for n in range(20, 40)
    ]
    table = read_table(csv_file(top + "".join(rows)))
    assert table.cells.write_csv() == "Respondent,Happy?,Mail,Chat,Age\n" + "".join(rows)


def test_a_header_of_two_rows_with_years_above(csv_file):
    table = read_table(csv_file("shop,2023,,2024,\n,in,out,in,out\n" + "a,1,2,3,4\nb,5,6,7,9\n"))
    assert (table.cells.columns, len(table)) == (["shop", "in", "out", "in_2", "out_2"], 2)


def test_a_lower_name_that_a_model_knows_is_kept(csv_file):
    path = csv_file("who,score,,grade\nname,math,art,\n" + "a,1,2,x\nb,5,6,y\n")
    assert read_table(path).cells.columns == ["who", "math", "art", "grade"]
    assert read_table(path, expected=["name"]).cells.columns == ["name", "math", "art", "grade"]


def test_questions_over_columns_of_labels(csv_file):
    rows = "Good,Rome,Yes\nBad,Oslo,No\n" * 10
    path = csv_file("Q1,Q2,Q3\nHow was it?,Where do you live?,Would you return?\n" + rows)
    assert read_table(path).cells.write_csv() == "Q1,Q2,Q3\n" + rows
    assert len(read_table(csv_file("Q1,Q2,Q3\nFair,Paris,Maybe\n" + rows))) == 21


@pytest.mark.parametrize(("first", "rows"), [("张三,缺考,缺考", 13), (",分,分", 12), (",-,-", 12)])
def test_a_first_row_without_marks_is_no_row_of_units(csv_file, first, rows):
    marks = "".join(f"学生{n},{60 + n},{90 - n}\n" for n in range(12))
    assert len(read_table(csv_file(f"姓名,语文,数学\n{first}\n{marks}"))) == rows


@pytest.mark.parametrize("saved", [str, as_excel_saves])
def test_a_bill_with_guarded_cells_and_a_summary_right_below(csv_file, saved):
    rows = "".join(f"`2025-03-{n:02} 08:05:00,`{n}.50,- ${n}.25,ok\n" for n in range(1, 13))
    found = steelyard.read(
        csv_file(saved(f"时间,金额,fee,状态\n{rows}总笔数,总金额\n`12,`84.00\n"))
    )
    assert (len(found), found.row(-1)) == (12, (datetime(2025, 3, 12, 8, 5), 12.5, -12.25, "ok"))


@pytest.mark.parametrize("form", ["xlsx", "xls", "ods"])
@pytest.mark.parametrize("name", ["小计", "East Total", "华东 汇总"])
def test_a_report_in_sections(csv_file, workbooks, form, name):
    own = [["东", "甲", 3], ["西", "乙", 4], ["东", "乙", 8]]
    section = [["一季度"], *own, [name, None, 15]]
    rows = [["地区", "产品", "销量"], *section, *section, ["总计", None, 30]]
    path = csv_file(workbooks[form](rows, [(1, 1, 0, 2), (6, 6, 0, 2)]))
    assert steelyard.read(path).rows() == [*map(tuple, own)] * 2
    assert set(codes(read_table(path))) == {"rows-skipped"}


@pytest.mark.parametrize("third", ["Total,2020,7", "Total,,9"])
def test_a_category_called_total_is_kept(csv_file, third):
    rows = f"Men,2020,3\nWomen,2020,4\n{third}\n" * 4 + "Men,2021,5\n"
    assert len(read_table(csv_file("sex,year,n\n" + rows))) == 13
