"""Draws the cells that were found on pictures of their pages."""

import os
from collections import defaultdict
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path

from PIL import ImageDraw

from .reading import Source, open_pdf, read_pages
from .table import Box, Table

_LONG_SIDE = 1600  # pixels
_COLOURS = [(0, 114, 178), (0, 158, 115), (204, 121, 167), (86, 180, 233)]
_MENDED = (230, 120, 0)


def draw_tables(pdf: Source, tables: Iterable[Table], folder: str | os.PathLike[str], name: str = "page") -> list[Path]:
    """Save `name-N.png` for each page with a table. A table keeps its colour across pages; mended cells are orange."""
    boxes: dict[int, list[tuple[Box, tuple[int, int, int]]]] = defaultdict(list)
    for number, table in enumerate(tables):
        for cell in table.cells:
            for page_number, box in ((cell.page, cell.box), *cell.continued):
                boxes[page_number].append((box, _MENDED if cell.continued else _COLOURS[number % len(_COLOURS)]))
    Path(folder).mkdir(parents=True, exist_ok=True)
    paths = []
    for page in read_pages(pdf, boxes):
        scale = _LONG_SIDE / max(page.width, page.height)
        with closing(open_pdf(pdf)) as document:
            image = document[page.number - 1].render(scale=scale, rotation=page.turn).to_pil().convert("RGB")
        pen = ImageDraw.Draw(image, "RGBA")
        for box, colour in boxes[page.number]:
            left, top, right, bottom = (scale * edge for edge in box)
            inset = min(2, (right - left) / 2, (bottom - top) / 2)
            pen.rectangle((left + inset, top + inset, right - inset, bottom - inset), (*colour, 40), colour, 2)
        paths.append(Path(folder, f"{name}-{page.number}.png"))
        image.save(paths[-1], compress_level=1)
    return paths
