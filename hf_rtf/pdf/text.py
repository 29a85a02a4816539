"""Characters to phrases, phrases to lines, and lines to a cell's text."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import regex

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\u3001-\u303f\uff01-\uff60"
_STRAY_SPACE = regex.compile(rf" (?:(?<=[{_UNSPACED}] )|(?=[{_UNSPACED}]))")
_FIRST_WORD = regex.compile(rf"[{_UNSPACED}]\p{{P}}?|[^ {_UNSPACED}]+")
_HAS_UNSPACED = regex.compile(f"[{_UNSPACED}]")
_NUMBER = regex.compile(
    r"[-+−–(（]?[$€£¥￥]? ?(\d{1,3}([, ]\d{3})+(\.\d+)?|\d{1,3}(\.\d{3})+(,\d+)?|\d*[.,]?\d+) ?%?[)）]?"
)
_ENUMERATED = regex.compile(r"[(（]?([一二三四五六七八九十]+|\d{1,2})[、.．)）](?!\d)|(其中|加|减)[:：]|[•·▪]")
_UNFINISHED = regex.compile(r"([,/&(]|\p{L}-|\b(of|and|or|the|for|in|to|on|from|by|with))$")
_PADDING = 6.0  # points; the widest usual margin inside a cell
PHRASE_GAP = 0.6  # of the text's height; wider than a space


class Phrase(NamedTuple):
    """Text on one line. As a whole line, it has the phrases between its wide gaps as `parts`."""

    left: float
    top: float
    right: float
    bottom: float
    text: str
    parts: tuple["Phrase", ...] = ()

    @property
    def middle(self) -> float:
        return (self.top + self.bottom) / 2

    @property
    def height(self) -> float:
        return self.bottom - self.top


@dataclass
class Characters:
    """A page's visible characters in the order of drawing: their `places` in `text`, and their boxes."""

    text: str
    places: np.ndarray
    boxes: np.ndarray
    sideways: np.ndarray

    def __post_init__(self) -> None:
        left, top, right, bottom = self.boxes.T
        self.x, self.y = (left + right) / 2, (top + bottom) / 2
        height, gap = np.maximum((bottom - top)[1:], (bottom - top)[:-1]), left[1:] - right[:-1]
        goes_back = (np.diff(left) < -height / 4) | (self.x[1:] < left[:-1] - height / 20)  # also by a narrow "."
        breaks = (np.abs(np.diff(self.y)) > height / 2) | (gap > PHRASE_GAP * height) | goes_back
        self.breaks = breaks & ~(self.sideways[1:] & self.sideways[:-1] & (np.abs(np.diff(self.x)) < 2))

    def within(self, box: Sequence[float]) -> np.ndarray:
        return (self.x >= box[0]) & (self.y >= box[1]) & (self.x < box[2]) & (self.y < box[3])

    def phrases(self, groups: np.ndarray) -> dict[int, list[Phrase]]:
        """The phrases of each group, given each character's group, or 0 to leave it out."""
        found: dict[int, list[Phrase]] = defaultdict(list)
        if len(groups):
            first = np.flatnonzero(np.r_[True, self.breaks | (groups[1:] != groups[:-1])])
            boxes = np.hstack(
                [np.minimum.reduceat(self.boxes[:, :2], first), np.maximum.reduceat(self.boxes[:, 2:], first)]
            )
            ends = self.places[np.r_[first[1:], len(groups)] - 1] + 1
            kept = groups[first] != 0
            columns = (column[kept].tolist() for column in (groups[first], boxes, self.places[first], ends))
            for group, (left, top, right, bottom), start, end in zip(*columns, strict=True):
                found[group].append(Phrase(left, top, right, bottom, _tidy(self.text[start:end])))
        return found

    def singly(self, chosen: np.ndarray) -> list[Phrase]:
        """A phrase for each chosen character."""
        return [phrase for (phrase,) in self.phrases(np.cumsum(chosen) * chosen).values()]

    def lines(self, chosen: np.ndarray) -> list[Phrase]:
        return lines_of(self.phrases(chosen)[True])


def _tidy(text: str) -> str:
    if text.isascii():
        return " ".join(text.split())
    if not text.isprintable():  # a character past U+FFFF may come as two halves
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return _STRAY_SPACE.sub("", " ".join(text.split())) if " " in text else text


def lines_of(phrases: Iterable[Phrase]) -> list[Phrase]:
    """The lines from top to bottom, each with its parts from left to right."""
    rows: list[list[Phrase]] = []
    for phrase in sorted(phrases, key=lambda phrase: phrase.top + phrase.bottom):
        if rows and phrase.middle - rows[-1][0].middle < 0.45 * max(phrase.height, rows[-1][0].height):
            rows[-1].append(phrase)
        else:
            rows.append([phrase])
    lines = []
    for row in rows:
        first, *others = sorted(row, key=lambda phrase: (round(phrase.left, 1), -phrase.right))
        parts = [first]
        for phrase in others:
            if phrase.right < parts[-1].right + 1 and parts[-1].text.endswith(phrase.text):
                continue  # printed twice, to look bold
            if phrase.left - parts[-1].right < PHRASE_GAP * min(phrase.height, parts[-1].height):
                parts[-1] = beside(parts[-1], phrase)
            else:
                parts.append(phrase)
        lines.append(Phrase(*beside(*parts)[:5], tuple(parts)))
    return lines


def beside(whole: Phrase, *others: Phrase) -> Phrase:
    """Phrases of one line as one."""
    for other in others:
        space = " " if other.left - whole.right > 0.15 * other.height else ""
        top, bottom = min(whole.top, other.top), max(whole.bottom, other.bottom)
        whole = Phrase(whole.left, top, max(whole.right, other.right), bottom, _tidy(whole.text + space + other.text))
    return whole


def is_number(text: str) -> bool:
    return bool(_NUMBER.fullmatch(text))


def text_of(lines: Sequence[Phrase], left: float, right: float) -> str:
    """The text of a cell with those sides. A line break is a space, except in Chinese, a number or after a hyphen."""
    text = lines[0].text
    for i, line in enumerate(lines[1:]):
        is_whole = _number_wraps(lines[i]._replace(text=text), line, right - left) or regex.search(r"\w-$", text)
        text = _tidy(text + ("" if is_whole else " ") + line.text)
    return text


def wraps(upper: Phrase, lower: Phrase, left: float, right: float) -> bool:
    """Whether `lower` reads as the rest of `upper`, in a column with those sides."""
    if _number_wraps(upper, lower, right - left):
        return True
    if is_number(upper.text) or _ENUMERATED.match(lower.text) or upper.text.endswith((":", "：")):
        return False
    if _UNFINISHED.search(upper.text) or upper.text.count("（") > upper.text.count("）"):
        return True
    word = _FIRST_WORD.match(lower.text)
    needed = (lower.right - lower.left) * (len(word[0]) if word else 1) / max(len(lower.text), 1)
    is_full = upper.right + needed + _PADDING > right and upper.right - upper.left > (right - left) / 3
    if _HAS_UNSPACED.search(upper.text + lower.text):
        return is_full and lower.left <= upper.left + 2.2 * lower.height and not lower.text.endswith((":", "："))
    return is_full and (lower.text[:1].islower() or lower.text.startswith("("))


def _number_wraps(upper: Phrase, lower: Phrase, width: float) -> bool:
    whole = upper.text + lower.text
    if regex.fullmatch(r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d[-/.]\d\d[-/.]\d{4}", whole):  # a date
        return True
    if not is_number(whole) or upper.text.endswith("%"):
        return False
    if not (is_number(upper.text) and is_number(lower.text)) or lower.text[0] in ",.":
        return True
    # Both halves could stand alone, as two years can. So the upper one must be long, and fill its line.
    is_full = upper.right - upper.left + upper.height / 2 + 2 * _PADDING > width
    return is_full and len(upper.text) > 4 and (lower.text.isdigit() or not upper.text.isdigit())
