"""The `hf-rtf` command. Results go to standard output; progress and messages to standard error."""

import argparse
import contextlib
import gc
import json
import logging
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

import torch
import transformers

from . import evaluate, extract, statements, tables, train


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: error: {message} (see {self.prog} --help)\n")


def main(argv: Sequence[str] | None = None) -> int:
    parser = _Parser(prog="hf-rtf", description="Turn text into facts.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for command in (extract, train, evaluate, tables, statements):
        name = command.__name__.rpartition(".")[2]
        subparser = commands.add_parser(name, help=command.__doc__, description=command.__doc__)
        subparser.add_argument("--verbose", action="store_true", help="log more, and show an error's traceback")
        subparser.set_defaults(run=command.run)
        command.add_arguments(subparser)
    args = parser.parse_args(argv)

    logging.basicConfig(format="%(message)s")
    logging.getLogger("hf_rtf").setLevel(logging.INFO if args.verbose else logging.WARNING)
    if not args.verbose:
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
    args.stdout = sys.stdout
    try:
        with contextlib.redirect_stdout(sys.stderr):  # Trainer prints its log
            result = args.run(args)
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
    if isinstance(result, int):  # the command has written its own output, and this is its status
        return result
    if _leave_process_group() == 0:
        print(json.dumps(result, ensure_ascii=False, indent=2))
    return 0


def _leave_process_group() -> int:
    """This process's rank. Without these steps, in this order, a distributed run sometimes aborts at exit."""
    if not (torch.distributed.is_available() and torch.distributed.is_initialized()):
        return 0
    rank = torch.distributed.get_rank()
    torch.distributed.barrier()
    gc.collect()
    torch.distributed.destroy_process_group()
    return rank
