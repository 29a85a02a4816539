"""Sorts what a page draws into rulings, shading and pictures."""

from collections.abc import Iterator, Sequence
from ctypes import c_float, c_int, c_uint
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import pypdfium2 as pdfium
import pypdfium2.raw as raw

from .rulings import merged

_THIN = 3.5  # points; a box no thicker than this is a ruling
_WHITE, _INK = 0xFFFFFF, -1
Matrix = Sequence[float]  # (a, b, c, d, e, f), as in PDF


@dataclass
class Graphics:
    """A ruling is (position, start, end): a horizontal one's y, left and right."""

    horizontals: np.ndarray
    verticals: np.ndarray
    shading_edges: np.ndarray  # the tops and bottoms of shaded areas, as horizontal rulings
    curves: np.ndarray  # the boxes of curved or slanting shapes
    picture_share: float  # of the page's area


def transformed(boxes: np.ndarray, matrix: Matrix) -> np.ndarray:
    a, b, c, d, e, f = matrix
    x, y = boxes[:, 0:4:2], boxes[:, 1:4:2]
    x, y = a * x + c * y + e, b * x + d * y + f
    return np.stack([x.min(1), y.min(1), x.max(1), y.max(1)], 1)


def read_graphics(page: pdfium.PdfPage, matrix: Matrix, width: float, height: float, limit: int) -> Graphics:
    found: dict[str, list[np.ndarray]] = {"shape": [], "curve": [], "picture": []}
    containers = [(page.raw, raw.FPDFPage_CountObjects, raw.FPDFPage_GetObject, pdfium.PdfMatrix(*matrix))]
    for container, count, get, placing in containers:
        reader = _Reader(limit)
        forms = list(reader.read(get(container, i) for i in range(count(container))))
        limit = reader.left
        containers += [
            (form, raw.FPDFFormObj_CountObjects, raw.FPDFFormObj_GetObject, _matrix(form).multiply(placing))
            for form in forms
        ]
        for kind, items in (("shape", reader.shapes), ("curve", reader.curves), ("picture", reader.pictures)):
            rows = np.array(items, float).reshape(-1, 5)
            rows[:, :4] = transformed(rows, placing.get()).clip(0, [width, height, width, height])
            found[kind].append(rows)
    shapes, curves, pictures = (np.concatenate(found[kind]) for kind in ("shape", "curve", "picture"))
    area = (pictures[:, 2:4] - pictures[:, :2]).prod(1).sum()
    return Graphics(*_rulings(shapes), curves[:, :4], min(float(area / max(width * height, 1)), 1))


class _Reader:
    """Collects the objects of a page or a form as (left, bottom, right, top, colour), in few calls each."""

    def __init__(self, limit: int) -> None:
        self.left = limit
        self.shapes: list[tuple[float, ...]] = []
        self.curves: list[tuple[float, ...]] = []
        self.pictures: list[tuple[float, ...]] = []

    def _spend(self, items: int) -> None:
        self.left -= items
        if self.left < 0:
            raise ValueError("it has more objects and path segments than the limit.")

    def read(self, objects: Iterator[Any]) -> Iterator[Any]:
        """Yields the forms among them."""
        x0, y0, x1, y1 = c_float(), c_float(), c_float(), c_float()
        red, green, blue, alpha, fills, strokes = c_uint(), c_uint(), c_uint(), c_uint(), c_int(), c_int()

        def colour(get: Any, item: Any) -> int | None:
            if not get(item, red, green, blue, alpha):
                return _INK
            return red.value << 16 | green.value << 8 | blue.value if alpha.value else None

        for item in objects:
            self._spend(1)
            kind = raw.FPDFPageObj_GetType(item)
            if kind == raw.FPDF_PAGEOBJ_FORM:
                yield item
            if kind not in (raw.FPDF_PAGEOBJ_PATH, raw.FPDF_PAGEOBJ_IMAGE):
                continue
            raw.FPDFPageObj_GetBounds(item, x0, y0, x1, y1)
            box = x0.value, y0.value, x1.value, y1.value
            sides = box[2] - box[0], box[3] - box[1]
            is_thin = min(sides) <= _THIN
            if kind == raw.FPDF_PAGEOBJ_IMAGE:
                (self.shapes if is_thin else self.pictures).append((*box, _INK))
                continue
            raw.FPDFPath_GetDrawMode(item, fills, strokes)
            if strokes.value and (paint := colour(raw.FPDFPageObj_GetStrokeColor, item)) is not None:
                self._add(item, box, paint, is_whole=is_thin, is_outline=True)
            if fills.value and (paint := colour(raw.FPDFPageObj_GetFillColor, item)) is not None:
                self._add(item, box, paint, is_whole=is_thin or raw.FPDFPath_CountSegments(item) <= 5, is_outline=False)

    def _add(self, path: Any, box: tuple[float, ...], paint: int, is_whole: bool, is_outline: bool) -> None:
        if is_whole:
            self.shapes.append((*box, paint))
            return
        for points, curved in self._subpaths(path):
            steps = list(pairwise(points))
            straight = [(p, q) for p, q in steps if q not in curved and min(abs(p[0] - q[0]), abs(p[1] - q[1])) < 1]
            xs, ys = zip(*points, strict=True)
            bounds = min(xs), min(ys), max(xs), max(ys)
            is_thin = min(bounds[2] - bounds[0], bounds[3] - bounds[1]) <= _THIN
            if is_thin or (not is_outline and len(straight) == len(steps)):
                self.shapes.append((*bounds, paint))
                continue
            if is_outline:
                self.shapes += [(*p, *q, paint) for p, q in straight]
            if 3 * len(straight) < len(steps) - 12 or not straight:  # more than a box's rounded corners
                self.curves.append((*bounds, paint))

    def _subpaths(self, path: Any) -> list[tuple[list[tuple[float, float]], set[tuple[float, float]]]]:
        """Each subpath's points, and those of them that are reached by a curve."""
        count, place, x, y = raw.FPDFPath_CountSegments(path), _matrix(path).on_point, c_float(), c_float()
        self._spend(count)
        subpaths: list[tuple[list[tuple[float, float]], set[tuple[float, float]]]] = []
        for index in range(count):
            segment = raw.FPDFPath_GetPathSegment(path, index)
            raw.FPDFPathSegment_GetPoint(segment, x, y)
            kind, point = raw.FPDFPathSegment_GetType(segment), place(x.value, y.value)
            if kind == raw.FPDF_SEGMENT_MOVETO or not subpaths:
                subpaths.append(([], set()))
            subpaths[-1][0].append(point)  # pdfium closes a subpath with a line of its own
            if kind == raw.FPDF_SEGMENT_BEZIERTO:
                subpaths[-1][1].add(point)
        return subpaths


def _matrix(item: Any) -> pdfium.PdfMatrix:
    matrix = raw.FS_MATRIX()
    raw.FPDFPageObj_GetMatrix(item, matrix)
    return pdfium.PdfMatrix.from_raw(matrix)


def _rulings(shapes: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Horizontal and vertical rulings and shading edges, from boxes with their colours."""
    is_thin = (shapes[:, 2:4] - shapes[:, :2]).min(1) <= _THIN
    thin, shades = shapes[is_thin], shapes[~is_thin & (shapes[:, 4] != _WHITE)][:2000]
    # A thin box is more shading where it adjoins a light shade of its own colour. White shows only on a shade.
    is_light = (thin[:, 4] // 0x100 % 0x100 > 96) & np.isin(thin[:, 4], shades[:, 4])
    doubtful = np.flatnonzero(is_light | (thin[:, 4] == _WHITE))
    visible = np.ones(len(thin), bool)
    for start in range(0, len(doubtful), 1000):
        some = thin[doubtful[start : start + 1000], None]
        overlap = np.minimum(some[..., 2:4], shades[:, 2:4]) - np.maximum(some[..., :2], shades[:, :2])
        along = (overlap.min(2) > -0.3) & (overlap.max(2) >= (some[..., 2:4] - some[..., :2]).max(2) - 1)
        blends = (along & (some[..., 4] == shades[:, 4])).any(1)
        visible[doubtful[start : start + 1000]] = np.where(
            some[:, 0, 4] == _WHITE, (overlap.min(2) > -1).any(1), ~blends
        )
    left, top, right, bottom = thin[visible, :4].T
    horizontals = np.stack([(top + bottom) / 2, left, right], 1)[right - left >= bottom - top]
    verticals = np.stack([(left + right) / 2, top, bottom], 1)[right - left <= bottom - top]

    left, top, right, bottom, paint = shades.T
    overlaps = (paint[:, None] == paint) & (left[:, None] < right - 1) & (right[:, None] > left + 1)
    edges = [
        np.stack([y, left, right], 1)[~(overlaps & (top < beyond[:, None]) & (bottom > beyond[:, None])).any(1)]
        for y, beyond in ((top, top - 0.3), (bottom, bottom + 0.3))
    ]
    return merged(horizontals), merged(verticals), merged(np.concatenate(edges))
