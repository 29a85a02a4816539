"""Finds where a text's triples lie in it."""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass

from ..models.segmentation import Span, sentence_starts, word_spans
from .rows import Row


@dataclass(frozen=True)
class Placement:
    """A pair of mentions that a triple is labelled on."""

    subject: Span
    object: Span
    sentences: Span  # the first and the last that it touches
    whole_words: bool


def place_triples(row: Row) -> list[list[Placement]]:
    """The placements of each of a row's triples; none if an entity is not in the text.

    Given offsets are used as they are. Otherwise a triple goes on the closest pair of mentions: those that do not
    overlap, then the fewest sentences apart, then the fewest characters. Pairs that tie are all labelled.
    """
    text = row["text"]
    words, sentences = word_spans(text), sentence_starts(text)
    starts, ends = {start for start, _ in words}, {end for _, end in words}

    def is_whole(span: Span) -> bool:
        return span[0] in starts and span[1] in ends

    def placement(subject: Span, object_: Span) -> Placement:
        first, last = (bisect_right(sentences, i) - 1 for i in (min(*subject, *object_), max(*subject, *object_) - 1))
        return Placement(subject, object_, (first, last), is_whole(subject) and is_whole(object_))

    mentions, plain = {}, _plain_spaces(text)
    for entity in {triple[side] for triple in row["triples"] for side in ("subject", "object")}:
        found = sorted(set(_occurrences(plain, entity)))
        mentions[entity] = [span for span in found if is_whole(span)] or found
    mentions = _prefer_outermost(mentions)

    placed = []
    for triple in row["triples"]:
        subjects, objects = (
            [tuple(triple[f"{side}_span"])] if triple[f"{side}_span"] else mentions[triple[side]]
            for side in ("subject", "object")
        )
        candidates = []
        for subject in subjects:
            near = bisect_left(objects, subject)
            candidates += [placement(subject, object_) for object_ in objects[max(near - 2, 0) : near + 2]]
        closest = min(map(_distance, candidates), default=None)
        placed.append([candidate for candidate in candidates if _distance(candidate) == closest])
    return placed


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


def _distance(placement: Placement) -> tuple[bool, int, int]:
    gap = max(placement.subject[0] - placement.object[1], placement.object[0] - placement.subject[1])
    return gap < 0, placement.sentences[1] - placement.sentences[0], gap
