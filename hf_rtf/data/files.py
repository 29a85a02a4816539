"""A file's text, and the JSON values in it."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

MAX_FILE_BYTES = 2**30


def read_text(path: Path, newline: str | None = None) -> str:
    if path.stat().st_size > MAX_FILE_BYTES:
        raise ValueError(f"{path} is larger than the limit of {MAX_FILE_BYTES >> 30} GiB. Split it.")
    try:
        with path.open(encoding="utf-8-sig", newline=newline) as file:
            return file.read()
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise ValueError(f"{path}, row {line}: this is not UTF-8 text. Save the file as UTF-8.") from None


def json_rows(content: str) -> Iterator[tuple[int, Any]]:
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
