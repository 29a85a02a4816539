"""Micro precision, recall and F1 of records: as wholes, argument by argument, and by the best match."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from numbers import Integral
from typing import Any

from .triples import MEASURES, figures

Compared = tuple[str, frozenset[tuple[str, Any]]]  # a record's type, and each argument's role and text or span


def as_records(records: Any) -> list[dict[str, Any]]:
    """One text's records, checked, with only their `type` and each argument's `role`, `text` and `span`."""
    if isinstance(records, str | Mapping) or not isinstance(records, Iterable):
        raise ValueError(f"Expected a list of records for each text, got {records!r:.80}")
    checked = []
    for record in records:
        try:
            arguments = [{"role": a["role"], "text": a["text"], "span": a.get("span")} for a in record["arguments"]]
            names = [record["type"], *(argument[key] for argument in arguments for key in ("role", "text"))]
        except (KeyError, TypeError, IndexError):
            names = [None]
        if not all(isinstance(name, str) for name in names):
            raise ValueError(f"Expected a record's type, and its arguments with a role and a text, got {record!r:.80}")
        checked.append({"type": record["type"], "arguments": arguments})
    return checked


def record_f1(
    predictions: Iterable[Any], references: Iterable[Any], match: str = "exact", ignore_roles: Iterable[str] = ()
) -> dict[str, Any]:
    """Score each text's predicted records against its gold ones. A record, or an argument, counts once a text.

    `precision`, `recall` and `f1` (0 to 1) are of whole records; `role_precision`, `role_recall` and `role_f1` of
    (type, role, entity); `best_match_f1` is the mean over predicted records of the F1 with the most similar gold one.
    `match="span"` compares entities by their offsets, not their text. `ignore_roles` are left out of all figures.
    """
    all_predicted, all_gold = (
        [_compared(row, match, ignore_roles) for row in rows] for rows in (predictions, references)
    )
    if len(all_predicted) != len(all_gold):
        raise ValueError(f"Got predictions for {len(all_predicted)} texts and references for {len(all_gold)}.")

    whole: Counter[str] = Counter()
    roles: Counter[str] = Counter()
    by_type: dict[str, Counter[str]] = defaultdict(Counter)
    best_matches = 0.0
    for predicted, gold in zip(all_predicted, all_gold, strict=True):
        _count(whole, set(predicted), set(gold))
        _count(roles, *({(name, *a) for name, arguments in side for a in arguments} for side in (predicted, gold)))
        for name in {name for name, _ in [*predicted, *gold]}:
            _count(by_type[name], *({record for record in side if record[0] == name} for side in (predicted, gold)))
        best_matches += sum(max((_likeness(record, other) for other in gold), default=0) for record in predicted)
    return (
        figures(whole)
        | {f"role_{measure}": figures(roles)[measure] for measure in MEASURES}
        | {"best_match_f1": best_matches / max(whole["predicted"], 1)}
        | {"by_relation": {name: figures(by_type[name]) for name in sorted(by_type)}}
    )


def record_errors(
    predictions: Sequence[Any], references: Sequence[Any], match: str = "exact", ignore_roles: Iterable[str] = ()
) -> Iterator[dict[str, list[Any]]]:
    """For each text, its `missed` and its `spurious` records, each once."""
    for predicted, gold in zip(predictions, references, strict=True):
        found, wanted = (_compared(side, match, ignore_roles) for side in (predicted, gold))
        yield {
            "missed": [record for key, record in wanted.items() if key not in found],
            "spurious": [record for key, record in found.items() if key not in wanted],
        }


def _compared(records: Any, match: str, ignore_roles: Iterable[str]) -> dict[Compared, Any]:
    """A text's distinct records, by what of each must agree for a match."""
    if match not in ("exact", "span"):
        raise ValueError(f"For records, match must be 'exact' or 'span', not {match!r}.")
    ignored, compared = {ignore_roles} if isinstance(ignore_roles, str) else set(ignore_roles), {}
    for record in as_records(records):
        arguments = frozenset((a["role"], _entity(a, match)) for a in record["arguments"] if a["role"] not in ignored)
        if arguments:
            compared[record["type"], arguments] = record
    return compared


def _entity(argument: Mapping[str, Any], match: str) -> Any:
    if match == "exact":
        return argument["text"]
    span = tuple(argument["span"]) if isinstance(argument["span"], Iterable) else ()
    if len(span) != 2 or not all(isinstance(offset, Integral) for offset in span):
        raise ValueError(f"Matching by span needs the offsets of every argument, and {argument['text']!r} has none.")
    return span


def _count(tally: Counter[str], predicted: set[Any], gold: set[Any]) -> None:
    tally.update(correct=len(predicted & gold), predicted=len(predicted), gold=len(gold), texts=1)


def _likeness(a: Compared, b: Compared) -> float:
    """Equations 11 and 13 of the pointer paper: the F1 of two records' arguments."""
    return 2 * len(a[1] & b[1]) / (len(a[1]) + len(b[1])) if a[0] == b[0] else 0.0
