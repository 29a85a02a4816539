"""Checks on the fields of a labelled row, for triples and records alike."""

from collections.abc import Mapping
from typing import Any

Row = dict[str, Any]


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
