"""Places a graph's nodes and edges for a picture, in pixels."""

import math
from collections import Counter
from dataclasses import dataclass
from typing import Any

import networkx as nx
import numpy as np

from ..data.prose import width_of

MOST_NODES, MOST_EDGES = 60, 150
WIDTH = 1000  # parts of the graph go side by side up to this
_EDGE, _MARGIN, _HALF_HEIGHT, _COLUMN, _LONGEST_LABEL = 210, 26, 13, 7.8, 28


@dataclass
class Box:
    label: str
    x: float
    y: float

    @property
    def short(self) -> str:
        return self.label if len(self.label) <= _LONGEST_LABEL else f"{self.label[: _LONGEST_LABEL - 1]}…"

    @property
    def half_width(self) -> float:
        return _COLUMN * width_of(self.short) / 2 + 10

    def border(self, x: float, y: float) -> tuple[float, float]:
        """Where a line from the middle towards that point leaves the box."""
        share = 1 / max(abs(x - self.x) / (self.half_width + 2), abs(y - self.y) / (_HALF_HEIGHT + 2), 1)
        return self.x + share * (x - self.x), self.y + share * (y - self.y)


def drawn_part(graph: nx.MultiDiGraph) -> nx.MultiDiGraph:
    """The edges of the best-connected nodes, as many as a picture can show."""
    part = nx.MultiDiGraph()
    for edge in sorted(graph.edges(keys=True), key=lambda e: -graph.degree(e[0]) - graph.degree(e[1]))[:MOST_EDGES]:
        if len({*part, *edge[:2]}) <= MOST_NODES:
            part.add_edge(*edge)
    return part


def place_nodes(part: nx.MultiDiGraph, labels: Any) -> tuple[dict[Any, Box], float, float]:
    """Each node's box, and the picture's width and height."""
    boxes: dict[Any, Box] = {}
    left = top = width = height = 0.0
    for nodes in sorted(nx.weakly_connected_components(part), key=len, reverse=True):
        simple = nx.Graph([edge for edge in part.edges() if edge[0] in nodes])  # in an order that repeats
        placed = [Box(labels[node], x, y) for node, (x, y) in zip(simple, _spread(simple).tolist(), strict=True)]
        x0, x1 = min(b.x - b.half_width for b in placed) - _MARGIN, max(b.x + b.half_width for b in placed) + _MARGIN
        y0, y1 = min(b.y for b in placed) - 2 * _MARGIN, max(b.y for b in placed) + _MARGIN
        if left and left + x1 - x0 > WIDTH:
            left, top = 0, height
        boxes |= {n: Box(b.label, b.x - x0 + left, b.y - y0 + top) for n, b in zip(simple, placed, strict=True)}
        left += x1 - x0
        width, height = max(width, left), max(height, top + y1 - y0)
    return boxes, width, height


def _spread(graph: nx.Graph) -> np.ndarray:
    """Points [nodes, 2] whose distances follow those in the graph, lying on their side and flattened like labels."""
    if len(graph) == 1:
        return np.zeros((1, 2))
    points = np.array(list(nx.kamada_kawai_layout(graph).values()))
    points -= points.mean(0)
    points = points @ np.linalg.svd(points)[2].T
    index = {node: i for i, node in enumerate(graph)}
    usual = np.median([np.linalg.norm(points[index[a]] - points[index[b]]) for a, b in graph.edges if a != b])
    crowding = max(1, math.sqrt(max(degree for _, degree in graph.degree) / 7))
    return points * crowding * _EDGE / usual * [1, 0.55]


def curves(part: nx.MultiDiGraph, boxes: dict[Any, Box]) -> dict[Any, tuple[str, float, float]]:
    """Each edge's SVG path, and where its label goes. Edges between the same nodes bend apart."""
    result, seen = {}, Counter[frozenset[Any]]()
    for edge in part.edges(keys=True):
        a, b, pair = boxes[edge[0]], boxes[edge[1]], frozenset(edge[:2])
        count, rank = part.number_of_edges(*edge[:2]) + part.number_of_edges(*edge[1::-1]), seen[pair]
        seen[pair] += 1
        if a is b:
            y, rise = a.y - _HALF_HEIGHT, 30 + 18 * rank
            result[edge] = f"M{a.x - 8},{y} c-24,{-rise} 40,{-rise} 16,0", a.x, y - 0.75 * rise - 4
            continue
        dx, dy = (b.x - a.x, b.y - a.y) if (a.x, a.y) < (b.x, b.y) else (a.x - b.x, a.y - b.y)
        bend = (rank - (count - 1) / 2) * (44 + 110 * abs(dy) / math.hypot(dx, dy)) / math.hypot(dx, dy)
        x, y = (a.x + b.x) / 2 - dy * bend, (a.y + b.y) / 2 + dx * bend
        (x0, y0), (x1, y1) = a.border(x, y), b.border(x, y)
        result[edge] = (
            f"M{x0:.1f},{y0:.1f} Q{x:.1f},{y:.1f} {x1:.1f},{y1:.1f}",
            (x0 + 2 * x + x1) / 4,
            (y0 + 2 * y + y1) / 4,
        )
    return result
