"""The extract command."""

import argparse
import hashlib
import json
import sys
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from itertools import chain, islice, tee
from pathlib import Path
from typing import Any

from accelerate.utils import broadcast_object_list, gather_object
from tqdm import tqdm

from ..data.documents import Document, files_in, read_documents
from ..models.configuration_pointer import PointerConfig
from ..models.engines import head_bytes
from ..models.locating import Fact
from ..models.pipeline_extraction import in_groups
from ..output.formats import GRAPH_FORMATS, ROW_FORMATS, format_of
from ..output.journal import Journal, is_unfinished
from ..output.rows import json_line, write_rows
from ..training.evaluation import process_state
from .model_options import add_engine, add_model, load_pipeline
from .options import check_output, positive

_GROUP_CHARACTERS = 50_000  # enough to batch by length, and few enough for results and progress to keep coming
_Result = tuple[Document, list[Fact]]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("files", metavar="FILE", nargs="*", help="text, JSON Lines, CSV, Parquet or PDF; folders; - for standard input")
    add("--text", action="append", default=[], help="a text itself; may be repeated")
    add_model(parser)
    add_engine(parser)
    add("--column", default="text", help="the field of a row that holds its text (default: %(default)s)")
    formats = ROW_FORMATS + GRAPH_FORMATS
    add("--format", choices=formats, type=str.lower, help="default: by the suffix of --output, else jsonl")
    add("--output", metavar="PATH", type=Path, help="a file, or a folder for neo4j (default: standard output)")
    add("--overwrite", action="store_true", help="replace --output if it exists")
    add("--threshold", type=positive(float), help="the lowest score to report (default: the model's)")
    add("--relation", metavar="NAME", action="append", help="report only this relation or type; may be repeated")
    add("--window-sentences", metavar="N", type=positive(int), help="sentences read together (default: the model's)")


def run(args: argparse.Namespace) -> int:
    state = process_state()
    format = args.format or (args.output and format_of(args.output)) or "jsonl"
    if format == "neo4j" and not args.output:
        raise ValueError("neo4j needs --output FOLDER.")
    files, texts = _files(args), args.text + _piped_text(args, state.num_processes)
    options = {"threshold": args.threshold, "relations": args.relation, "window_sentences": args.window_sentences}
    pipe = load_pipeline(args, **options)

    state.wait_for_everyone()  # all have listed their files before any is written
    journal, in_place = None, format == "jsonl"
    is_stream = not args.output or args.output.is_fifo() or args.output.is_char_device()
    if state.is_main_process and not is_stream:
        inputs = [*files, args.onnx] if args.onnx else files
        fingerprint = _fingerprint(inputs, pipe.model, [texts, args.column, format, options])
        journal = Journal(args.output, fingerprint, in_place, args.overwrite)
    [done] = broadcast_object_list([journal.done if journal else 0])
    failures = 0

    def report(error: Exception) -> None:
        nonlocal failures
        if state.is_main_process:
            failures += 1
            tqdm.write(f"hf-rtf: error: {error}", sys.stderr)

    documents = chain(map(Document, texts), read_documents(files, args.column, report))
    rounds = _extracted(pipe, islice(documents, done, None), state, done)
    if not state.is_main_process:
        for _ in rounds:
            pass
        return 0
    kind = "records" if isinstance(pipe.model.config, PointerConfig) else "triples"
    if journal:
        for of_round in rounds:
            journal.append(json_line(d, f, kind) if in_place else json.dumps([vars(d), f]) for d, f in of_round)
        if not in_place:
            _write(((Document(**d), facts) for d, facts in map(json.loads, journal)), kind, format, args)
        journal.finish()
    else:
        _write(chain.from_iterable(rounds), kind, format, args)
    return int(failures > 0)


def _files(args: argparse.Namespace) -> list[Path]:
    files = files_in(name for name in args.files if name != "-")
    if not args.output:
        return files
    target, goes_on = args.output.resolve(), is_unfinished(args.output)
    # A run that goes on may find its own beginnings in a folder that it reads.
    if any(_is_within(Path(name), target) for name in (args.files if goes_on else files)):
        raise ValueError(f"--output {args.output} is, or holds, one of the files to read. Choose another.")
    if not goes_on:
        check_output(args.output, args.overwrite)
        return files
    return [file for file in files if not _is_within(file, target)]


def _is_within(path: Path, target: Path) -> bool:
    return path.resolve().is_relative_to(target)


def _piped_text(args: argparse.Namespace, processes: int) -> list[str]:
    if "-" not in args.files and (args.files or args.text):
        return []
    if processes > 1:
        raise ValueError("Several processes cannot share standard input. Give a FILE.")
    if not args.files and sys.stdin.isatty():
        raise ValueError("Give a FILE or --text, or pipe a text in.")
    return [sys.stdin.buffer.read().decode("utf-8-sig")]


def _fingerprint(files: list[Path], model: Any, settings: Any) -> str:
    """Of all that decides the results, but for the hardware."""
    digest = hashlib.sha256(json.dumps([settings, model.config.to_diff_dict()]).encode())
    for file in files:
        digest.update(repr((str(file), (status := file.stat()).st_size, status.st_mtime_ns)).encode())
    digest.update(head_bytes(model))
    return digest.hexdigest()


def _extracted(pipe: Any, documents: Iterable[Document], state: Any, done: int) -> Iterator[list[_Result]]:
    """The results in order, a round at a time. In a round each process takes one group, the same as one alone would."""
    groups = in_groups(documents, _GROUP_CHARACTERS, lambda document: len(document.text))
    with tqdm(unit=" documents", delay=1, initial=done, disable=not state.is_main_process) as bar:
        while of_round := list(islice(groups, state.num_processes)):
            own = chain.from_iterable(of_round[state.process_index :: state.num_processes])
            found = gather_object(pipe([document.text for document in own]))
            yield list(zip(chain.from_iterable(of_round), found, strict=True))
            bar.update(len(found))


def _write(results: Iterator[_Result], kind: str, format: str, args: argparse.Namespace) -> None:
    if format in ROW_FORMATS:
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
