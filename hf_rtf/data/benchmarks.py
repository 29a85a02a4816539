"""The public benchmarks, as a `datasets` builder."""

import hashlib
import json
import logging
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import datasets

from .reading import FEATURES, read_rows
from .rows import Row
from .sources import SOURCES

logger = logging.getLogger(__name__)

Folder = str | os.PathLike[str]
_SPLITS = ("train", "validation", "test")
_FILE_WORDS = {"train": "train", "validation": "dev|val|valid|validation", "test": "test", "relations": "rel2id"}


class TripleBenchmark(datasets.GeneratorBasedBuilder):
    """`TripleBenchmark("webnlg")` builds from the pinned downloads; with a `data_dir`, from that folder's files."""

    BUILDER_CONFIGS = [datasets.BuilderConfig(name=name, version=datasets.Version("1.0.0")) for name in SOURCES]

    def __init__(self, config_name: str, data_dir: Folder | None = None, **kwargs: Any) -> None:
        name = _full_name(config_name)
        self.local = _local_files(name, Path(data_dir)) if data_dir else {}
        # The cache is keyed by content, or an edited file would give its old rows.
        ids = {part: _blob_id(path) for part, path in self.local.items()} or SOURCES[name]
        super().__init__(config_name=name, hash=hashlib.sha256(repr(ids).encode()).hexdigest()[:16], **kwargs)

    def _info(self) -> datasets.DatasetInfo:
        return datasets.DatasetInfo(features=FEATURES)

    def _split_generators(self, dl_manager: Any) -> list[datasets.SplitGenerator]:
        # Read here: datasets hides the cause of an error raised while generating. A list would count as shards.
        splits = {split: tuple(read_rows(path)) for split in _SPLITS if (path := self._file(split))}
        return [datasets.SplitGenerator(split, gen_kwargs={"rows": rows}) for split, rows in splits.items()]

    def _generate_examples(self, rows: tuple[Row, ...]) -> Iterator[tuple[int, Row]]:
        yield from enumerate(rows)

    def relations(self) -> list[str]:
        """The benchmark's own list of relations, some of which its training file lacks. Empty if it has none."""
        path = self._file("relations")
        listed = json.loads(path.read_text(encoding="utf-8-sig")) if path else {}
        ids = listed[-1] if isinstance(listed, list) else listed  # {name: id}, bare or as the last item of a list
        return sorted(ids, key=lambda name: ids[name])

    def _file(self, part: str) -> Path | None:
        if self.local or part not in SOURCES[self.config.name]:
            return self.local.get(part)
        url, blob_id = SOURCES[self.config.name][part]
        try:
            path = Path(datasets.DownloadManager().download(url))
        except OSError as error:
            raise ConnectionError(f"Could not download {url}. Give a folder of its files as the data dir.") from error
        if _blob_id(path) != blob_id:
            path.unlink()
            raise ValueError(f"The download of {url} does not match its pinned checksum.")
        return path


def load_dataset(name: str, config: str | None = None, data_dir: Folder | None = None) -> datasets.DatasetDict:
    """A benchmark's splits. `config` may name a variant: ("webnlg", "star") is "webnlg_star"."""
    builder = TripleBenchmark(_full_name(name, config), data_dir)
    builder.download_and_prepare()
    return builder.as_dataset()


def _full_name(name: str, config: str | None = None) -> str:
    name, variant = (part.lower().replace("*", "_star").replace("-", "_").strip("_") for part in (name, config or ""))
    if variant not in ("", "default"):
        name = variant if variant.startswith(name) else f"{name}_{variant}"
    if name not in SOURCES:
        raise ValueError(f"There is no benchmark called {name!r}. Choose from {', '.join(SOURCES)}.")
    return name


def _local_files(name: str, folder: Path) -> dict[str, Path]:
    folder = folder / name if (folder / name).is_dir() else folder
    files = sorted(path for path in folder.iterdir() if path.suffix.lower() in (".json", ".jsonl", ".csv", ".tsv"))
    found = {}
    for part, words in _FILE_WORDS.items():
        matches = [path for path in files if re.search(rf"(^|[\W_])({words})($|[\W_])", path.stem.lower())]
        if len(matches) > 1:
            raise ValueError(f"{folder} has more than one {part} file: {matches[0].name} and {matches[1].name}.")
        if matches:
            found[part] = matches[0]
            if part in SOURCES[name] and _blob_id(matches[0]) != SOURCES[name][part].blob_id:
                logger.warning("%s differs from the published %s file of %s.", matches[0], part, name)
    if not found.keys() & set(_SPLITS):
        raise FileNotFoundError(f"{folder} has no JSON or CSV file with train, dev or test in its name.")
    return found


def _blob_id(path: Path) -> str:
    content = path.read_bytes()
    return hashlib.sha1(b"blob %d\0" % len(content) + content).hexdigest()
