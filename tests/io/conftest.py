import io
from datetime import date

import pytest


def xlsx(rows):
    import xlsxwriter

    buffer = io.BytesIO()
    options = {"default_date_format": "yyyy-mm-dd", "strings_to_formulas": False, "in_memory": True}
    with xlsxwriter.Workbook(buffer, options) as book:
        sheet = book.add_worksheet()
        for at, row in enumerate(rows):
            sheet.write_row(at, 0, row)
    return buffer.getvalue()


def xls(rows):
    import xlwt

    book, buffer = xlwt.Workbook(), io.BytesIO()
    sheet, day = book.add_sheet("数据"), xlwt.easyxf(num_format_str="yyyy-mm-dd")
    for at, row in enumerate(rows):
        for place, cell in enumerate(row):
            if cell is not None:
                sheet.write(at, place, cell, *[day] * isinstance(cell, date))
    book.save(buffer)
    return buffer.getvalue()


def ods(rows):
    from odf import opendocument, table

    def cell_of(value):
        if value is None:
            return table.TableCell()
        if isinstance(value, date):
            return table.TableCell(valuetype="date", datevalue=value.isoformat())
        if isinstance(value, str):
            return table.TableCell(valuetype="string", stringvalue=value)
        return table.TableCell(valuetype="float", value=value)

    book, sheet, buffer = (
        opendocument.OpenDocumentSpreadsheet(),
        table.Table(name="数据"),
        io.BytesIO(),
    )
    for row in rows:
        line = table.TableRow()
        for value in row or [None]:
            line.addElement(cell_of(value))
        sheet.addElement(line)
    book.spreadsheet.addElement(sheet)
    book.write(buffer)
    return buffer.getvalue()


@pytest.fixture(scope="session")
def workbooks():
    """Three other libraries' writers, each from rows to bytes."""
    return {"xlsx": xlsx, "xls": xls, "ods": ods}
