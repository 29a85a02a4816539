"""From a Chinese annual or interim report to its six statements."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import regex

from .checks import Check, check
from .extraction import read_sheets, whole_tables
from .joining import Sheet
from .mending import mend
from .reading import Source
from .statement import GROUP, KINDS, SCOPES, Statement, statements_in
from .table import Table

logger = logging.getLogger(__name__)

_NAMES = [f"{kind}（{scope}）" for kind in KINDS for scope in SCOPES]
_FRONT_PAGES = 15  # the security's code and name stand in these
_FIELDS = {"code": r"(?:证券|股票|公司|A股)代码", "name": r"(?:证券|股票|公司|A股)简称"}
_VALUES = {"code": r"\d{6}(?!\d)", "name": r"[^|、，,；;/（(：:]+"}
# Some quarterly reports never print their code. The exchanges' downloads are named "code-name-title".
_FILE_NAME = regex.compile(r"(?<code>(00|30|43|6[08]|8[378]|92)\d{4})(?!\d)(-(?<name>[^-]*\p{Han}[^-]*)-)?")


@dataclass
class Report:
    code: str
    name: str
    statements: list[Statement]
    checks: list[Check]

    def problems(self) -> list[str]:
        """A line for each check that fails, each statement that is missing, and each that cannot be checked."""
        found, checked = {statement.name for statement in self.statements}, {c.statement for c in self.checks}
        has_group = any(statement.scope == GROUP for statement in self.statements)
        return [
            *(f"{name} was not found" for name in _NAMES if name not in found and (has_group or GROUP not in name)),
            *(f"{name} has no totals to check" for name in _NAMES if name in found - checked),
            *(str(c) for c in self.checks if not c.passed),
        ]

    def to_dict(self) -> dict[str, Any]:
        return {"证券代码": self.code, "证券简称": self.name} | {s.name: s.to_dict() for s in self.statements}


def extract_statements(pdf: Source, *, progress: bool = False) -> dict[str, Any]:
    """A report in the JSON of the CCKS 2019 competition. Checks that fail and missing statements are logged."""
    report = read_report(pdf, progress=progress)
    for problem in report.problems():
        logger.warning("%s: %s", pdf, problem)
    return report.to_dict()


def read_report(pdf: Source, *, progress: bool = False) -> Report:
    """A report's statements with each item's page, and all of their checks. Reading stops after the sixth."""
    fields: dict[str, str] = {}
    tables, seen = [], set[str]()
    for table in whole_tables(_noting_fields(read_sheets(pdf, None, progress), fields)):
        if names := {statement.name for statement in statements_in(table)} - seen:
            tables.append(table)
            seen |= names
            if len(seen) == len(_NAMES):
                break
    if not tables:
        raise ValueError(f"{pdf} has no table titled as a Chinese balance sheet, income or cash flow statement.")
    mend(tables)
    first = {statement.name: statement for table in reversed(tables) for statement in statements_in(table)}
    statements = [first[name] for name in _NAMES if name in first]
    checks = [result for statement in statements for result in check(statement)]
    named = _FILE_NAME.match(Path(pdf).stem)
    fields = (named.groupdict("") if named else {"code": "", "name": ""}) | fields
    return Report(fields["code"], fields["name"], statements, checks)


def _noting_fields(sheets: Iterable[Sheet], fields: dict[str, str]) -> Iterator[Sheet]:
    """Passes the sheets on, and puts the first security code and name that they give into `fields`."""
    for sheet in sheets:
        if sheet.number <= _FRONT_PAGES:
            texts = ["|".join(part.text for part in line.parts) for line in sheet.lines]
            texts += [text for part in sheet.parts for text in _labelled_cells(part.table)]
            for text in texts:
                text = regex.sub(f"(?=(?<!^){'|'.join(_FIELDS.values())})", "|", text.replace(" ", ""))
                for field, label in _FIELDS.items():
                    if found := regex.search(rf"{label}(?:[(（]A股[)）])?[:：|]+({_VALUES[field]})", text):
                        fields.setdefault(field, found[1])
        yield sheet


def _labelled_cells(table: Table) -> Iterator[str]:
    """Each cell with the one after it; with the one below it, if its row is a header."""
    rows = table.rows
    for row, below in zip(rows, [*rows[1:], []], strict=True):
        cells = [cell for cell in row if cell]
        is_header = regex.search(
            f"{_FIELDS['name']}\\|{_FIELDS['code']}|{_FIELDS['code']}\\|{_FIELDS['name']}", "|".join(cells)
        )
        yield from (f"{a}|{b}" for a, b in zip(*((row, below) if is_header else (cells, cells[1:])), strict=False))
