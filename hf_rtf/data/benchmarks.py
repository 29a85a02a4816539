"""The public benchmarks, as a `datasets` builder."""

import json
import logging
from collections.abc import Iterator
from typing import Any

import datasets

from .benchmark_files import BenchmarkFiles, Folder
from .fields import Row
from .files import json_rows, read_text
from .reading import RECORD_FEATURES, TRIPLE_FEATURES, read_rows
from .sources import RECORD_SOURCES, SOURCES

logger = logging.getLogger(__name__)

_SPLITS = ("train", "validation", "test")


class TripleBenchmark(datasets.GeneratorBasedBuilder):
    """`TripleBenchmark("webnlg")` builds from the pinned downloads; with a `data_dir`, from that folder's files."""

    BUILDER_CONFIGS = [datasets.BuilderConfig(name=name, version=datasets.Version("1.0.0")) for name in SOURCES]
    features = TRIPLE_FEATURES

    def __init__(self, config_name: str, data_dir: Folder | None = None, **kwargs: Any) -> None:
        name = _full_name(config_name)
        self.files = BenchmarkFiles(name, data_dir)
        # The cache is keyed by content, or an edited file would give its old rows.
        super().__init__(config_name=name, hash=self.files.digest, **kwargs)

    def _info(self) -> datasets.DatasetInfo:
        return datasets.DatasetInfo(features=self.features)

    def _split_generators(self, dl_manager: Any) -> list[datasets.SplitGenerator]:
        # Read here: datasets hides the cause of an error raised while generating. A list would count as shards.
        return [
            datasets.SplitGenerator(name, gen_kwargs={"rows": tuple(rows)}) for name, rows in self._splits().items()
        ]

    def _splits(self) -> dict[str, list[Row]]:
        return {split: read_rows(path) for split in _SPLITS if (path := self.files.get(split))}

    def _generate_examples(self, rows: tuple[Row, ...]) -> Iterator[tuple[int, Row]]:
        yield from enumerate(rows)

    def relations(self) -> list[str]:
        """The benchmark's own list of relations, some of which its training file lacks. Empty if it has none."""
        path = self.files.get("relations")
        listed = json.loads(read_text(path)) if path else {}
        ids = listed[-1] if isinstance(listed, list) else listed  # {name: id}, bare or as the last item of a list
        return sorted(ids, key=lambda name: ids[name])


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
            if path := self.files.get(part):
                ids = (raw.get("id", f"{part} {number}") for number, raw in json_rows(read_text(path)))
                published.setdefault(part.partition("_")[0], {}).update(zip(ids, read_rows(path), strict=True))
        if not (path := self.files.get("split_ids")):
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


def _full_name(name: str, config: str | None = None) -> str:
    name, variant = (part.lower().replace("*", "_star").replace("-", "_").strip("_") for part in (name, config or ""))
    if variant not in ("", "default"):
        name = variant if variant.startswith(name) else f"{name}_{variant}"
    if name not in SOURCES | RECORD_SOURCES:
        raise ValueError(f"There is no benchmark called {name!r}. Choose from {', '.join(SOURCES | RECORD_SOURCES)}.")
    return name
