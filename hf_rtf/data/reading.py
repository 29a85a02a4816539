"""Reads a user's file of labelled texts."""

import logging
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from datasets import Dataset, Features, List, Value

from .csv_triples import csv_rows
from .fields import COMPLETE_FOR, Row
from .files import json_rows, read_text
from .personnel import is_personnel_file, personnel_rows
from .records import with_records
from .rows import ROW_NUMBER, has_entity_types, parse_row

logger = logging.getLogger(__name__)

_STRING, _SPAN = Value("string"), List(Value("int64"))
TRIPLE_FEATURES = Features(
    text=_STRING,
    triples=List(
        {"subject": _STRING, "relation": _STRING, "object": _STRING, "subject_span": _SPAN, "object_span": _SPAN}
    ),
)
RECORD_FEATURES = Features(
    text=_STRING, records=List({"type": _STRING, "arguments": List({"role": _STRING, "text": _STRING, "span": _SPAN})})
)


def read_dataset(path: str | os.PathLike[str], texts: str | os.PathLike[str] | None = None) -> Dataset:
    """A Dataset with the columns `text` and `triples`, from a JSON, JSON Lines or CSV file in UTF-8.

    If the file has records, the second column is `records`. `texts` is the folder of the announcements that a
    CCKS personnel file labels, if they are not beside it.
    """
    rows = read_rows(path, texts=texts)
    features = RECORD_FEATURES if "records" in rows[0] else TRIPLE_FEATURES
    if any(COMPLETE_FOR in row for row in rows):
        features = Features({**features, COMPLETE_FOR: List(_STRING)})
    return Dataset.from_dict({name: [row.get(name) for row in rows] for name in features}, features=features)


def read_rows(
    path: str | os.PathLike[str], numbered: bool = False, texts: str | os.PathLike[str] | None = None
) -> list[Row]:
    path = Path(path)
    content = read_text(path)
    suffix = path.suffix.lower()
    is_json = suffix in (".json", ".jsonl") or (suffix not in (".csv", ".tsv") and re.match(r"\s*[\[{]", content))
    rows: dict[str | int, Row] = {}  # the lines of a CSV file join by their text
    typed = False
    try:
        for number, raw in (
            _with_texts(json_rows(content), Path(texts or path.parent)) if is_json else csv_rows(content)
        ):
            try:
                row = parse_row(raw)
            except ValueError as error:
                raise ValueError(f"row {number}: {error}") from None
            typed = typed or has_entity_types(raw)
            joined = rows.setdefault(len(rows) if is_json else row["text"], row)
            if numbered:
                joined.setdefault(ROW_NUMBER, number)
            if joined is not row:
                joined["triples"] += row["triples"]
                if COMPLETE_FOR in row:
                    joined[COMPLETE_FOR] = list(dict.fromkeys([*joined.get(COMPLETE_FOR, ()), *row[COMPLETE_FOR]]))
    except ValueError as error:
        raise ValueError(f"{path}, {error}") from None
    if not rows:
        raise ValueError(f"{path} has no rows.")
    if typed:
        logger.warning("%s has entity types, which triple extraction does not use.", path)
    has_records = any("records" in row for row in rows.values())
    return [with_records(row) if has_records else row for row in rows.values()]


def _with_texts(values: Iterator[tuple[int, Any]], folder: Path) -> Iterator[tuple[int, Any]]:
    """An object of personnel announcements becomes a row for each, numbered by position."""
    for number, value in values:
        if is_personnel_file(value):
            yield from enumerate(personnel_rows(value, folder), number)
        else:
            yield number, value
