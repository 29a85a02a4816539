"""Finds where a text's facts lie in it."""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass

from ..models.segmentation import Span, sentence_starts, word_spans
from .records import Record


@dataclass(frozen=True)
class Placement:
    """The mentions that a fact is labelled on, one for each argument."""

    spans: tuple[Span, ...]
    sentences: Span  # the first and the last that it touches
    whole_words: bool


def place_records(text: str, records: list[Record]) -> list[list[Placement]]:
    """The placements of each record; none if an entity is not in the text.

    Given offsets are used as they are. Otherwise a record goes on its closest mentions: those that overlap least,
    then the fewest sentences apart, then the fewest characters. Sets of mentions that tie are all labelled.
    """
    words, sentences = word_spans(text), sentence_starts(text)
    starts, ends = {start for start, _ in words}, {end for _, end in words}

    def is_whole(span: Span) -> bool:
        return span[0] in starts and span[1] in ends

    def placement(spans: tuple[Span, ...]) -> Placement:
        first, last = (bisect_right(sentences, i) - 1 for i in (min(spans)[0], max(end for _, end in spans) - 1))
        return Placement(spans, (first, last), all(map(is_whole, spans)))

    def closest(options: list[list[Span]]) -> list[Placement]:
        """From each mention of the rarest entity, add the others one by one, the rarer first."""
        order, found = sorted(range(len(options)), key=lambda i: len(options[i])), []
        for anchor in options[order[0]]:
            grown = [placement((anchor,))]
            for i in order[1:]:
                longer = ((*p.spans, span) for p in grown for span in _around(options[i], p.spans))
                grown = _least(list(map(placement, longer)))[:2]
            found += grown
        return [placement(tuple(span for _, span in sorted(zip(order, p.spans, strict=True)))) for p in _least(found)]

    mentions, plain = {}, _plain_spaces(text)
    for entity in {argument["text"] for record in records for argument in record["arguments"]}:
        found = sorted(set(_occurrences(plain, entity)))
        mentions[entity] = [span for span in found if is_whole(span)] or found
    mentions = _prefer_outermost(mentions)
    return [
        closest([[tuple(a["span"])] if a["span"] else mentions[a["text"]] for a in record["arguments"]])
        for record in records
    ]


def _plain_spaces(text: str) -> str:
    """With no-break spaces, tabs and line breaks as spaces; offsets stay."""
    return re.sub(r"\s", " ", text)


def _occurrences(text: str, entity: str) -> Iterator[Span]:
    """Where the entity stands, whether its accents are stored as part of their letters or apart."""
    entity = _plain_spaces(entity)
    for spelling in {entity, unicodedata.normalize("NFC", entity), unicodedata.normalize("NFD", entity)}:
        start = -1
        while (start := text.find(spelling, start + 1)) >= 0:
            yield start, start + len(spelling)


def _prefer_outermost(mentions: dict[str, list[Span]]) -> dict[str, list[Span]]:
    """Drop the mentions inside a longer entity's, unless the entity has no others."""
    outermost, reach = set(), 0
    for start, end in sorted({span for spans in mentions.values() for span in spans}, key=lambda s: (s[0], -s[1])):
        if end > reach:
            outermost.add((start, end))
            reach = end
    return {entity: [span for span in spans if span in outermost] or spans for entity, spans in mentions.items()}


def _around(mentions: list[Span], spans: tuple[Span, ...]) -> list[Span]:
    """The two mentions on either side of each of `spans`."""
    places = (bisect_left(mentions, span) for span in spans)
    return sorted({mention for i in places for mention in mentions[max(i - 2, 0) : i + 2]})


def _least(placements: list[Placement]) -> list[Placement]:
    distances = list(map(_distance, placements))
    least = min(distances, default=None)
    return [placement for placement, distance in zip(placements, distances, strict=True) if distance == least]


def _distance(placement: Placement) -> tuple[int, int, int]:
    """Its overlaps, its sentences, and the sum of the gaps from each mention to the nearest that was placed before."""
    spans = placement.spans
    gaps = [min(max(a - d, c - b) for c, d in spans[:i]) for i, (a, b) in enumerate(spans) if i]
    return sum(gap < 0 for gap in gaps), placement.sentences[1] - placement.sentences[0], sum(gaps)
