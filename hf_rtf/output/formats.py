"""The formats that extracted facts can be written in."""

from pathlib import Path

ROW_FORMATS = ("jsonl", "csv", "table")  # written document by document
GRAPH_FORMATS = ("graphml", "turtle", "neo4j", "html")
_BY_SUFFIX = {"jsonl": "jsonl", "csv": "csv", "graphml": "graphml", "ttl": "turtle", "html": "html", "htm": "html"}


def format_of(path: Path) -> str | None:
    return _BY_SUFFIX.get(path.suffix.lower()[1:])
