"""CSV with a triple a row, as spreadsheets save it."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

from .fields import COMPLETE_FOR

_REQUIRED = ("text", "subject", "relation", "object")
_ALIASES = {"sentence": "text", "head": "subject", "predicate": "relation", "tail": "object"}
_HEADER_WITHIN = 50  # lines


def csv_rows(content: str) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each line's number, and a native row of its one triple; of none, if only its text is filled in."""
    csv.field_size_limit(max(csv.field_size_limit(), len(content)))
    stream = io.StringIO(content, newline="")
    header_line, delimiter, header = find_header(stream, _REQUIRED)
    has_spans = any(re.fullmatch("(subject|object)_(span|start)", name) for name in header)
    reader = csv.reader(stream, delimiter=delimiter, skipinitialspace=not has_spans, strict=True)
    number = header_line + 1
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells) and column_names(cells) != header:
                yield number, _row(header, cells, has_spans)
            number = header_line + reader.line_num + 1
    except (csv.Error, ValueError) as error:
        raise ValueError(f"row {number}: {error}") from None


def column_names(cells: list[str], aliases: Mapping[str, str] = _ALIASES) -> list[str]:
    names = [re.sub(r"[\s-]+", "_", cell.strip().lower()) for cell in cells]
    return [aliases[name] if name in aliases and aliases[name] not in names else name for name in names]


def find_header(
    lines: Iterable[str], required: Sequence[str], aliases: Mapping[str, str] = _ALIASES
) -> tuple[int, str, list[str]]:
    """Read up to the line that names the `required` columns, and give its number, its separator and its names."""
    for number, line in enumerate(islice(lines, _HEADER_WITHIN), 1):
        for delimiter in ",;\t|":
            header = column_names(next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), []), aliases)
            if set(required) <= set(header):
                if repeated := [name for name in required if header.count(name) > 1]:
                    raise ValueError(f"row {number}: two columns are called {repeated[0]!r}")
                return number, delimiter, header
    raise ValueError(f"rows 1 to {_HEADER_WITHIN}: found no header with the columns {', '.join(required)}")


def _row(header: list[str], cells: list[str], has_spans: bool) -> dict[str, Any]:
    if any(cell.strip() for cell in cells[len(header) :]):
        raise ValueError(f"{len(cells)} cells under {len(header)} columns; put quotes round a cell with a separator")
    if len(cells) <= max(map(header.index, _REQUIRED)):
        raise ValueError(f"only {len(cells)} cells under {len(header)} columns")
    values = dict(zip(header, cells, strict=False))
    if not values["text"].strip():
        raise ValueError("the text is empty; repeat it on the row of each of its triples")
    text = values["text"] if has_spans else values["text"].strip()
    row = {"text": text, COMPLETE_FOR: list(filter(str.strip, values.get(COMPLETE_FOR, "").split(";"))) or None}
    if not any(values[name].strip() for name in _REQUIRED[1:]):
        return row | {"triples": []}
    return row | {"triples": [values | {f"{side}_span": _span(values, side) for side in ("subject", "object")}]}


def _span(values: dict[str, str], side: str) -> list[int] | None:
    """From a `<side>_span` column, or from `<side>_start` and `<side>_end`."""
    given = " ".join(values.get(f"{side}_{part}", "") for part in ("span", "start", "end")).strip()
    if not given:
        return None
    if not (match := re.fullmatch(r"[\[(]?\s*(\d+)(?:\.0+)?[\s,;:-]+(\d+)(?:\.0+)?\s*[\])]?", given)):
        raise ValueError(f"the {side}'s span must be two whole numbers, not {given!r}")
    return [int(offset) for offset in match.groups()]
