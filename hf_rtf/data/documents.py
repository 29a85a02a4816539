"""Streams the documents that facts are extracted from: text, JSON, CSV, Parquet and PDF files, and folders of them."""

import csv
import json
import os
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .csv_triples import column_names, find_header
from .fields import lower_keys
from .files import MAX_FILE_BYTES, json_rows, read_text
from .prose import unwrapped

Location = str | os.PathLike[str]
_Row = tuple[int, Any]  # its number, and its value or the ValueError that says why it has none


@dataclass
class Document:
    text: str
    origin: dict[str, Any] = field(default_factory=dict)  # its `source`; for a row, also its `row` and any `id`
    page_starts: list[int] | None = None

    def page_of(self, offset: int) -> int | None:
        """The page, counted from 1, if the document is a PDF."""
        return None if self.page_starts is None else bisect_right(self.page_starts, offset)


def read_documents(
    paths: Location | Iterable[Location], column: str = "text", on_error: Callable[[Exception], None] | None = None
) -> Iterator[Document]:
    """Each text or PDF file, and each row of the others, in order. A row's text is under `column`.

    A file or row that cannot be read raises an error with its place, or is handed to `on_error` and passed over.
    """

    def report(error: Exception) -> None:
        if on_error is None:
            raise error
        on_error(error)

    for path in files_in([paths] if isinstance(paths, str | os.PathLike) else paths):
        reader = _ROW_READERS.get(path.suffix.lower())
        items = _row_documents(path, reader(path, column), column) if reader else map(_whole_file, [path])
        for item in _until_error(items, path):
            if isinstance(item, Exception):
                report(item)
            else:
                yield item


def files_in(paths: Iterable[Location]) -> list[Path]:
    """The files themselves, and from folders those of a known suffix that are not hidden; each once."""
    files: dict[Path, Path] = {}
    for path in map(Path, paths):
        if not path.exists():
            raise FileNotFoundError(f"There is no file or folder {path}.")
        found = [path]
        if path.is_dir():
            visible = (f for f in path.rglob("*") if not any(p.startswith(".") for p in f.relative_to(path).parts))
            found = sorted(file for file in visible if file.suffix.lower() in _SUFFIXES and file.is_file())
            if not found:
                raise FileNotFoundError(f"{path} has no files that end in {', '.join(_SUFFIXES)}.")
        for file in found:
            files.setdefault(file.resolve(), file)
    return list(files.values())


def _until_error(items: Iterator[Any], path: Path) -> Iterator[Any]:
    try:
        yield from items
    except UnicodeDecodeError:
        yield ValueError(f"{path} is not UTF-8 text. Save the file as UTF-8.")
    except (OSError, ValueError, csv.Error) as error:
        yield error if str(path) in str(error) else ValueError(f"{path}, {error}")


def _whole_file(path: Path) -> Document:
    if path.suffix.lower() != ".pdf":
        text = read_text(path, newline="")  # offsets count a file's own line ends
        if "\0" in text:
            raise ValueError(f"{path} is not UTF-8 text. Save the file as UTF-8.")
        return Document(text, {"source": str(path)})
    from ..pdf.reading import page_texts

    text, starts = unwrapped(page_texts(path))
    if not text:
        raise ValueError(f"{path} has no text. A scanned PDF needs OCR first.")
    return Document(text, {"source": str(path)}, starts)


def _row_documents(path: Path, rows: Iterator[_Row], column: str) -> Iterator[Document | Exception]:
    key = column.strip().lower()
    for number, row in rows:
        fields = lower_keys(row) if isinstance(row, Mapping) else {key: row}
        if isinstance(row, ValueError):
            yield ValueError(f"{path}, row {number}: {row}")
        elif key not in fields:
            yield ValueError(f"{path}, row {number}: no {column!r} among the fields {list(row)}")
        elif not isinstance(fields[key], str):
            yield ValueError(f"{path}, row {number}: {column!r} must be a string, not {fields[key]!r:.60}")
        else:
            id_ = {"id": fields["id"]} if isinstance(fields.get("id"), str | int) else {}
            yield Document(fields[key], {"source": str(path), "row": number} | id_)


def _json(path: Path, _: str) -> Iterator[_Row]:
    for number, value in json_rows(read_text(path)):
        yield from enumerate(value, 1) if isinstance(value, list) else [(number, value)]


def _json_lines(path: Path, column: str) -> Iterator[_Row]:
    with path.open("rb") as file:
        if file.peek(64).removeprefix(b"\xef\xbb\xbf").lstrip().startswith(b"["):
            yield from _json(path, column)
            return
        for number, line in enumerate(file, 1):
            try:
                text = line.decode("utf-8-sig")
                if text.strip():
                    yield number, json.loads(text)
            except UnicodeDecodeError:
                yield number, ValueError("this is not UTF-8 text")
            except (ValueError, RecursionError) as error:
                yield number, ValueError(f"not valid JSON: {getattr(error, 'msg', error)}")


def _csv(path: Path, column: str) -> Iterator[_Row]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_FILE_BYTES))
    with path.open(encoding="utf-8-sig", newline="") as file:
        [name] = column_names([column], {})
        header_line, delimiter, header = find_header(file, [name], {})
        reader = csv.reader(file, delimiter=delimiter, skipinitialspace=len(header) > 1, strict=True)
        while True:
            number = header_line + reader.line_num + 1
            try:
                cells = next(reader)
            except StopIteration:
                return
            except csv.Error as error:
                last = header_line + reader.line_num
                extent = f", which costs the rows up to {last}" if last > number else ""
                yield number, ValueError(f"a quote is not closed or not doubled{extent} ({error})")
                continue
            if len(header) == 1:  # nothing needs separating, so a comma is part of the text, in quotes or not
                cells = [delimiter.join(cells)]
            if any(cell.strip() for cell in cells[len(header) :]) or 0 < len(cells) <= header.index(name):
                if any(cell.strip() for cell in cells):
                    yield number, ValueError(f"{len(cells)} cells under {len(header)} columns")
            elif any(cell.strip() for cell in cells) and column_names(cells, {}) != header:
                row = dict(zip(header, cells, strict=False))
                yield number, row | {column: row[name]}


def _parquet(path: Path, column: str) -> Iterator[_Row]:
    from pyarrow.parquet import ParquetFile

    with ParquetFile(path) as file:
        names = {name.strip().lower(): name for name in file.schema_arrow.names}
        if column.strip().lower() not in names:
            raise ValueError(f"no {column!r} among the columns {list(names.values())}")
        wanted = [names[key] for key in dict.fromkeys([column.strip().lower(), "id"]) if key in names]
        yield from enumerate((row for batch in file.iter_batches(1024, columns=wanted) for row in batch.to_pylist()), 1)


_ROW_READERS = {
    ".jsonl": _json_lines,
    ".ndjson": _json_lines,
    ".json": _json,
    ".csv": _csv,
    ".tsv": _csv,
    ".parquet": _parquet,
}
_SUFFIXES = (".txt", ".md", ".pdf", *_ROW_READERS)
