"""Lines as they were printed, back to running text."""

import re
import unicodedata
from collections.abc import Iterable

_PAGE_NUMBER = re.compile(r"[-–—\s]*(?i:page\s*|第\s*)?\d{1,3}(\s*(/|of)\s*\d+)?\s*页?[-–—\s]*")
_FORM_LINE = re.compile(r"([^：，。；]+：){2,}[^：，。；]+")  # labels and values, which may fill a line by chance
_HYPHENS = "\x02\ufffe\xad"  # as a PDF marks one that only divides a word
_FULL, _LEAST_FULL = 0.7, 30  # a wrapped line has this share of a long line's width, and this many columns


def unwrapped(pages: Iterable[str]) -> tuple[str, list[int]]:
    """The text without page numbers, with a blank line between paragraphs, and the offset at which each page starts."""
    by_page = [_without_number([line.strip() for line in page.strip().splitlines()]) for page in pages]
    widths = sorted(width_of(line) for lines in by_page for line in lines if line)
    full = max(_FULL * widths[len(widths) * 3 // 4], _LEAST_FULL) if widths else 0
    parts: list[str] = []
    size, starts, before = 0, [], ""
    for lines in by_page:
        starts.append(size)
        for line in lines:
            if line:
                joint = _joint(before, line, full) if parts else ""
                parts.append(joint + re.sub(f"[{_HYPHENS}]", "", line))
                size += len(parts[-1])
            before = line
    return "".join(parts), starts


def _without_number(lines: list[str]) -> list[str]:
    """A number alone on a page's first or last line is the page's."""
    ends = {0, len(lines) - 1} if len(lines) > 1 else set()
    kept = [line for i, line in enumerate(lines) if not (i in ends and _PAGE_NUMBER.fullmatch(line))]
    return "\n".join(kept).strip().splitlines()


def _joint(before: str, line: str, full: float) -> str:
    goes_on = line[0].islower() or width_of(before) >= full or before.endswith((",", "，", "、"))
    if not before or not goes_on or _FORM_LINE.fullmatch(before):
        return "\n\n"
    return "" if before[-1] in f"{_HYPHENS}-" or width_of(before[-1] + line[0]) > 2 else " "


def width_of(line: str) -> int:
    """In columns, of which a Chinese character takes two."""
    return len(line) if line.isascii() else sum(1 + (unicodedata.east_asian_width(c) in "WF") for c in line)
