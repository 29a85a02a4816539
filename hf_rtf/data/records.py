"""A row's records, from any known layout, and its triples as records."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from .fields import Row, checked_span, checked_text, listed_entity, lower_keys

Record = dict[str, Any]
RawRecord = tuple[Any, list[tuple[Any, Any, Any]]]  # the type, and each argument's role, text and span
SIDES = ("subject", "object")


def checked_record(text: str, type_: Any, arguments: Iterable[tuple[Any, Any, Any]]) -> Record:
    record: Record = {"type": checked_text("a record's type", type_), "arguments": []}
    for role, entity, span in arguments:
        role, entity = checked_text("an argument's role", role), checked_text("an argument's text", entity)
        record["arguments"].append(
            {"role": role, "text": entity, "span": checked_span(text, "span", role, entity, span)}
        )
    if not record["arguments"]:
        raise ValueError(f"a record of the type {type_!r} has no arguments")
    return record


def records_of(row: Row) -> list[Record]:
    """A parsed row's records. A triple is one with the roles subject and object."""
    if "records" in row:
        return row["records"]
    return [
        {"type": t["relation"], "arguments": [{"role": s, "text": t[s], "span": t[f"{s}_span"]} for s in SIDES]}
        for t in row["triples"]
    ]


def with_records(row: Row) -> Row:
    """The row with `records` in the place of any `triples`."""
    return {key: value for key, value in row.items() if key != "triples"} | {"records": records_of(row)}


def triples_of(row: Row) -> list[Row]:
    """A parsed row's triples. Of records, only those of one subject and one object are triples."""
    if "triples" in row:
        return row["triples"]
    triples = []
    for record in row["records"]:
        sides = {argument["role"]: argument for argument in record["arguments"]}
        if len(record["arguments"]) != 2 or set(sides) != set(SIDES):
            raise ValueError(
                f"A record of the type {record['type']!r} is not a subject and an object, so RTF cannot hold it. "
                "Use a pointer model: PointerForRelationExtraction, or --architecture pointer."
            )
        triples.append({"relation": record["type"]})
        for side in SIDES:
            triples[-1] |= {side: sides[side]["text"], f"{side}_span": sides[side]["span"]}
    return triples


def _native(_: Row, records: list[Any]) -> Iterator[RawRecord]:
    for record in records:
        if not isinstance(record, Mapping):
            raise ValueError(f"a record must be an object with 'type' and 'arguments', not {record!r:.60}")
        record = lower_keys(record)
        arguments = record["arguments"]
        if not isinstance(arguments, list | tuple) or not all(isinstance(item, Mapping) for item in arguments):
            raise ValueError(f"'arguments' must be a list of objects with 'role' and 'text', not {arguments!r:.60}")
        yield record["type"], [(a["role"], a["text"], a.get("span")) for a in map(lower_keys, arguments)]


def _fewfc(_: Row, events: list[Any]) -> Iterator[RawRecord]:
    return ((event["type"], [(m["role"], m["word"], m["span"]) for m in event["mentions"]]) for event in events)


def _drug_combinations(fields: Row, relations: list[Any]) -> Iterator[RawRecord]:
    for relation in relations:
        drugs = [listed_entity(fields["spans"], index) for index in relation["spans"]]
        yield relation["class"], [("drug", drug["text"], [drug["start"], drug["end"]]) for drug in drugs]


RECORD_LAYOUTS: dict[str, Callable[[Row, list[Any]], Iterator[RawRecord]]] = {
    "records": _native,
    "events": _fewfc,
    "rels": _drug_combinations,
}
