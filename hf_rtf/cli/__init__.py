"""The `hf-rtf` command. Results go to standard output; progress and messages to standard error."""

import argparse
import contextlib
import json
import logging
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

_COMMANDS = {
    "extract": "Extract facts from documents, as rows or as a knowledge graph.",
    "train": "Train a model on labelled texts. Run the same command again to resume it after an interruption.",
    "evaluate": "Score a model's pipeline output against labelled texts.",
    "export": "Write an RTF model as an ONNX file, in fp32 or int8, for --onnx.",
    "tables": "Extract the tables of PDFs, joined across pages.",
    "statements": "Extract the six financial statements of Chinese reports, and check their arithmetic.",
}
_PDF_COMMANDS = ("tables", "statements")


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: error: {message} (see {self.prog} --help)\n")


def main(argv: Sequence[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    parser = _Parser(prog="hf-rtf", description="Turn text into facts.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, summary in _COMMANDS.items():
        subparser = commands.add_parser(name, help=summary, description=summary)
        if name in argv[:1]:  # only the chosen one is imported, as a model's commands take seconds to
            command = import_module(f".{name}", __name__)
            subparser.add_argument("--verbose", action="store_true", help="log more, and show an error's traceback")
            command.add_arguments(subparser)
    args = parser.parse_args(argv)
    runs_model = argv[0] not in _PDF_COMMANDS

    logging.basicConfig(format="%(message)s")
    logging.getLogger("hf_rtf").setLevel(logging.INFO if args.verbose else logging.WARNING)
    if runs_model and not args.verbose:
        import transformers

        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
    args.stdout = sys.stdout
    try:
        with contextlib.redirect_stdout(sys.stderr):  # Trainer prints its log
            result = command.run(args)
    except BrokenPipeError:  # the reader, such as head, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (OSError, ValueError, ModuleNotFoundError) as error:
        if args.verbose:
            raise
        print(f"hf-rtf: error: {' '.join(str(error).split())}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    is_main = True
    if runs_model:
        from .model_options import leave_process_group

        is_main = leave_process_group() == 0
    if isinstance(result, int):  # the command has written its own output, and this is its status
        return result
    if is_main:
        print(json.dumps(result, ensure_ascii=False, indent=2))
    return 0
