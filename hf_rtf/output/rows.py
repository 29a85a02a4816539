"""Writes facts document by document: as JSON Lines, as CSV, or as a table for people."""

import json
from collections.abc import Iterable, Iterator
from typing import Any, TextIO

from rich.console import Console
from rich.table import Table
from rich.text import Text

from ..data.documents import Document
from ..models.locating import Fact
from .evidence import page_of, place, statements
from .spreadsheets import write_csv

Results = Iterable[tuple[Document, list[Fact]]]
_ORIGIN = ("source", "row", "id", "page")


def write_rows(results: Results, kind: str, format: str, file: TextIO) -> None:
    """`kind` is "triples" or "records"."""
    if format == "jsonl":
        for document, facts in results:
            print(json_line(document, facts, kind), file=file)
    elif format == "csv":
        write_csv(_csv_rows(results, kind), file)
    else:
        _print_tables(results, Console(file=file))


def json_line(document: Document, facts: list[Fact], kind: str) -> str:
    line = document.origin | {"text": document.text, kind: [fact | page_of(document, fact) for fact in facts]}
    # Half a surrogate pair has no UTF-8, and this turns it back into its JSON escape.
    return json.dumps(line, ensure_ascii=False).encode(errors="backslashreplace").decode()


def _csv_rows(results: Results, kind: str) -> Iterator[list[Any]]:
    """A row for each triple, or for each argument of a record, with the record's number."""
    columns = ["subject", "relation", "object"] if kind == "triples" else ["record", "type", "role", "entity"]
    yield [*columns, "score", "text", *_ORIGIN]
    for number, found in enumerate((s for result in results for s in statements(*result)), 1):
        rest = [round(found.score, 4), found.sentence.strip(), *(found.origin.get(key) for key in _ORIGIN)]
        if kind == "triples":
            yield [found.arguments[0]["text"], found.type, found.arguments[1]["text"], *rest]
        else:
            yield from ([number, found.type, a["role"], a["text"], *rest] for a in found.arguments)


def _print_tables(results: Results, console: Console) -> None:
    """A table for each document that has facts. As Text, a user's [brackets] are not read as markup."""
    tables = 0
    for document, facts in results:
        table = Table(title=Text(place(document.origin)), title_justify="left")
        found = list(statements(document, facts))
        are_triples = all(statement.pair for statement in found)
        columns = ["subject", "relation", "object"] if are_triples else ["type", "arguments"]
        for name in [*columns, "score", *["page"] * bool(document.page_starts)]:
            table.add_column(name, overflow="fold")
        for statement in found:
            cells = [statement.type, "\n".join(f"{a['role']}: {a['text']}" for a in statement.arguments)]
            if are_triples and statement.pair:
                cells = [statement.pair[0], statement.type, statement.pair[1]]
            page = [str(statement.origin["page"])] if document.page_starts else []
            table.add_row(*map(Text, [*cells, f"{statement.score:.2f}", *page]))
        if found:
            console.print(table)
            tables += 1
    if not tables:
        console.print("No facts found.")
