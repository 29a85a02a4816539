"""The personnel announcements of CCKS 2019 Task 5: the competition's JSON, with its texts, as records."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from .fields import Row
from .files import read_text
from .prose import unwrapped

CHANGES, STAYS = "人事变动", "继续担任"
RESIGNATION, SUCCESSION = "离职", "继任"
FIELDS = {
    RESIGNATION: ("离职高管姓名", "离职高管性别", "离职高管职务", "离职原因"),
    SUCCESSION: ("继任者姓名", "继任者性别", "继任者职务"),
}
_STAYS_ON = re.compile(r"[(（](?:仍然?|继续)(?:担任|任)?(?:公司)?(.+?)(?:的?职务)?[)）]$")
_SPACE_BY_HAN = re.compile(r"(?<=[^\x00-\x7f])[^\S\n]+|[^\S\n]+(?=[^\x00-\x7f])")


def is_personnel_file(value: Any) -> bool:
    return isinstance(value, Mapping) and any(isinstance(item, Mapping) and CHANGES in item for item in value.values())


def personnel_rows(documents: Mapping[str, Any], folder: Path) -> Iterator[Row]:
    """A native row for each announcement. Its text is the .txt or .pdf file of its name in `folder`."""
    files = sorted(path for path in folder.iterdir() if path.suffix.lower() in (".pdf", ".txt"))
    by_name = {path.stem: path for path in files}  # of both, the text file
    for name, document in documents.items():
        if name not in by_name:
            raise ValueError(f"{name}: there is no {name}.txt or .pdf in {folder}")
        changes = document.get(CHANGES) if isinstance(document, Mapping) else None
        if not isinstance(changes, list) or not all(isinstance(change, Mapping) for change in changes):
            raise ValueError(f"{name}: {CHANGES} must be a list of objects")
        records = [
            {"type": type_, "arguments": arguments}
            for change in changes
            for type_, fields in FIELDS.items()
            if (arguments := [a for field in fields for a in _arguments(field, str(change.get(field) or ""))])
        ]
        yield {"text": announcement_text(by_name[name]), "records": records}


def _arguments(field: str, value: str) -> list[dict[str, str]]:
    """A field of posts lists them with 、 and may end with those that are kept, in brackets."""
    value = _SPACE_BY_HAN.sub("", value).strip()
    if not field.endswith("职务"):
        return [{"role": field, "text": value}] if value else []
    kept = _STAYS_ON.search(value) if field in FIELDS[RESIGNATION] else None
    lists = {field: value[: kept.start()], STAYS: kept[1]} if kept else {field: value}
    return [{"role": role, "text": post} for role, posts in lists.items() for post in posts.split("、") if post]


def announcement_text(path: Path) -> str:
    """The text of a UTF-8 or PDF file, without page numbers, wrapped lines, and spaces beside Chinese characters."""
    if path.suffix.lower() == ".pdf":
        from ..pdf.reading import page_texts

        pages = list(page_texts(path))
    else:
        pages = read_text(path).split("\f")
    return _SPACE_BY_HAN.sub("", unwrapped(pages)[0])
