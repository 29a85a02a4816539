"""Finds the tables of one page: first those ruled both ways, then those ruled in one direction."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import regex

from . import alignment
from .cells import read_cells
from .grid import Grid
from .reading import Page
from .rulings import GAP, alike, merged, touching
from .table import Box, Cell, Table
from .text import Phrase, lines_of

CAPTION = regex.compile(
    r"(?i:table|tab\.|tabelle|tableau|tabla|exhibit|schedule|附?表)\s*:?\s*"
    r"[A-Z]{0,3}[.-]?[\d一二三四五六七八九十]|(?i:table) [IVX]+\b"
)
MAX_SLOTS = 200_000


@dataclass
class Part:
    """A table, or as much of one as a page holds."""

    table: Table
    xs: list[float]
    box: Box
    is_ruled: bool  # its columns are drawn, not inferred


def find_parts(page: Page) -> tuple[list[Part], list[Phrase]]:
    """The page's tables from top to bottom, and its other lines of text."""
    finder = _Finder(page)
    horizontals, verticals = page.graphics.horizontals, page.graphics.verticals
    outlines = [(Grid.of(horizontals[h], verticals[v]), h, v) for h, v in touching(horizontals, verticals)]
    spare_h, spare_v = np.ones(len(horizontals), bool), np.ones(len(verticals), bool)
    for grid, h, v in sorted(outlines, key=lambda outline: np.ptp(outline[0].xs) * np.ptp(outline[0].ys)):
        if len(grid.xs) > 2:  # inner tables come first; a mere frame leaves its rulings for later
            finder.take_ruled(grid)
            spare_h[h] = spare_v[v] = False
    for group in alike(verticals[spare_v]):
        finder.take_between_verticals(group)
    across = merged(np.concatenate([horizontals[spare_h], page.graphics.shading_edges]))
    for group in alike(across):
        finder.take_between_horizontals(group, across)
    return sorted(finder.parts, key=lambda part: (part.box[1], part.box[0])), finder.free_lines()


class _Finder:
    def __init__(self, page: Page) -> None:
        self.page, self.characters = page, page.characters
        self.free = np.ones(len(page.characters.places), bool)  # not yet in a table
        self.parts: list[Part] = []
        self._free_lines: list[Phrase] | None = None

    def free_lines(self) -> list[Phrase]:
        if self._free_lines is None:
            self._free_lines = self.characters.lines(self.free)
        return self._free_lines

    def take_ruled(self, grid: Grid) -> None:
        if len(grid.xs) * len(grid.ys) > MAX_SLOTS:
            raise ValueError(f"it has a grid of more than the limit of {MAX_SLOTS} cells.")
        inside = self.free & self.characters.within(grid.box)
        if not inside.any():
            return
        lines = self.characters.lines(inside)
        if len(grid.xs) == 3 or len(lines) > 1.5 * len(grid.ys):
            alignment.add_columns_of_figures(grid, lines)
        alignment.add_rows(grid, lines)
        alignment.extend_header_columns(grid, lines)
        self._take(grid, is_ruled=True)

    def take_between_verticals(self, group: np.ndarray) -> None:
        top, bottom = group[:, 1].min(), group[:, 2].max()
        if bottom - top < (20 if len(group) > 1 else 30):
            return
        lines = [line for line in self.free_lines() if top < line.middle < bottom]
        if len(lines) < 2 or any(
            part.left < x < part.right for line in lines for part in line.parts for x in group[:, 0]
        ):
            return
        if 2 * sum(any(line.left < x < line.right for x in group[:, 0]) for line in lines) < len(lines):
            return
        ends = min(line.left for line in lines) - 1, max(line.right for line in lines) + 1
        grid = Grid.of(np.array([[top, *ends], [bottom, *ends]]), group)
        if len(grid.xs) > 2 and not _is_prose(lines):
            alignment.add_columns(grid, lines)
            alignment.add_rows(grid, lines)
            self._take(grid, is_ruled=True, least_rows=2)

    def take_between_horizontals(self, group: np.ndarray, rulings: np.ndarray) -> None:
        left, right = group[:, 1].min() - GAP, group[:, 2].max() + GAP
        if right - left < (30 if len(group) > 1 else self.page.width / 3):
            return
        ys = group[:, 0]
        parts = [part for line in self.free_lines() for part in line.parts if part.right > left and part.left < right]
        between = [part for part in parts if ys[0] < part.middle < ys[-1]]
        if (
            sum(alignment.is_value(part.text) for part in between) > max(0.7 * len(between), 2)
            and right - left < self.page.width / 2
        ):
            left, right, lines = 0, self.page.width, self.free_lines()  # as in accounts, only the amounts are ruled
        else:
            lines = lines_of(parts)
        taken = [part.box[1] for part in self.parts if part.box[0] < right and part.box[2] > left]
        for block in _blocks(lines, ys, left, right, taken):
            self._take_block(block, rulings[(rulings[:, 1] >= left - GAP) & (rulings[:, 2] <= right + GAP)])

    def _take_block(self, lines: list[Phrase], rulings: np.ndarray) -> None:
        top, bottom = lines[0].top, lines[-1].bottom
        left, right = min(line.left for line in lines) - 1, max(line.right for line in lines) + 1
        inner = [
            float(y)
            for a, b in pairwise(lines)
            for y in rulings[(a.middle < rulings[:, 0]) & (rulings[:, 0] < b.middle), 0][:1]
        ]
        grid = Grid(np.array([left, right]), np.array([top, bottom]), np.ones((1, 0), bool), np.ones((0, 1), bool))
        alignment.add_columns(grid, lines)
        if len(grid.xs) > 2 and not _is_prose(lines):
            if inner:
                grid.add_rows(inner)
            alignment.add_rows(grid, lines)
            alignment.part_columns(grid, lines, np.ones_like(grid.right_walls))
            self._take(grid, is_ruled=False, least_rows=2)

    def _take(self, grid: Grid, is_ruled: bool, least_rows: int = 1) -> None:
        cells = read_cells(grid, self.page, self.free)
        if cells and cells[-1].row + cells[-1].row_span >= least_rows and not _is_chart(grid, cells, self.page):
            rows = max(cell.row + cell.row_span for cell in cells)
            xs = [x for _, x in sorted({cell.column: cell.box[0] for cell in cells}.items())] + [grid.box[2]]
            self.parts.append(Part(Table(cells, [self.page.number] * rows), xs, grid.box, is_ruled))
            self.free &= ~self.characters.within(grid.box)
            self._free_lines = None


def _is_chart(grid: Grid, cells: list[Cell], page: Page) -> bool:
    """Whether these rulings are a chart's axes, grid lines and bars."""
    filled = sum(bool(cell.text) for cell in cells) / len(cells)
    if filled > 0.7:
        return False
    (left, top, right, bottom), curves = grid.box, page.graphics.curves
    over = (curves[:, :2] > [left - GAP, top - GAP]).all(1) & (curves[:, 2:] < [right + GAP, bottom + GAP]).all(1)
    over &= (curves[:, :2] > [left + GAP, top + GAP]).any(1)  # a table's corner cell may have a slanting line
    widths = (curves[:, 2] - curves[:, 0])[over]
    is_patchy = len(cells) < 0.8 * (len(grid.xs) - 1) * (len(grid.ys) - 1)
    has_blank_rows = len({cell.row for cell in cells if cell.text}) < 0.6 * (len(grid.ys) - 1)
    has_plots = (widths > (right - left) / 3).any() or (filled < 0.5 and (widths > 15).sum() > 1)
    return bool(has_plots or (filled < 0.5 and is_patchy and has_blank_rows))


def _blocks(
    lines: list[Phrase], ys: np.ndarray, left: float, right: float, taken: list[float]
) -> Iterator[list[Phrase]]:
    """Runs of lines that read as a table, and that two of the rulings at `ys` touch, or one under the header."""
    runs: list[list[Phrase]] = [[]]
    for line in lines:
        is_outside = not ys[0] < line.middle < ys[-1]
        is_text = len(line.parts) == 1 and line.right - line.left > 0.7 * (right - left)
        is_text |= line.left < left - GAP or line.right > right + GAP or bool(CAPTION.match(line.text))
        is_text |= is_outside and len(line.parts) > 1 and bool(regex.search("[:：].", line.parts[0].text))
        is_text |= is_outside and len(line.parts) == 2 and _is_numbered(line)
        last = runs[-1][-1] if runs[-1] else None
        if is_text or (
            last and (line.top - last.bottom > 3 * line.height or any(last.middle < y < line.middle for y in taken))
        ):
            runs.append([])
        if not is_text:
            runs[-1].append(line)
    for run in runs:
        wide = [i for i, line in enumerate(run) if len(line.parts) > 1]
        if len(wide) < 2:
            continue
        # A lone phrase at either end belongs to the table only if a ruling closes it in.
        near = ys[(ys > run[0].top - 1.5 * run[0].height) & (ys < run[-1].bottom + 1.5 * run[-1].height)]
        is_header_line = len(near) == 1 and len(wide) > 2 and run[wide[0]].middle < near[0] < run[wide[1]].middle
        if len(near) > 1 or is_header_line:
            top, bottom = min(near[0], run[wide[0]].top), max(near[-1], run[wide[-1]].bottom)
            block = [line for line in run if top < line.middle < bottom]
            if 3 * len(wide) >= len(block):
                yield block


def _is_numbered(line: Phrase) -> bool:
    number, words = line.parts
    return (
        bool(regex.fullmatch(r"\(?[\d.]{1,5}\)?|\(\w{1,3}\)", number.text))
        and len(words.text) > 5
        and not alignment.is_value(words.text)
    )


def _is_prose(lines: list[Phrase]) -> bool:
    """Whether lines with wide gaps are columns of running text, or a list with its numbers."""
    parts = [part for line in lines for part in line.parts]
    long = sum(part.right - part.left > 11 * part.height for part in parts)
    marks = sum(
        bool(regex.fullmatch(r"\W|\(?\w{1,2}[.)]", line.parts[0].text)) for line in lines if len(line.parts) == 2
    )
    return long > 0.7 * len(parts) or 2 * marks > sum(len(line.parts) > 1 for line in lines)
