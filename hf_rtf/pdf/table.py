"""What `extract_tables` returns."""

from bisect import bisect_left
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from .text import Phrase, is_number

if TYPE_CHECKING:
    import pandas

Box = tuple[float, float, float, float]


@dataclass(slots=True)
class Cell:
    """`box` is (left, top, right, bottom), in points from the top left of `page` when its text is upright.

    A cell that a page break cuts has the page and box of its first part, and the others in `continued`.
    """

    text: str
    row: int
    column: int
    row_span: int
    column_span: int
    page: int
    box: Box
    continued: tuple[tuple[int, Box], ...] = ()
    lines: tuple[Phrase, ...] = field(default=(), repr=False)


@dataclass
class Table:
    """`above` is the lines of text just before the table, where its title, date and unit stand."""

    cells: list[Cell] = field(repr=False)
    row_pages: list[int] = field(repr=False)
    title: str | None = None
    above: list[str] = field(default_factory=list, repr=False)

    @property
    def rows(self) -> list[list[str]]:
        """The text of each slot. That of a spanning cell stands once, at its top left."""
        return self._rows(0, len(self.row_pages))

    def first_rows(self, count: int) -> list[list[str]]:
        return self._rows(0, min(count, len(self.row_pages)))

    def last_rows(self, count: int) -> list[list[str]]:
        """Never the first."""
        return self._rows(max(len(self.row_pages) - count, 1), len(self.row_pages))

    def _rows(self, start: int, stop: int) -> list[list[str]]:
        width = sum(cell.column_span for cell in self._cells(0, 1))
        rows = [[""] * width for _ in range(start, stop)]
        for cell in self._cells(start, stop):
            rows[cell.row - start][cell.column] = cell.text
        return rows

    def _cells(self, start: int, stop: int) -> list[Cell]:
        """Those that begin in these rows. Cells are in reading order."""
        first, last = (bisect_left(self.cells, row, key=lambda cell: cell.row) for row in (start, stop))
        return self.cells[first:last]

    @property
    def pages(self) -> list[int]:
        return sorted({*self.row_pages, *(page for cell in self.cells for page, _ in cell.continued)})

    def header_rows(self) -> int:
        """How many rows the first row's cells reach down; none if it holds numbers other than years."""
        first = self._cells(0, 1)
        if any(is_number(cell.text) and not (len(cell.text) == 4 and cell.text[:2] in ("19", "20")) for cell in first):
            return 0
        return min(max(cell.row_span for cell in first), len(self.row_pages) - 1)

    def to_pandas(self, header: int | None = None) -> "pandas.DataFrame":
        """The rows as text. The first `header` rows name the columns; by default those that look like a header."""
        import pandas

        rows, header = self.rows, self.header_rows() if header is None else header
        return pandas.DataFrame(rows[header:], columns=self.column_names(header) if header else None)

    def column_names(self, header: int) -> list[str]:
        """For each column, the texts of the cells over it in the first `header` rows."""
        names: list[list[str]] = [[] for _ in self.first_rows(1)[0]]
        for cell in self._cells(0, header):
            if cell.text:
                for name in names[cell.column : cell.column + cell.column_span]:
                    name.append(cell.text)
        return [" ".join(name) for name in names]

    def to_dict(self) -> dict[str, Any]:
        """Plain JSON values."""
        keys = [name for name in Cell.__slots__ if name != "lines"]
        cells = [{key: getattr(cell, key) for key in keys} for cell in self.cells]
        return {
            "title": self.title,
            "pages": self.pages,
            "rows": self.rows,
            "row_pages": self.row_pages,
            "cells": cells,
        }
