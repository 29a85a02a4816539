"""The paper's second search: a table's cells are the connected regions between its rulings.

The image that is searched has a pixel for each slot of the grid and for each wall, whatever the page's size.
"""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from .rulings import GAP

_SLIVER = 4.0  # points; no text fits between rulings this near


@dataclass
class Grid:
    xs: np.ndarray  # the edges of the columns
    ys: np.ndarray  # and of the rows
    right_walls: np.ndarray  # [rows, columns - 1]: whether a slot is parted from the one to its right
    lower_walls: np.ndarray  # [rows - 1, columns]: and from the one below it

    @classmethod
    def of(cls, horizontals: np.ndarray, verticals: np.ndarray) -> "Grid":
        """Where rulings end without an outer border, their ends stand for it."""
        xs, ys = _edges(verticals[:, 0], horizontals[:, 1:]), _edges(horizontals[:, 0], verticals[:, 1:])
        return cls(xs, ys, _walls(verticals, xs, ys).T, _walls(horizontals, ys, xs))

    @property
    def box(self) -> tuple[float, float, float, float]:
        return float(self.xs[0]), float(self.ys[0]), float(self.xs[-1]), float(self.ys[-1])

    def add_rows(self, ys: list[float]) -> None:
        """Part all columns at `ys`."""
        places = np.searchsorted(self.ys, ys)
        self.right_walls = np.insert(self.right_walls, places, self.right_walls[places - 1], 0)
        self.lower_walls = np.insert(self.lower_walls, places - 1, True, 0)
        self.ys = np.insert(self.ys, places, ys)

    def add_columns(self, xs: list[float]) -> None:
        """Part all rows at `xs`."""
        turned = Grid(self.ys, self.xs, self.lower_walls.T, self.right_walls.T)
        turned.add_rows(xs)
        self.xs, self.lower_walls, self.right_walls = turned.ys, turned.right_walls.T, turned.lower_walls.T

    def cells(self) -> tuple[np.ndarray, list[tuple[slice, slice]]]:
        """Each slot's cell, numbered from 1, and each cell's rows and columns."""
        labels, regions = _regions(self.right_walls, self.lower_walls)
        sizes = np.bincount(labels.ravel())[1:]
        odd = np.flatnonzero(sizes != [(r.stop - r.start) * (c.stop - c.start) for r, c in regions]) + 1
        if len(odd):  # a region that is no rectangle is a cell in each of its rows
            labels, regions = _regions(self.right_walls, self.lower_walls | np.isin(labels[1:], odd))
        return labels, regions


def _regions(right_walls: np.ndarray, lower_walls: np.ndarray) -> tuple[np.ndarray, list[tuple[slice, slice]]]:
    image = np.zeros((2 * len(right_walls) - 1, 2 * lower_walls.shape[1] - 1), bool)
    image[::2, ::2], image[::2, 1::2], image[1::2, ::2] = True, ~right_walls, ~lower_walls
    labels = ndimage.label(image)[0][::2, ::2]
    return labels, ndimage.find_objects(labels)


def _edges(positions: np.ndarray, ends: np.ndarray) -> np.ndarray:
    low, high = ends.min(), ends.max()
    outer = [low] * int(low < positions.min() - 2 * GAP) + [high] * int(high > positions.max() + 2 * GAP)
    edges = np.sort(np.r_[positions, outer])
    edges = edges[np.r_[True, np.diff(edges) > _SLIVER]]
    return edges if len(edges) > 1 else np.r_[edges, edges + _SLIVER]


def _walls(rulings: np.ndarray, edges: np.ndarray, across: np.ndarray) -> np.ndarray:
    """[inner edges, slots along them]: whether a ruling passes the slot's middle."""
    middles = (across[1:] + across[:-1]) / 2
    walls = np.zeros((len(edges), len(middles)), bool)
    covered = (rulings[:, 1:2] <= middles) & (middles <= rulings[:, 2:3])
    np.logical_or.at(walls, np.searchsorted(edges, rulings[:, 0], "right") - 1, covered)
    return walls[1:-1]
