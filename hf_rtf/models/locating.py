"""What a model found in a text's windows, to facts with character offsets.

A model gives rows of whole numbers, each with a score. RTF's rows are regions, as in regions.py. The pointer model's
are arguments: (key, first unit, last unit), a record's one after another. The key holds the argument's slot, and
whether it opens a record.
"""

from collections.abc import Iterable, Sequence
from typing import Any

from .segmentation import Span
from .windows import is_best_view, neighbours

Fact = dict[str, Any]  # a triple or a record
ScoredRow = tuple[list[int], float]
_Arguments = list[tuple[int, int, int]]  # start, end, slot


def argument_key(slot: Any, opens: Any) -> Any:
    """Of numbers, or of tensors."""
    return 2 * slot + opens


def locate_triples(
    text: str, spans: Sequence[Sequence[Span]], found: Sequence[Iterable[ScoredRow]], relations: Sequence[str]
) -> list[Fact]:
    """The triples of a text in reading order, from each of its windows' unit spans and scored regions."""
    extents = [(units[0][0], units[-1][1]) for units in spans]
    triples = []
    for index, (units, regions) in enumerate(zip(spans, found, strict=True)):
        for (relation, top, bottom, left, right), score in regions:
            subject, object_ = [units[top][0], units[bottom][1]], [units[left][0], units[right][1]]
            if len(spans) == 1 or is_best_view(extents, index, min(subject + object_), max(subject + object_)):
                triples.append(
                    {
                        "subject": text[subject[0] : subject[1]],
                        "relation": relations[relation],
                        "object": text[object_[0] : object_[1]],
                        "score": score,
                        "subject_span": subject,
                        "object_span": object_,
                    }
                )
    return sorted(triples, key=lambda triple: (triple["subject_span"], triple["object_span"], triple["relation"]))


def locate_records(
    text: str, spans: Sequence[Sequence[Span]], found: Sequence[Iterable[ScoredRow]], slots: Sequence[tuple[str, str]]
) -> list[Fact]:
    """The same for records, from scored arguments. `slots` are the model's (type, role) pairs."""
    extents = [(units[0][0], units[-1][1]) for units in spans]
    by_window = [_records(units, rows) for units, rows in zip(spans, found, strict=True)]
    in_best_view = [
        [record for record in records if is_best_view(extents, index, record[0][0][0], max(a[1] for a in record[0]))]
        for index, records in enumerate(by_window)
    ]
    kept = []
    for index, records in enumerate(in_best_view):
        # Where a window's edge cuts through a record that a neighbour reports, the part inside is no second record.
        start, end = extents[index]
        parts = set()
        for i in neighbours(index, len(spans)):
            inside = {tuple(a for a in other if start <= a[0] and a[1] <= end) for other, _ in in_best_view[i]}
            parts |= inside - {tuple(other) for other, _ in by_window[i]}
        kept += [record for record in records if tuple(record[0]) not in parts]
    return [
        {
            "type": slots[arguments[0][2]][0],
            "score": score,
            "arguments": [{"role": slots[slot][1], "text": text[a:b], "span": [a, b]} for a, b, slot in arguments],
        }
        for arguments, score in sorted(kept, key=lambda record: ([a[:2] for a in record[0]], record[0]))
    ]


def _records(units: Sequence[Span], rows: Iterable[ScoredRow]) -> list[tuple[_Arguments, float]]:
    records: list[tuple[_Arguments, float]] = []
    for (key, first, last), score in rows:
        slot, opens = divmod(key, 2)
        if opens:
            records.append(([], score))
        records[-1][0].append((units[first][0], units[last][1], slot))
    return records
