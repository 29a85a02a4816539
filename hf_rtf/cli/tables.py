"""The tables command."""

import argparse
import logging
import re
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

from ..output.spreadsheets import Worksheet
from . import pdf_files

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    pdf_files.add_arguments(parser)
    parser.add_argument("--pages", metavar="1,4-6", nargs="+", type=_pages, help="counted from 1 (default: all)")


def _pages(text: str) -> list[range]:
    found = [re.fullmatch(r"\s*(\d+)\s*(?:[-–]\s*(\d+)\s*)?", part) for part in text.split(",") if part.strip()]
    ranges = [range(int(match[1]), int(match[2] or match[1]) + 1) for match in found if match]
    if not found or len(ranges) < len(found) or not all(ranges):
        raise argparse.ArgumentTypeError(f"expected page numbers such as 1,4-6, not {text!r}")
    return ranges


def run(args: argparse.Namespace) -> int:
    from ..pdf.extraction import extract_tables  # noqa: F401  (once, before the processes start)

    batch = pdf_files.Batch(args, partial(_read, args.pages and list(chain(*args.pages)), args.draw))
    tables = ((name, number, table) for name, of_file in batch for number, table in enumerate(of_file, 1))
    return batch.write(
        lambda: [table for _, _, table in tables],
        (Worksheet(f"{name}-{number}-p{table['pages'][0]}", table["rows"]) for name, number, table in tables),
    )


def _read(pages: list[range] | None, draw: Path | None, file: Path, name: str, progress: bool) -> list[Any]:
    from ..pdf.drawing import draw_tables
    from ..pdf.extraction import extract_tables

    tables = extract_tables(file, chain(*pages) if pages else None, progress=progress)
    if not tables:
        logger.warning("%s: no table found. A table needs rulings or shading in at least one direction.", file)
    if draw:
        draw_tables(file, tables, draw, name)
    return [{"file": str(file)} | table.to_dict() for table in tables]
