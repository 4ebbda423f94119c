import io
from datetime import date

import pytest


def xlsx(rows, merged=()):
    import xlsxwriter

    buffer = io.BytesIO()
    options = {"default_date_format": "yyyy-mm-dd", "strings_to_formulas": False, "in_memory": True}
    with xlsxwriter.Workbook(buffer, options) as book:
        sheet = book.add_worksheet()
        for top, bottom, left, right in merged:
            sheet.merge_range(top, left, bottom, right, None)
        for at, row in enumerate(rows):
            sheet.write_row(at, 0, row)
    return buffer.getvalue()


def xls(rows, merged=()):
    import xlwt

    book, buffer = xlwt.Workbook(), io.BytesIO()
    sheet, day = book.add_sheet("数据"), xlwt.easyxf(num_format_str="yyyy-mm-dd")
    for at, row in enumerate(rows):
        for place, cell in enumerate(row):
            if cell is not None:
                sheet.write(at, place, cell, *[day] * isinstance(cell, date))
    sheet.merged_ranges.extend(merged)
    book.save(buffer)
    return buffer.getvalue()


def ods(rows, merged=()):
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
    ends = {(top, left): (bottom, right) for top, bottom, left, right in merged}
    for at, row in enumerate(rows):
        line = table.TableRow()
        for place, value in enumerate(row or [None]):
            line.addElement(cell := cell_of(value))
            if end := ends.get((at, place)):
                cell.setAttribute("numberrowsspanned", end[0] - at + 1)
                cell.setAttribute("numbercolumnsspanned", end[1] - place + 1)
        sheet.addElement(line)
    book.spreadsheet.addElement(sheet)
    book.write(buffer)
    return buffer.getvalue()


@pytest.fixture(scope="session")
def workbooks():
    """Three other libraries' writers, each from rows to bytes.

    A range of `merged` cells is its top and bottom row, and its left and right column.
    """
    return {"xlsx": xlsx, "xls": xls, "ods": ods}
