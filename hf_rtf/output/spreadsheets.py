"""Rows to CSV and xlsx, in which text stays text: no cell becomes a formula."""

import csv
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TextIO

_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]")
_HARMLESS = re.compile(r"[+\-]?[\d.,]*\d[\d.,]*%?|-+|[+－]")
_MOST_IN_A_CELL = 32767  # characters, in Excel


class Worksheet(NamedTuple):
    name: str
    rows: Sequence[Sequence[Any]]


def write_csv(rows: Iterable[Sequence[Any]], file: TextIO) -> None:
    """Text that a spreadsheet would run gets an apostrophe before it."""

    def safe(cell: Any) -> Any:
        return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) and not _HARMLESS.fullmatch(cell) else cell

    csv.writer(file, lineterminator="\n").writerows(map(safe, row) for row in rows)


def write_xlsx(sheets: Iterable[Worksheet], path: Path) -> None:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    book = Workbook(write_only=True)
    for number, (name, rows) in enumerate(sheets, 1):
        sheet = book.create_sheet(re.sub(r"[^\w（）() .-]", " ", f"{number} {name}")[:31].strip())
        for row in rows:
            cells = [WriteOnlyCell(sheet, value if value != "" else None) for value in row]
            for cell, value in zip(cells, row, strict=True):
                if isinstance(value, str) and value:
                    if len(value) > _MOST_IN_A_CELL:
                        raise ValueError(f"A cell of {name} is too long for xlsx. Use CSV or JSON.")
                    cell.data_type = "s"
            sheet.append(cells)
    if not book.worksheets:
        book.create_sheet("none found")
    book.save(path)
