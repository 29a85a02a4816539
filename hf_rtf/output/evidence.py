"""A fact with the sentence that states it: the one shape that tables, graphs and pages are made from."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import regex

from ..data.documents import Document
from ..data.records import SIDES, records_of
from ..models.locating import Fact
from ..models.segmentation import sentence_starts

_CONTEXT = 300  # characters of an endless sentence that are kept on either side of a fact
_UNPRINTABLE = regex.compile(r"[\s\p{Cc}\p{Cs}\ufffe\uffff]")  # which XML or a terminal would not take as text


@dataclass
class Statement:
    type: str
    score: float
    arguments: list[dict[str, Any]]  # each a role, a text, and a span within the sentence
    sentence: str
    origin: dict[str, Any]

    @property
    def pair(self) -> list[str] | None:
        """The subject and the object, if the fact is a triple."""
        texts = {argument["role"]: argument["text"] for argument in self.arguments}
        return [texts[side] for side in SIDES] if len(self.arguments) == 2 and set(texts) == set(SIDES) else None


def plain(text: str) -> str:
    """On one line, without control characters."""
    return " ".join(_UNPRINTABLE.sub(" ", text).split())


def place(origin: dict[str, Any]) -> str:
    """Such as "a.pdf, page 3"."""
    return plain(", ".join(f"{value}" if key == "source" else f"{key} {value}" for key, value in origin.items()))


def as_record(fact: Fact) -> Fact:
    return fact if "arguments" in fact else records_of({"triples": [fact]})[0] | {"score": fact["score"]}


def page_of(document: Document, fact: Fact) -> dict[str, int]:
    """The `page` on which the fact begins; nothing unless the document has pages."""
    page = document.page_starts and document.page_of(min(a["span"][0] for a in as_record(fact)["arguments"]))
    return {"page": page} if page else {}


def statements(document: Document, facts: Iterable[Fact]) -> Iterator[Statement]:
    text, starts = document.text, None
    for fact in map(as_record, facts):
        starts = starts or [*sentence_starts(text), len(text)]
        edges = [edge for argument in fact["arguments"] for edge in argument["span"]]
        start = max(starts[bisect_right(starts, min(edges)) - 1], min(edges) - _CONTEXT)
        end = min(starts[bisect_right(starts, max(edges) - 1)], max(edges) + _CONTEXT)
        arguments = [
            {"role": plain(a["role"]), "text": plain(a["text"]), "span": [edge - start for edge in a["span"]]}
            for a in fact["arguments"]
        ]
        sentence = _UNPRINTABLE.sub(" ", text[start:end]).rstrip()
        yield Statement(
            plain(fact["type"]), fact["score"], arguments, sentence, document.origin | page_of(document, fact)
        )
