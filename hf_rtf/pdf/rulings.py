"""Merges a page's strokes into whole rulings, and finds the groups of rulings that touch."""

from collections.abc import Iterator

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

SNAP = 2.0  # points; rulings this near each other are one
GAP = 3.5  # a gap this small is bridged, along a ruling or up to one that it meets
_SHORTEST = 5.0
_MOST = 3000  # in one direction on a page; the longest are kept


def merged(pieces: np.ndarray) -> np.ndarray:
    """Rulings (position, start, end), in that order, from pieces that may overlap or leave small gaps."""
    if not len(pieces):
        return pieces
    pieces = pieces[pieces[:, 0].argsort()]
    line = np.r_[0, np.cumsum(np.diff(pieces[:, 0]) > SNAP)]
    order = np.lexsort([pieces[:, 1], line])
    (position, start, end), offset = pieces[order].T, line[order] * 1e5  # the offset keeps the lines apart
    first = np.flatnonzero(np.r_[True, (start + offset)[1:] > np.maximum.accumulate(end + offset)[:-1] + GAP])
    weight = end - start + 1e-6
    position = np.add.reduceat(position * weight, first) / np.add.reduceat(weight, first)
    rulings = np.stack([position, start[first], np.maximum.reduceat(end, first)], 1)
    lengths = rulings[:, 2] - rulings[:, 1]
    longest = np.sort(np.argsort(-lengths)[:_MOST])
    return rulings[longest[lengths[longest] >= _SHORTEST]]


def touching(horizontals: np.ndarray, verticals: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The paper's first search: the indices of the horizontals and verticals of each connected outline."""
    (y, left, right), (x, top, bottom) = horizontals.T[:, :, None], verticals.T
    h, v = np.nonzero((left - GAP <= x) & (x <= right + GAP) & (top - GAP <= y) & (y <= bottom + GAP))
    if len(h):
        count = len(horizontals) + len(verticals)
        graph = coo_array((np.ones(len(h)), (h, v + len(horizontals))), shape=(count, count))
        across, down = np.split(connected_components(graph, directed=False)[1], [len(horizontals)])
        for label in np.unique(across[h]):
            yield np.flatnonzero(across == label), np.flatnonzero(down == label)


def alike(rulings: np.ndarray, slack: float = 8.0) -> list[np.ndarray]:
    """The rulings in groups that start and end at about the same places, the longest group first."""
    groups, rest = [], rulings[np.argsort(rulings[:, 1] - rulings[:, 2], kind="stable")]
    while len(rest):
        same = (np.abs(rest[:, 1:] - rest[0, 1:]) <= slack).all(1)
        groups.append(rest[same][rest[same, 0].argsort()])
        rest = rest[~same]
    return groups
