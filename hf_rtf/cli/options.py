"""Options that several commands have."""

import argparse
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any


def positive(kind: type) -> Callable[[str], Any]:
    def number(text: str) -> Any:
        if not 0 < (value := kind(text)) < math.inf:
            raise argparse.ArgumentTypeError(f"must be above 0, not {text}")
        return value

    return number


def check_output(path: Path, overwrite: bool) -> None:
    if path.suffix.lower() == ".pdf" or not path.parent.is_dir():
        raise ValueError(f"--output cannot be {path}: it is a PDF, or its folder is missing.")
    if (any(path.iterdir()) if path.is_dir() else path.is_file()) and not overwrite:
        raise FileExistsError(f"{path} exists. Choose another --output, or pass --overwrite.")
