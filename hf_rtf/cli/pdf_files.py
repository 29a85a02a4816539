"""What the PDF commands share: their options, a pool of processes over the files, and their output."""

import argparse
import json
import os
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import partial
from pathlib import Path
from typing import Any

from tqdm import tqdm

from ..output.spreadsheets import Worksheet, write_csv, write_xlsx
from .options import check_output, positive

Reader = Callable[[Path, str, bool], Any]  # given a file, its name in the output, and whether to show progress
_FORMATS = ("json", "csv", "xlsx")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("files", metavar="FILE.pdf", nargs="+", type=Path, help="PDFs, or folders of them")
    add("--format", choices=_FORMATS, type=str.lower, help="default: by the suffix of --output, else json")
    add("--output", metavar="PATH", type=Path, help="a file; for csv also a folder, which gets a file for each table")
    add("--overwrite", action="store_true", help="replace --output if it exists")
    add("--draw", metavar="DIR", type=Path, help="save pictures of the pages here, with the cells that were found")
    add("--workers", metavar="N", type=positive(int), help="processes for many files (default: one a core)")


class Batch:
    """The files of a command. Iterating gives (name, result) for each that could be read, in order."""

    def __init__(self, args: argparse.Namespace, read: Reader) -> None:
        self.args, self.read, self.failures = args, read, 0
        suffix = args.output.suffix.lower()[1:] if args.output else ""
        self.format = args.format or (suffix if suffix in _FORMATS else "json")
        self.is_folder = self.format == "csv" and args.output and suffix != "csv"
        self.files = list(dict.fromkeys(file for path in args.files for file in _pdfs_in(path)))
        if self.format == "xlsx" and not args.output:
            raise ValueError("xlsx needs --output FILE.xlsx.")
        if args.output:
            check_output(args.output, args.overwrite)

    def __iter__(self) -> Iterator[tuple[str, Any]]:
        seen: Counter[str] = Counter()
        names = []
        for file in self.files:
            seen[file.stem.lower()] += 1
            names.append(file.stem + f" ({seen[file.stem.lower()]})" * (seen[file.stem.lower()] > 1))
        outcomes = tqdm(self._outcomes(names), total=len(names), unit="file", delay=1, disable=len(names) == 1)
        for name, outcome in zip(names, outcomes, strict=True):
            if isinstance(outcome, Exception):
                self.failures += 1
                tqdm.write(f"hf-rtf: error: {outcome}", sys.stderr)
            else:
                yield name, outcome

    def _outcomes(self, names: list[str]) -> Iterator[Any]:
        if len(self.files) == 1:
            yield _attempt(self.read, True, self.files[0], names[0])
            return
        done, most = 0, self.args.workers or os.cpu_count() or 1
        workers = most
        while done < len(names):
            # If a process dies, the next file runs alone, to find out whether it was the cause.
            stop = len(names) if workers else done + 1
            pool = ProcessPoolExecutor(min(workers or 1, stop - done))
            try:
                for outcome in pool.map(partial(_attempt, self.read, False), self.files[done:stop], names[done:stop]):
                    done += 1
                    yield outcome
                workers = most
            except BrokenProcessPool:
                if not workers:
                    done += 1
                    yield ValueError(f"{self.files[done - 1]} crashed the PDF reader.")
                workers = 0 if workers else most
            finally:
                pool.shutdown(cancel_futures=True)

    def write(self, as_json: Callable[[], Any], sheets: Iterable[Worksheet]) -> int:
        """Write one or the other, as the options ask, and give the exit status."""
        output, content = self.args.output, as_json() if self.format == "json" else list(sheets)
        if self.failures == len(self.files):
            return 1
        if self.format == "xlsx":
            write_xlsx(content, output)
        elif self.is_folder:
            output.mkdir(exist_ok=True)
            for name, rows in content:
                with (output / f"{name}.csv").open("w", encoding="utf-8-sig", newline="") as file:
                    write_csv(rows, file)
        elif output:  # Excel reads CSV as UTF-8 only after a byte-order mark
            with output.open("w", encoding="utf-8-sig" if self.format == "csv" else "utf-8", newline="") as file:
                self._write_text(content, file)
        else:
            self._write_text(content, self.args.stdout)
        return int(self.failures > 0)

    def _write_text(self, content: Any, file: Any) -> None:
        if self.format == "json":
            print(json.dumps(content, ensure_ascii=False), file=file)
        else:
            for number, (name, rows) in enumerate(content):
                write_csv([*[[]] * (number > 0), *[[name]] * (len(content) > 1), *rows], file)


def _pdfs_in(path: Path) -> list[Path]:
    files = sorted(file for file in path.rglob("*") if file.suffix.lower() == ".pdf") if path.is_dir() else [path]
    if not files:
        raise FileNotFoundError(f"{path} has no PDFs.")
    return files


def _attempt(read: Reader, progress: bool, file: Path, name: str) -> Any:
    try:
        return read(file, name, progress)
    except (OSError, ValueError) as error:
        return error
    except Exception as error:  # whatever a strange file sets off, the others go on
        return ValueError(f"{file} could not be read: {error!r}")
