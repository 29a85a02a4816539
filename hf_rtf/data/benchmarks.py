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

from .fields import Row
from .files import json_rows, read_text
from .reading import RECORD_FEATURES, TRIPLE_FEATURES, read_rows
from .sources import RECORD_SOURCES, SOURCES, Pinned

logger = logging.getLogger(__name__)

Folder = str | os.PathLike[str]
_SPLITS = ("train", "validation", "test")
_FILE_WORDS = {"train": "train", "validation": "dev|val|valid|validation", "test": "test", "relations": "rel2id"}
_FEWFC_WORDS = {part: part for part in (*RECORD_SOURCES["fewfc"], "split_ids")}


class TripleBenchmark(datasets.GeneratorBasedBuilder):
    """`TripleBenchmark("webnlg")` builds from the pinned downloads; with a `data_dir`, from that folder's files."""

    BUILDER_CONFIGS = [datasets.BuilderConfig(name=name, version=datasets.Version("1.0.0")) for name in SOURCES]
    features = TRIPLE_FEATURES

    def __init__(self, config_name: str, data_dir: Folder | None = None, **kwargs: Any) -> None:
        name = _full_name(config_name)
        self.local = _local_files(name, Path(data_dir)) if data_dir else {}
        # The cache is keyed by content, or an edited file would give its old rows.
        ids = {part: _blob_id(path) for part, path in self.local.items()} or _pins(name)
        super().__init__(config_name=name, hash=hashlib.sha256(repr(ids).encode()).hexdigest()[:16], **kwargs)

    def _info(self) -> datasets.DatasetInfo:
        return datasets.DatasetInfo(features=self.features)

    def _split_generators(self, dl_manager: Any) -> list[datasets.SplitGenerator]:
        # Read here: datasets hides the cause of an error raised while generating. A list would count as shards.
        return [
            datasets.SplitGenerator(name, gen_kwargs={"rows": tuple(rows)}) for name, rows in self._splits().items()
        ]

    def _splits(self) -> dict[str, list[Row]]:
        return {split: read_rows(path) for split in _SPLITS if (path := self._file(split))}

    def _generate_examples(self, rows: tuple[Row, ...]) -> Iterator[tuple[int, Row]]:
        yield from enumerate(rows)

    def relations(self) -> list[str]:
        """The benchmark's own list of relations, some of which its training file lacks. Empty if it has none."""
        path = self._file("relations")
        listed = json.loads(path.read_text(encoding="utf-8-sig")) if path else {}
        ids = listed[-1] if isinstance(listed, list) else listed  # {name: id}, bare or as the last item of a list
        return sorted(ids, key=lambda name: ids[name])

    def _file(self, part: str) -> Path | None:
        if self.local or part not in _pins(self.config.name):
            return self.local.get(part)
        url, blob_id = _pins(self.config.name)[part]
        try:
            path = Path(datasets.DownloadManager().download(url))
        except OSError as error:
            raise ConnectionError(f"Could not download {url}. Give a folder of its files as the data dir.") from error
        if _blob_id(path) != blob_id:
            path.unlink()
            raise ValueError(f"The download of {url} does not match its pinned checksum.")
        return path


class RecordBenchmark(TripleBenchmark):
    """The same for `fewfc`, `drug_combo` and `drug_combo_any`, whose rows have records."""

    BUILDER_CONFIGS = [datasets.BuilderConfig(name=name, version=datasets.Version("1.0.0")) for name in RECORD_SOURCES]
    features = RECORD_FEATURES

    def _splits(self) -> dict[str, list[Row]]:
        if self.config.name == "fewfc":
            return self._fewfc_splits()
        splits = super()._splits()
        if self.config.name == "drug_combo_any":
            for record in (record for rows in splits.values() for row in rows for record in row["records"]):
                record["type"] = "combination"
        return splits

    def _fewfc_splits(self) -> dict[str, list[Row]]:
        """The usual splits if a file lists their ids; else the published ones, with base and transfer types joined."""
        published: dict[str, dict[str, Row]] = {}
        for part in RECORD_SOURCES["fewfc"]:
            if path := self._file(part):
                ids = (raw.get("id", f"{part} {number}") for number, raw in json_rows(read_text(path)))
                published.setdefault(part.partition("_")[0], {}).update(zip(ids, read_rows(path), strict=True))
        if not (path := self._file("split_ids")):
            logger.warning("Without casee_split_ids.json, fewfc has its authors' splits, not those of most papers.")
            return {split: list(rows.values()) for split, rows in published.items()}
        by_id = {id_: row for rows in published.values() for id_, row in rows.items()}
        listed = json.loads(read_text(path))
        try:
            return {split: [by_id[id_] for id_ in listed[split.replace("validation", "dev")]] for split in _SPLITS}
        except KeyError as error:
            raise ValueError(
                f"{path} must list train, dev and test by ids of FewFC's four files; {error} is missing."
            ) from None


def builder(name: str, config: str | None = None, data_dir: Folder | None = None) -> TripleBenchmark:
    name = _full_name(name, config)
    return (RecordBenchmark if name in RECORD_SOURCES else TripleBenchmark)(name, data_dir)


def load_dataset(name: str, config: str | None = None, data_dir: Folder | None = None) -> datasets.DatasetDict:
    """A benchmark's splits. `config` may name a variant: ("webnlg", "star") is "webnlg_star"."""
    benchmark = builder(name, config, data_dir)
    benchmark.download_and_prepare()
    return benchmark.as_dataset()


def _pins(name: str) -> dict[str, Pinned]:
    return (SOURCES | RECORD_SOURCES)[name]


def _full_name(name: str, config: str | None = None) -> str:
    name, variant = (part.lower().replace("*", "_star").replace("-", "_").strip("_") for part in (name, config or ""))
    if variant not in ("", "default"):
        name = variant if variant.startswith(name) else f"{name}_{variant}"
    if name not in SOURCES | RECORD_SOURCES:
        raise ValueError(f"There is no benchmark called {name!r}. Choose from {', '.join(SOURCES | RECORD_SOURCES)}.")
    return name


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
            if part in _pins(name) and _blob_id(matches[0]) != _pins(name)[part].blob_id:
                logger.warning("%s differs from the published %s file of %s.", matches[0], part, name)
    if not found.keys() - {"relations", "split_ids"}:
        wanted = ", ".join(_pins(name)) if name == "fewfc" else "train, dev or test"
        raise FileNotFoundError(f"{folder} has no JSON or CSV file with {wanted} in its name.")
    return found


def _blob_id(path: Path) -> str:
    content = path.read_bytes()
    return hashlib.sha1(b"blob %d\0" % len(content) + content).hexdigest()
