"""Extract facts from documents, as rows or as a knowledge graph."""

import argparse
import sys
from collections.abc import Iterator
from contextlib import nullcontext
from itertools import chain, tee
from pathlib import Path
from typing import Any

from tqdm import tqdm
from transformers import pipeline

from ..data.documents import Document, files_in, read_documents
from ..models.configuration_base import TASK
from ..models.configuration_pointer import PointerConfig
from ..models.pipeline_extraction import in_groups
from ..output.formats import GRAPH_FORMATS, ROW_FORMATS, format_of
from .options import check_output, load_model, positive

_GROUP_CHARACTERS = 50_000  # enough to batch by length, and few enough for results and progress to keep coming


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("files", metavar="FILE", nargs="*", help="text, JSON Lines, CSV, Parquet or PDF; folders; - for standard input")
    add("--text", action="append", default=[], help="a text itself; may be repeated")
    add("--model", required=True, help="a folder or a Hub id")
    add("--column", default="text", help="the field of a row that holds its text (default: %(default)s)")
    formats = ROW_FORMATS + GRAPH_FORMATS
    add("--format", choices=formats, type=str.lower, help="default: by the suffix of --output, else jsonl")
    add("--output", metavar="PATH", type=Path, help="a file, or a folder for neo4j (default: standard output)")
    add("--overwrite", action="store_true", help="replace --output if it exists")
    add("--threshold", type=positive(float), help="the lowest score to report (default: the model's)")
    add("--relation", metavar="NAME", action="append", help="report only this relation or type; may be repeated")
    add("--window-sentences", metavar="N", type=positive(int), help="sentences read together (default: the model's)")


def run(args: argparse.Namespace) -> int:
    format = args.format or (args.output and format_of(args.output)) or "jsonl"
    files = files_in(name for name in args.files if name != "-")
    reads_input = "-" in args.files or not (args.files or args.text)
    if reads_input and not args.files and sys.stdin.isatty():
        raise ValueError("Give a FILE or --text, or pipe a text in.")
    if format == "neo4j" and not args.output:
        raise ValueError("neo4j needs --output FOLDER.")
    if args.output:
        if any(args.output.resolve() in (file.resolve(), *file.resolve().parents) for file in files):
            raise ValueError(f"--output {args.output} is, or holds, one of the files to read. Choose another.")
        check_output(args.output, args.overwrite)
    options = {"threshold": args.threshold, "relations": args.relation, "window_sentences": args.window_sentences}
    pipe = pipeline(TASK, model=load_model(args.model), **options)

    failures = 0

    def report(error: Exception) -> None:
        nonlocal failures
        failures += 1
        tqdm.write(f"hf-rtf: error: {error}", sys.stderr)

    given = [Document(text) for text in args.text]
    if reads_input:
        given.append(Document(sys.stdin.buffer.read().decode("utf-8-sig")))
    groups = in_groups(
        chain(given, read_documents(files, args.column, report)), _GROUP_CHARACTERS, lambda d: len(d.text)
    )
    results = (pair for group in groups for pair in zip(group, pipe([d.text for d in group]), strict=True))
    kind = "records" if isinstance(pipe.model.config, PointerConfig) else "triples"
    _write(iter(tqdm(results, unit=" documents", delay=1)), kind, format, args)
    return int(failures > 0)


def _write(results: Iterator[Any], kind: str, format: str, args: argparse.Namespace) -> None:
    if format in ROW_FORMATS:
        from ..output.rows import write_rows

        encoding = "utf-8-sig" if format == "csv" else "utf-8"  # Excel reads CSV as UTF-8 only after a byte-order mark
        with args.output.open("w", encoding=encoding, newline="") if args.output else nullcontext(args.stdout) as file:
            write_rows(results, kind, format, file)
        return
    from ..output.graph import knowledge_graph
    from ..output.graph_files import graph_text, write_graph

    first, second = tee(results)
    graph = knowledge_graph((document for document, _ in first), (facts for _, facts in second))
    if args.output:
        write_graph(graph, args.output, format)
    else:
        args.stdout.write(graph_text(graph, format))
