"""Supplies the rulings that a table leaves out, from how its text lines up."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from .grid import Grid
from .text import Phrase, beside, is_number, wraps

_DASHES = {"-", "–", "—", "--", "－"}


def is_value(text: str) -> bool:
    return text in _DASHES or is_number(text)


def add_columns(grid: Grid, lines: Sequence[Phrase]) -> None:
    """Part the columns at gutters: strips that few lines cross, with text on both sides in several."""
    lines = [line for line in lines if len(line.parts) > 1]
    left = int(grid.xs[0])
    crossing, flanking = np.zeros((2, int(grid.xs[-1]) - left + 2), int)
    for line in lines:
        for part in line.parts:
            crossing[max(int(part.left) - left, 0) : int(part.right) - left + 1] += 1
        for part, after in pairwise(line.parts):
            flanking[int(part.right) - left + 1 : max(int(after.left) - left, 0)] += part.text not in "$€£¥•·▪"
    is_gutter = (flanking >= 2) & (crossing <= flanking // 4)
    gutters = []
    for start, end in np.flatnonzero(np.diff(np.r_[False, is_gutter, False])).reshape(-1, 2).tolist():
        # A thinly filled column may lie inside the strip: then there is a gutter on each side of it.
        clear = crossing[start:end] == crossing[start:end].min()
        strips = np.flatnonzero(np.diff(np.r_[False, clear, False])).reshape(-1, 2) + start + left
        for a, b in strips.tolist():
            if (b - a > 2 or len(strips) == 1) and not ((grid.xs > a - 3) & (grid.xs < b + 3)).any():
                gutters.append(max((a + b) / 2, b - 6))
    # Labels that are centred or indented are no column of their own.
    if len(gutters) > 1 and len(grid.xs) == 2:
        second = [(line, part) for line in lines for part in line.parts if gutters[0] < part.left < gutters[1]]
        if all(part is line.parts[0] and not is_value(part.text) for line, part in second):
            del gutters[0]
    if gutters:
        grid.add_columns(gutters)


def add_columns_of_figures(grid: Grid, lines: Sequence[Phrase]) -> None:
    """The same for a table that is ruled only here and there, if most lines hold several figures."""
    if 2 * sum(sum(is_value(part.text) for part in line.parts) > 1 for line in lines) > len(lines):
        add_columns(grid, lines)


def part_columns(grid: Grid, lines: Sequence[Phrase], unruled: np.ndarray) -> None:
    """Put a wall where `unruled` [rows, columns - 1] is set, unless text crosses there."""
    xs, crossed = grid.xs[1:-1], np.zeros_like(grid.right_walls)
    for line in lines:
        row = min(max(bisect_right(grid.ys, line.middle) - 1, 0), len(crossed) - 1)
        for part in line.parts:
            crossed[row] |= (part.left < xs - 1) & (xs + 1 < part.right)
    grid.right_walls[unruled] = ~crossed[unruled]


def extend_header_columns(grid: Grid, lines: Sequence[Phrase]) -> None:
    """Verticals that only the header has stand for the whole table, if the lines below have gaps too."""
    unruled = ~np.logical_or.accumulate(grid.right_walls[::-1])[::-1]  # no wall here or further down
    unruled &= 2 * unruled.sum(0) >= len(unruled)
    if unruled.any():
        top = grid.ys[unruled.any(1).argmax()]
        parts = [len(line.parts) for line in lines if line.middle > top]
        if parts and np.median(parts) > grid.right_walls[-1].sum() + 1:
            part_columns(grid, lines, unruled)


def add_rows(grid: Grid, lines: Sequence[Phrase]) -> None:
    """Part the bands between rulings that hold several records, not one record of several lines."""
    xs, ys = grid.xs.tolist(), grid.ys.tolist()
    bands: dict[int, list[Phrase]] = {}
    for line in lines:
        bands.setdefault(bisect_right(ys, line.middle), []).append(line)
    cuts = []
    for band in (band for band in bands.values() if len(band) > 1):
        records = _records(band, xs)
        full = [cells for _, cells in records if len(cells) > 1]
        valued = [cells for cells in full if any(is_value(cell.text) for cell in cells.values())]
        labelled = [cells for cells in valued if not is_value(cells[min(cells)].text)]
        is_most = len(full) > 2 and 2 * len(band) > len(lines) and 2 * len(full) > len(records)
        if len(valued) > 2 or (len(labelled) > 1 and len(valued) == len(records)) or is_most:
            cuts += [(band[i - 1].middle + band[i].middle) / 2 for i, _ in records[1:]]
    if cuts:
        grid.add_rows(cuts)


def _records(lines: Sequence[Phrase], xs: list[float]) -> list[tuple[int, dict[int, Phrase]]]:
    """Each record's first line, and its last text in each column."""
    records: list[tuple[int, dict[int, Phrase]]] = []
    for i, line in enumerate(lines):
        cells: dict[int, Phrase] = {}
        for part in line.parts:
            column = min(max(bisect_right(xs, (part.left + part.right) / 2), 1), len(xs) - 1) - 1
            cells[column] = beside(cells[column], part) if column in cells else part
        above = records[-1][1] if records else {}
        shared = [wraps(above[c], cells[c], xs[c], xs[c + 1]) for c in cells.keys() & above.keys()]
        interleaved = i and line.middle - lines[i - 1].middle < 0.75 * min(line.height, lines[i - 1].height)
        if (shared and all(shared)) or (
            interleaved and not any(is_value(cells[c].text) for c in cells.keys() & above.keys())
        ):
            above |= cells
        else:
            records.append((i, cells))
    return records
