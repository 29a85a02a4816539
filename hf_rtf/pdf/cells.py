"""Puts a page's text into the cells of a grid."""

from itertools import pairwise

import numpy as np

from .grid import Grid
from .reading import Page
from .table import Cell
from .text import Phrase, lines_of, text_of

_NARROW = 6.5  # points; an empty row or column this thin is the space within a double ruling


def read_cells(grid: Grid, page: Page, free: np.ndarray) -> list[Cell]:
    """The cells in reading order, each with the `free` characters whose middles lie in it; none if all are empty."""
    characters, (labels, regions) = page.characters, grid.cells()
    inside = free & characters.within(grid.box)
    if not inside.any():
        return []
    groups = np.zeros(len(inside), int)
    groups[inside] = labels[
        np.searchsorted(grid.ys, characters.y[inside], "right") - 1,
        np.searchsorted(grid.xs, characters.x[inside], "right") - 1,
    ]
    phrases, sideways = characters.phrases(groups), set(groups[characters.sideways].tolist())
    has_text = np.isin(labels, list(phrases))
    rows, columns = _numbers(labels, has_text, grid.ys), _numbers(labels.T, has_text.T, grid.xs)
    xs, ys, cells = grid.xs.round(2).tolist(), grid.ys.round(2).tolist(), []
    for label, (r, c) in enumerate(regions, 1):
        row, column, box = rows[r.start], columns[c.start], (xs[c.start], ys[r.start], xs[c.stop], ys[r.stop])
        if rows[r.stop] > row and columns[c.stop] > column:
            lines = phrases.get(label, [])
            if len(lines) > 1 and label not in sideways:
                lines = lines_of(characters.singly(groups == label) if _overprinted(lines) else lines)
            text = text_of(lines, box[0], box[2]) if lines else ""
            spans = rows[r.stop] - row, columns[c.stop] - column
            cells.append(Cell(text, row, column, *spans, page.number, box, lines=tuple(lines)))
    return sorted(cells, key=lambda cell: (cell.row, cell.column))


def _overprinted(phrases: list[Phrase]) -> bool:
    """Whether some text is drawn into or over other text, so that only single characters can be put in order."""
    in_order = sorted(phrases, key=lambda phrase: (round(phrase.middle), phrase.left))
    return any(
        abs(a.middle - b.middle) < 1 and min(a.right, b.right) - max(a.left, b.left) > min(1.5, 0.15 * b.height)
        for a, b in pairwise(in_order)
    )


def _numbers(labels: np.ndarray, has_text: np.ndarray, edges: np.ndarray) -> list[int]:
    """For each edge, the rows before it, less those that no text starts in and that are thin or wholly spanned."""
    starts, ends = np.diff(labels, axis=0, prepend=0) != 0, np.diff(labels, axis=0, append=0) != 0
    is_real = (starts & has_text).any(1) | ((np.diff(edges) > _NARROW) & (starts & ends).any(1))
    return [0, *np.cumsum(is_real).tolist()]
