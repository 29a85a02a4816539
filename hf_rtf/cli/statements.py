"""The statements command."""

import argparse
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from tqdm import tqdm

from ..output.spreadsheets import Worksheet
from . import pdf_files


def add_arguments(parser: argparse.ArgumentParser) -> None:
    pdf_files.add_arguments(parser)
    parser.add_argument("--strict", action="store_true", help="exit with 3 if a check fails or a statement is missing")


def run(args: argparse.Namespace) -> int:
    from ..pdf.report import read_report  # noqa: F401  (once, before the processes start)

    batch, problems = pdf_files.Batch(args, partial(_read, args.draw)), []

    def reports() -> Iterator[tuple[str, Any]]:
        for name, report in batch:
            found = report.problems()
            problems.extend(found)
            passed = sum(check.passed for check in report.checks)
            summary = f"{len(report.statements)} statements; {passed} of {len(report.checks)} checks pass"
            for line in (*found, summary):
                tqdm.write(f"{name}: {line}", sys.stderr)
            yield name, report

    status = batch.write(
        lambda: {name: report.to_dict() for name, report in reports()},
        (Worksheet(f"{s.name}-{name}", s.rows()) for name, report in reports() for s in report.statements),
    )
    return status or 3 * bool(args.strict and problems)


def _read(draw: Path | None, file: Path, name: str, progress: bool) -> Any:
    from ..pdf.drawing import draw_tables
    from ..pdf.report import read_report

    report = read_report(file, progress=progress)
    if draw:
        draw_tables(file, [statement.table for statement in report.statements], draw, name)
    return report
