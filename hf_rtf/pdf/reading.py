"""Opens a PDF and gives its pages' characters and rulings, turned so that the text is upright.

Coordinates are points from the page's top left corner. A box is (left, top, right, bottom).
"""

import ctypes
import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from itertools import repeat
from typing import Any

import numpy as np
import pypdfium2 as pdfium
import pypdfium2.raw as raw
from tqdm.auto import tqdm

from .graphics import Graphics, read_graphics, transformed
from .text import Characters

Source = str | os.PathLike[str]

MAX_SIDE = 7200  # points: 100 inches
MAX_ITEMS = 200_000  # characters, or graphic objects, on a page
_PAGES_PER_OPENING = 200  # an open document keeps every object that it has parsed
_LEADER = re.compile(r"\.( ?\.){4,}")  # dots that lead from a label to its value


@dataclass
class Page:
    number: int
    width: float
    height: float
    turn: int  # degrees clockwise from how a viewer shows the page
    characters: Characters
    graphics: Graphics


def open_pdf(path: Source) -> pdfium.PdfDocument:
    with open(path, "rb") as file:
        is_pdf = b"%PDF" in file.read(1024)
    try:
        return pdfium.PdfDocument(os.path.abspath(path))
    except pdfium.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise ValueError(f"{path} is encrypted. Save a copy without its password.") from None
        raise ValueError(f"{path} is {'a damaged PDF' if is_pdf else 'not a PDF'}.") from None


def read_pages(path: Source, numbers: Iterable[int] | None = None, progress: bool = False) -> Iterator[Page]:
    """The pages with those 1-based numbers, or all, in order. The progress bar shows only if they take a while."""
    return _each_page(path, _read_page, numbers, progress)


def page_texts(path: Source) -> Iterator[str]:
    """Each page's plain text, in the order of drawing."""
    return _each_page(path, _read_text, None, False)


def _each_page(
    path: Source, read: Callable[[pdfium.PdfPage, int], Any], numbers: Iterable[int] | None, progress: bool
) -> Iterator[Any]:
    with closing(open_pdf(path)) as document:
        count = len(document)
    wanted = set()
    for number in range(1, count + 1) if numbers is None else numbers:
        if not isinstance(number, int | np.integer) or not 1 <= number <= count:
            raise ValueError(f"{path} has pages 1 to {count}, and no page {number!r}.")
        wanted.add(int(number))
    order = sorted(wanted)
    with tqdm(total=len(order), unit="page", delay=1, leave=False, disable=not progress) as bar:
        for start in range(0, len(order), _PAGES_PER_OPENING):
            with closing(open_pdf(path)) as document:
                for number in order[start : start + _PAGES_PER_OPENING]:
                    try:
                        with closing(document[number - 1]) as source:
                            page = read(source, number)
                    except pdfium.PdfiumError:
                        raise ValueError(f"{path} is a damaged PDF: page {number} cannot be read.") from None
                    except ValueError as error:
                        raise ValueError(f"{path}, page {number}: {error}") from None
                    yield page
                    bar.update()


@contextmanager
def _text_page(page: pdfium.PdfPage) -> Iterator[pdfium.PdfTextPage]:
    if raw.FPDFPage_CountObjects(page) > MAX_ITEMS:
        raise ValueError(f"it has more than the limit of {MAX_ITEMS} objects.")
    with closing(page.get_textpage()) as text_page:
        if text_page.count_chars() > MAX_ITEMS:
            raise ValueError(f"it has more than the limit of {MAX_ITEMS} characters.")
        yield text_page


def _read_text(page: pdfium.PdfPage, _: int) -> str:
    with _text_page(page) as text_page:
        return text_page.get_text_bounded()


def _read_page(page: pdfium.PdfPage, number: int) -> Page:
    left, bottom, right, top = page.get_bbox()
    if max(right - left, top - bottom) > MAX_SIDE:
        raise ValueError(f"it is {right - left:.0f} by {top - bottom:.0f} points; the limit is {MAX_SIDE} a side.")
    with _text_page(page) as text_page:
        text, places, boxes = _read_characters(text_page.raw, text_page.count_chars())
        turns = Counter(_quarter_turns(text_page, place) for place in places[:: len(places) // 32 + 1].tolist())
        quarters = max(turns, key=turns.__getitem__, default=page.get_rotation() // 90)
        matrix = [
            (1, 0, 0, -1, -left, top),
            (0, 1, 1, 0, -bottom, -left),
            (-1, 0, 0, 1, right, -bottom),
            (0, -1, -1, 0, top, right),
        ][quarters]
        boxes = transformed(boxes, matrix)
        stacked = np.flatnonzero(np.abs(np.diff(boxes[:, 0])) < 1)  # only these can be sideways
        sideways = np.zeros(len(places), bool)
        for i in stacked.tolist():
            if (_quarter_turns(text_page, int(places[i])) - quarters) % 2:
                sideways[i : i + 2] = True
    width, height = (top - bottom, right - left) if quarters % 2 else (right - left, top - bottom)
    shown = (boxes[:, 2] > 0) & (boxes[:, 0] < width) & (boxes[:, 3] > 0) & (boxes[:, 1] < height)
    characters = Characters(text, places[shown], boxes[shown], sideways[shown])
    turn = (90 * quarters - page.get_rotation()) % 360
    return Page(number, width, height, turn, characters, read_graphics(page, matrix, width, height, MAX_ITEMS))


def _read_characters(text_page: Any, count: int) -> tuple[str, np.ndarray, np.ndarray]:
    """The page's text in the order of drawing, the places in it of the visible characters, and their boxes."""
    codes = np.fromiter(map(raw.FPDFText_GetUnicode, repeat(text_page), range(count)), np.uint32, count)
    codes[(codes == 2) | (codes == 0xFFFE) | (codes == 0xAD)] = ord("-")  # a hyphen that ends a line
    codes[(codes < 32) | (codes == 0xA0) | (codes == 0x3000) | ((codes >= 0x2000) & (codes <= 0x200B))] = ord(" ")
    codes[(codes > 0x10FFFF) | (codes == 0xFFFF)] = 0xFFFD
    text = codes.tobytes().decode("utf-32-le", "surrogatepass")
    for leader in _LEADER.finditer(text):
        codes[leader.start() : leader.end()] = ord(" ")
    places = np.flatnonzero(codes != ord(" "))
    rectangles = (raw.FS_RECTF * len(places))()
    for place, rectangle in zip(places.tolist(), rectangles, strict=True):
        raw.FPDFText_GetLooseCharBox(text_page, place, rectangle)
    boxes = np.frombuffer(rectangles, np.float32).reshape(-1, 4).astype(float)
    return codes.tobytes().decode("utf-32-le", "surrogatepass"), places, boxes


def _quarter_turns(text_page: Any, place: int) -> int:
    """How many quarter turns clockwise bring a character upright."""
    matrix = raw.FS_MATRIX()
    raw.FPDFText_GetMatrix(text_page, place, ctypes.byref(matrix))
    return (0 if matrix.a > 0 else 2) if abs(matrix.a) >= abs(matrix.b) else (1 if matrix.b > 0 else 3)
