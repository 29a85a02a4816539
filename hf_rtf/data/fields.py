"""Checks on the fields of a labelled row, for triples and records alike."""

from collections.abc import Iterable, Mapping
from typing import Any

Row = dict[str, Any]
COMPLETE_FOR = "complete_for"  # an optional key: the only relations or types of which a row labels every fact


def is_complete(row: Row, relation: str) -> bool:
    """Whether a fact of this relation or record type is false if the row does not label it."""
    return row.get(COMPLETE_FOR) is None or relation in row[COMPLETE_FOR]


def scorable(row: Row, facts: Iterable[Row]) -> list[Row]:
    """Those triples or records of a row's text that its labels can judge."""
    return [fact for fact in facts if is_complete(row, fact["relation"] if "relation" in fact else fact["type"])]


def lower_keys(mapping: Mapping[str, Any]) -> Row:
    return {key.strip().lower(): value for key, value in mapping.items()}


def checked_text(name: str, value: Any) -> str:
    if isinstance(value, bool) or not isinstance(value, str | int) or not str(value).strip():
        raise ValueError(f"{name} must be some text, not {value!r:.60}")
    return str(value).strip()


def checked_span(text: str, field: str, name: str, entity: str, span: Any) -> list[int] | None:
    """The `span` of the `entity`, without the spaces at its ends. `field` and `name` are what a message calls them."""
    if span is None:
        return None
    if not isinstance(span, list | tuple) or len(span) != 2 or any(type(offset) is not int for offset in span):
        raise ValueError(f"{field} must be two whole numbers, not {span!r:.60}")
    start, end = span
    if not 0 <= start < end <= len(text) or text[start:end].strip() != entity:
        raise ValueError(
            f"the {name} is {entity!r}, but text[{start}:{end}] is {text[start:end][:80]!r}; "
            "spans count characters from 0, end exclusive"
        )
    start = text.index(entity, start)
    return [start, start + len(entity)]


def listed_entity(entities: list[Any], index: int) -> Any:
    if not 0 <= index < len(entities):
        raise ValueError(f"a relation names entity {index}, but there are {len(entities)} entities")
    return entities[index]
