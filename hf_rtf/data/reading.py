"""Reads a user's file of labelled texts."""

import json
import logging
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from datasets import Dataset, Features, List, Value

from .csv_triples import csv_rows
from .rows import ROW_NUMBER, Row, has_entity_types, parse_row

logger = logging.getLogger(__name__)

MAX_FILE_BYTES = 2**30
_STRING, _SPAN = Value("string"), List(Value("int64"))
FEATURES = Features(
    text=_STRING,
    triples=List(
        {"subject": _STRING, "relation": _STRING, "object": _STRING, "subject_span": _SPAN, "object_span": _SPAN}
    ),
)


def read_dataset(path: str | os.PathLike[str]) -> Dataset:
    """A Dataset with the columns `text` and `triples`, from a JSON, JSON Lines or CSV file in UTF-8."""
    return Dataset.from_list(read_rows(path), features=FEATURES)


def read_rows(path: str | os.PathLike[str], numbered: bool = False) -> list[Row]:
    path = Path(path)
    if path.stat().st_size > MAX_FILE_BYTES:
        raise ValueError(f"{path} is larger than the limit of {MAX_FILE_BYTES >> 30} GiB. Split it.")
    try:
        content = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise ValueError(f"{path}, row {line}: this is not UTF-8 text. Save the file as UTF-8.") from None
    suffix = path.suffix.lower()
    is_json = suffix in (".json", ".jsonl") or (suffix not in (".csv", ".tsv") and re.match(r"\s*[\[{]", content))
    rows: dict[str | int, Row] = {}  # the lines of a CSV file join by their text
    typed = False
    try:
        for number, raw in _json_rows(content) if is_json else csv_rows(content):
            try:
                row = parse_row(raw)
            except ValueError as error:
                raise ValueError(f"row {number}: {error}") from None
            typed = typed or has_entity_types(raw)
            joined = rows.setdefault(len(rows) if is_json else row["text"], row | {"triples": []})
            if numbered:
                joined.setdefault(ROW_NUMBER, number)
            joined["triples"] += row["triples"]
    except ValueError as error:
        raise ValueError(f"{path}, {error}") from None
    if not rows:
        raise ValueError(f"{path} has no rows.")
    if typed:
        logger.warning("%s has entity types, which triple extraction does not use.", path)
    return list(rows.values())


def _json_rows(content: str) -> Iterator[tuple[int, Any]]:
    """Objects one after another, numbered by line; or the items of an array, numbered by position."""
    decoder = json.JSONDecoder(parse_float=str)  # an entity such as 1.50 keeps its spelling
    value_start = re.compile(r"\S")
    end, line, counted = 0, 1, 0
    while match := value_start.search(content, end):
        line += content.count("\n", counted, match.start())
        counted = match.start()
        try:
            value, end = decoder.raw_decode(content, counted)
        except json.JSONDecodeError as error:
            cause = f"{error.msg.removesuffix(' at')} at line {error.lineno}, column {error.colno}"
            raise ValueError(f"row {error.lineno if match[0] == '[' else line}: not valid JSON: {cause}") from None
        except RecursionError:
            raise ValueError(f"row {line}: the JSON is nested too deeply") from None
        if isinstance(value, list) and value and isinstance(value[0], dict):
            yield from enumerate(value, 1)
        elif value != []:
            yield line, value
