"""Finds a benchmark's files, in a folder or by download.

This stays apart from the builders: `datasets` replaces `Path` in a builder's module with a class of its own.
"""

import hashlib
import logging
import os
import re
from pathlib import Path

import datasets

from .sources import RECORD_SOURCES, SOURCES

logger = logging.getLogger(__name__)

Folder = str | os.PathLike[str]
_FILE_WORDS = {"train": "train", "validation": "dev|val|valid|validation", "test": "test", "relations": "rel2id"}
_FEWFC_WORDS = {part: part for part in (*RECORD_SOURCES["fewfc"], "split_ids")}


class BenchmarkFiles:
    """Those in `folder` if one is given, else the pinned downloads. `digest` changes with their content."""

    def __init__(self, name: str, folder: Folder | None) -> None:
        self.pins = (SOURCES | RECORD_SOURCES)[name]
        self.local = _local_files(name, Path(folder)) if folder else {}
        ids = {part: _blob_id(path) for part, path in self.local.items()}
        for part, blob_id in ids.items():
            if part in self.pins and blob_id != self.pins[part].blob_id:
                logger.warning("%s differs from the published %s file of %s.", self.local[part], part, name)
        self.digest = hashlib.sha256(repr(ids or self.pins).encode()).hexdigest()[:16]

    def get(self, part: str) -> Path | None:
        if self.local or part not in self.pins:
            return self.local.get(part)
        url, blob_id = self.pins[part]
        try:
            path = Path(datasets.DownloadManager().download(url))
        except OSError as error:
            raise ConnectionError(f"Could not download {url}. Give a folder of its files as the data dir.") from error
        if _blob_id(path) != blob_id:
            path.unlink()
            raise ValueError(f"The download of {url} does not match its pinned checksum.")
        return path


def _local_files(name: str, folder: Path) -> dict[str, Path]:
    inner = (folder / spelling for spelling in (name, name.removesuffix("_any").replace("_", "-")))
    folder = next(filter(Path.is_dir, inner), folder)
    files = sorted(path for path in folder.iterdir() if path.suffix.lower() in (".json", ".jsonl", ".csv", ".tsv"))
    found = {}
    for part, words in (_FEWFC_WORDS if name == "fewfc" else _FILE_WORDS).items():
        matches = [path for path in files if re.search(rf"(^|[\W_])({words})($|[\W_])", path.stem.lower())]
        if len(matches) > 1:
            raise ValueError(f"{folder} has more than one {part} file: {matches[0].name} and {matches[1].name}.")
        if matches:
            found[part] = matches[0]
    if not found.keys() - {"relations", "split_ids"}:
        wanted = ", ".join(RECORD_SOURCES[name]) if name == "fewfc" else "train, dev or test"
        raise FileNotFoundError(f"{folder} has no JSON or CSV file with {wanted} in its name.")
    return found


def _blob_id(path: Path) -> str:
    content = path.read_bytes()
    return hashlib.sha1(b"blob %d\0" % len(content) + content).hexdigest()
