"""Joins the parts of a table across pages, past running headers and footers, and gives each table its title."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain

import numpy as np
import regex

from .alignment import is_value
from .finding import CAPTION, Part
from .table import Table
from .text import Phrase

_MARGIN = 0.15  # of a page's height, at the top and at the bottom
_PAGE_NUMBER = regex.compile(
    r"(?i)[-–—(\[ ]*((page|p\.|seite|第)? ?(\d+|[ivx]+) ?页?( ?(/|of|von|[,，]?共) ?\d+ ?页?)?)[-–—)\] ]*"
    r"|共\d+页.?第\d+页"
)
_NUMBERED_PAGE = regex.compile(r"(?i)\bpage \d+|第\d+页|^\d+ [|·–-]|[|·–-] \d+$")
CONTINUED = regex.compile(
    r"(?i)[(（]\s*(续|續|continued|cont)[^)）]*[)）]|[-–—,] ?(续|continued)$|^(续上?表|continued\b)|续$"
)
_SIDE_NOTE = regex.compile(
    r"(?i)(编制|金额|货币)?单位[:：为]|币种|会\w{1,2}\d+表|[(（].*[)）]$|[√□]"
    r"|in (thousands|millions)|[\d年月日度—–至\-. ]+$"
)
_LINES_ABOVE = 6


@dataclass
class Sheet:
    """What joining needs of a page. `header_line` is the y of the ruling under its running header, or 0."""

    number: int
    height: float
    header_line: float
    parts: list[Part]
    lines: list[Phrase]
    body: list[Phrase] = field(default_factory=list)  # the lines less the running header and footer

    @cached_property
    def margin_keys(self) -> dict[Phrase, tuple[str, float]]:
        """The lines in the margins, each with its text less any page number, and its distance from the page's edge."""
        keys = {}
        for line in self.lines:
            y = min(line.middle, line.middle - self.height, key=abs)
            if abs(y) < _MARGIN * self.height and not CAPTION.match(line.text):
                kept = sorted(part.text for part in line.parts if not _PAGE_NUMBER.fullmatch(part.text))
                keys[line] = "" if _PAGE_NUMBER.fullmatch(line.text) else _NUMBERED_PAGE.sub("", "".join(kept)), y
        return keys


def joined(sheets: Iterable[Sheet]) -> Iterator[Table]:
    """The tables in order, each as soon as it is whole. Cells that a page break cuts are still in two."""
    last: Part | None = None  # the table in hand, placed where its latest part is
    previous: Sheet | None = None
    for sheet in _with_bodies(sheets):
        if previous and previous.number != sheet.number - 1:
            previous = None
        for part in sheet.parts:
            if last and previous and part is sheet.parts[0] and _continues(last, previous, part, sheet):
                last = _append(last, part)
                continue
            if last:
                yield last.table
            part.table.above = _lines_above(part, sheet, previous)
            last, part.table.title = part, _title(part.table.above)
        if last and not sheet.parts:
            yield last.table
            last = None
        previous = sheet
    if last:
        yield last.table


def _with_bodies(sheets: Iterable[Sheet]) -> Iterator[Sheet]:
    """Sets each sheet's body, by comparing it with the two before it and the two after."""
    window: deque[Sheet | None] = deque([None] * 4, maxlen=5)
    for following in chain(sheets, [None, None]):
        window.append(following)
        if sheet := window[2]:
            others = [key for other in window if other and other is not sheet for key in other.margin_keys.values()]
            running = {
                line
                for line, (text, y) in sheet.margin_keys.items()
                if not text or line.middle < sheet.header_line or any(text == t and abs(y - at) < 4 for t, at in others)
            }
            sheet.body = [line for line in sheet.lines if line not in running]
            yield sheet


def _lines_above(part: Part, sheet: Sheet, previous: Sheet | None) -> list[str]:
    """The lines since the last table. Those that a page repeats count where they stand right over the table."""
    left, top, right, _ = part.box
    ceiling = max(
        (p.box[3] for p in sheet.parts if p.box[3] <= top and p.box[0] < right and p.box[2] > left), default=0
    )
    lines: list[Phrase] = []
    for line in reversed([line for line in sheet.lines if ceiling < line.middle < top]):
        is_close = (lines[-1].top if lines else top) - line.bottom < 1.2 * line.height
        if line in sheet.body or (is_close and line.middle > max(sheet.header_line, 0.07 * sheet.height)):
            lines.append(line)
    if previous and not ceiling and _title([line.text for line in lines]) is None:
        floor = max((p.box[3] for p in previous.parts), default=0)
        lines += [line for line in reversed(previous.body) if line.middle > max(floor, 0.7 * previous.height)]
    return [line.text for line in reversed(lines[:_LINES_ABOVE])]


def _title(above: list[str]) -> str | None:
    """A caption with the lines that follow it, or else the nearest line that is not a date, unit or the like."""
    lines = [line for line in above if not _SIDE_NOTE.match(line)]
    for start in range(len(lines) - 1, max(len(lines) - 4, -1), -1):
        if CAPTION.match(lines[start]):
            return " ".join(lines[start:])
    return lines[-1] if lines and not lines[-1].endswith((".", "。")) else None


def _continues(last: Part, previous: Sheet, part: Part, sheet: Sheet) -> bool:
    table = last.table
    if _shared_edges(last, part) is None:
        return False
    before = [line for line in sheet.lines if line.middle < part.box[1]]
    if any(CONTINUED.search(piece.text) for line in before[-_LINES_ABOVE:] for piece in line.parts):
        return True
    between = [line for line in previous.body if line.middle > last.box[3]] + [
        line for line in before if line in sheet.body
    ]
    if any(not CONTINUED.search(line.text) and line.text != table.title for line in between):
        return False
    # The page must have ended for lack of room for the next row, and the next page must start with it.
    repeated = _repeated_rows(table, part.table)
    next_row = max((c.box[3] - c.box[1] for c in part.table.cells if c.row == repeated), default=0)
    if last.box[3] + 2 * next_row < 0.8 * previous.height or part.box[1] > 0.25 * sheet.height:
        return False
    old, new = table.first_rows(repeated + 2), part.table.rows
    if repeated:  # a second table may have the same header, but then it starts over with the same labels
        labels = [[row[0] for row in rows[repeated : repeated + 2]] for rows in (old, new)]
        return not (labels[0] == labels[1] and len(set(labels[0]) - {""}) == 2)
    return len(old[0]) != len(new[0]) or not _has_own_header(table.last_rows(4), new)


def _has_own_header(old: list[list[str]], new: list[list[str]]) -> bool:
    """Whether the first new row has words over the columns in which both tables have only numbers."""
    body = old + new[1:5]
    columns = [[cell for cell in column if cell] for column in zip(*body, strict=False)]
    heads = [
        head for head, column in zip(new[0], columns, strict=False) if len(column) > 1 and all(map(is_value, column))
    ]
    years = [head for head in heads if regex.fullmatch(r"(19|20)\d\d", head)]
    if years and len(years) == len(heads) and not any(regex.fullmatch(r"(19|20)\d\d", c) for row in body for c in row):
        return True
    return bool(heads) and all(
        regex.search(r"\p{L}{2}", head) and head not in ("不适用", "n/a", "N/A") for head in heads
    )


def _shared_edges(last: Part, part: Part) -> tuple[list[float], list[list[int]]] | None:
    """The column edges of the joined table, and which of them each part's are. None if the columns differ."""
    old, new = (np.array(xs) - xs[0] for xs in (last.xs, part.xs))  # facing pages may have different margins
    slack = old[-1] / (20 if last.is_ruled and part.is_ruled else 5)  # inferred edges move with the text
    if len(old) == len(new) and np.abs(np.diff(old) - np.diff(new)).max() < slack:
        return part.xs, [list(range(len(old)))] * 2
    # Merged cells may hide edges: then one part has all of them, or the two rows that meet have the same.
    xs = np.sort(np.r_[old, new[np.abs(new[:, None] - old).min(1) > 3.5]])
    edges = [np.abs(own[:, None] - xs).argmin(1).tolist() for own in (old, new)]
    if any(own[-1] != len(xs) - 1 or len(set(own)) < len(own) for own in edges):
        return None
    upper = {edges[0][c.column] for c in last.table.cells if c.row + c.row_span == len(last.table.row_pages)}
    lower = {edges[1][c.column] for c in part.table.cells if c.row == 0}
    return (xs.tolist(), edges) if len(xs) == max(len(old), len(new)) or (upper == lower and len(upper) > 1) else None


def _repeated_rows(table: Table, part: Table) -> int:
    """How many of the part's first rows repeat the table's header."""
    count = 0
    for old, new in zip(table.first_rows(5), part.rows, strict=False):
        texts = [[cell.replace(" ", "") for cell in row if cell] for row in (old, new)]
        is_data = any(map(is_value, texts[0])) and count >= table.header_rows()
        if texts[0] != texts[1] or is_data or not texts[0]:
            break
        count += 1
    return count


def _append(last: Part, part: Part) -> Part:
    """The table so far, extended by `part`, and placed where that is."""
    table, skipped = last.table, _repeated_rows(last.table, part.table)
    xs, maps = _shared_edges(last, part) or ([], [])
    for cells, edges in zip((table.cells, part.table.cells), maps, strict=True):
        if edges[-1] >= len(edges):
            for cell in cells:
                cell.column, cell.column_span = (
                    edges[cell.column],
                    edges[cell.column + cell.column_span] - edges[cell.column],
                )
    shift = len(table.row_pages) - skipped
    for cell in part.table.cells:
        if cell.row + cell.row_span > skipped:
            cell.row, cell.row_span = max(cell.row, skipped) + shift, cell.row_span - max(skipped - cell.row, 0)
            table.cells.append(cell)
    table.row_pages += part.table.row_pages[skipped:]
    return Part(table, xs, part.box, part.is_ruled)
