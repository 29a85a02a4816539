"""From a PDF to its tables."""

import logging
from collections.abc import Iterable, Iterator

from .finding import find_parts
from .joining import Sheet, joined
from .mending import mend
from .reading import Page, Source, read_pages
from .table import Table

logger = logging.getLogger(__name__)


def extract_tables(pdf: Source, pages: Iterable[int] | None = None, *, progress: bool = False) -> list[Table]:
    """The tables of a PDF, or of those 1-based `pages`, joined across page breaks.

    Pages that are scans are named in a logged warning, or in a ValueError if there are no others.
    """
    tables = list(whole_tables(read_sheets(pdf, pages, progress)))
    mend(tables)
    return tables


def whole_tables(sheets: Iterable[Sheet]) -> Iterator[Table]:
    """The joined tables, less the ruled boxes that hold no table's worth of text."""
    for table in joined(sheets):
        filled = [cell for cell in table.cells if cell.text]
        if len({cell.column for cell in filled}) > 1 or len({cell.row for cell in filled}) > 2:
            yield table


def read_sheets(pdf: Source, pages: Iterable[int] | None = None, progress: bool = False) -> Iterator[Sheet]:
    scans, has_text = [], False
    for page in read_pages(pdf, pages, progress):
        try:
            parts, lines = find_parts(page)
        except ValueError as error:
            raise ValueError(f"{pdf}, page {page.number}: {error}") from None
        if not parts and _is_scan(page):
            scans.append(page.number)
        else:
            has_text |= bool(parts or lines)
        yield Sheet(page.number, page.height, _header_line(page, [part.box[1] for part in parts]), parts, lines)
    if scans:
        named = ", ".join(map(str, scans[:20])) + (f" and {len(scans) - 20} more" if len(scans) > 20 else "")
        message = f"{pdf}: scanned or drawn without text, so tables there cannot be read: page {named}."
        if not has_text:
            raise ValueError(message)
        logger.warning(message)


def _is_scan(page: Page) -> bool:
    """A picture with little or no text, a scan with recognised text behind it, or text turned into outlines."""
    graphics, characters = page.graphics, len(page.characters.places)
    is_bare = not len(graphics.horizontals) and not len(graphics.verticals)
    if graphics.picture_share > 0.3 and (characters < 100 or (graphics.picture_share > 0.9 and is_bare)):
        return True
    return not characters and (graphics.picture_share > 0.02 or len(graphics.curves) > 20)


def _header_line(page: Page, table_tops: list[float]) -> float:
    """As in the paper, a running header is known by the long ruling under it."""
    y, left, right = page.graphics.horizontals.T
    is_high = y < min([0.1 * page.height, *(top - 4 for top in table_tops)])
    return float(y[is_high & (right - left > 0.6 * page.width)].max(initial=0))
