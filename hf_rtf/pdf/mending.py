"""Makes one row of the two that a page break has cut it into."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence

from .alignment import is_value
from .table import Cell, Table
from .text import text_of, wraps


def mend(tables: Sequence[Table]) -> None:
    """Mend the tables in place. Each is a sibling of the others: its labels tell how theirs read when whole."""
    seams = [[row for row in range(1, len(t.row_pages)) if t.row_pages[row] != t.row_pages[row - 1]] for t in tables]
    whole: set[str] = set()
    for table, rows in zip(tables, seams, strict=True):
        whole.update(_key(cell.text) for cell in _whole_cells(table, rows))
    for table, rows in zip(tables, seams, strict=True):
        if rows:
            _mend_table(table, rows, whole)


def _whole_cells(table: Table, seams: list[int]) -> list[Cell]:
    """Those that start in no row next to a page break."""
    doubtful = {*seams, *(row - 1 for row in seams)}
    return [cell for cell in table.cells if cell.row not in doubtful]


def _mend_table(table: Table, seams: list[int], whole: set[str]) -> None:
    ending: dict[int, dict[tuple[int, int], Cell]] = defaultdict(dict)  # by the row after a cell's last, and columns
    starting: dict[int, dict[tuple[int, int], Cell]] = defaultdict(dict)
    for cell in table.cells:
        columns = cell.column, cell.column_span
        ending[cell.row + cell.row_span][columns] = starting[cell.row][columns] = cell
    endings = _endings(table, seams)
    gone, cut_rows = set(), []
    for row in reversed(seams):  # so that a row over three pages gathers its last part first
        pairs = [(upper, starting[row][columns]) for columns, upper in ending[row].items() if columns in starting[row]]
        is_cut = ending[row].keys() == starting[row].keys() and _is_row_cut(pairs, whole, endings)
        cut_rows += [row] * is_cut
        for upper, lower in pairs:
            if is_cut or (upper.row_span + lower.row_span > 2 and _is_cut(upper, lower, whole)):
                _merge(upper, lower)
                gone.add(id(lower))
    table.cells = [cell for cell in table.cells if id(cell) not in gone]
    for row in cut_rows:
        del table.row_pages[row]
    cut_rows.reverse()
    for cell in table.cells:
        start, stop = (row - bisect_left(cut_rows, row) for row in (cell.row, cell.row + cell.row_span))
        cell.row, cell.row_span = start, stop - start


def _endings(table: Table, seams: list[int]) -> set[tuple[int, str]]:
    """How the cells end, in the columns where none takes a second line: there, a full line is likely a whole label."""
    wrapping = {cell.column for cell in table.cells if cell.row and len(cell.lines) > 1}
    return {
        (c.column, c.text[-2:])
        for c in _whole_cells(table, seams)
        if c.row and c.column not in wrapping and not c.text.isascii()
    }


def _is_row_cut(pairs: list[tuple[Cell, Cell]], whole: set[str], endings: set[tuple[int, str]]) -> bool:
    if not any(lower.text for _, lower in pairs) or not any(upper.text for upper, _ in pairs):
        return False
    both = [(upper, lower) for upper, lower in pairs if upper.text and lower.text]
    verdicts = [_is_cut(upper, lower, whole) for upper, lower in both]
    if any(is_value(upper.text) and not verdict for (upper, _), verdict in zip(both, verdicts, strict=True)):
        return False
    if any(_siblings_say(upper, lower, whole) for upper, lower in both):
        return True
    is_complete = all((upper.column, upper.text[-2:]) in endings for upper, _ in both)
    return not is_complete and all(verdicts) and len(both) < len(pairs)


def _is_cut(upper: Cell, lower: Cell, whole: set[str]) -> bool:
    if not (upper.text and lower.text):
        return False
    verdict = _siblings_say(upper, lower, whole)
    return wraps(upper.lines[-1], lower.lines[0], upper.box[0], upper.box[2]) if verdict is None else verdict


def _siblings_say(upper: Cell, lower: Cell, whole: set[str]) -> bool | None:
    """The paper's rule: cut if the joined label occurs elsewhere and its halves do not. None if nothing shows."""
    if is_value(upper.text):
        return None
    first, second, both = (_key(text) in whole for text in (upper.text, lower.text, upper.text + lower.text))
    if both and not (first or second):
        return True
    return False if first and second and not both else None


def _key(text: str) -> str:
    return text.replace(" ", "")


def _merge(upper: Cell, lower: Cell) -> None:
    upper.lines += lower.lines
    upper.text = text_of(upper.lines, upper.box[0], upper.box[2]) if upper.lines else ""
    upper.row_span += lower.row_span
    upper.continued += ((lower.page, lower.box), *lower.continued)
