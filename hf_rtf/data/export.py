"""What the scripts in dataset_scripts/ run."""

import argparse
from pathlib import Path

from huggingface_hub import DatasetCard

from .benchmarks import load_dataset


def export_benchmark(name: str, card_path: Path) -> None:
    """Write a benchmark and its card where the command line says."""
    parser = argparse.ArgumentParser(
        description=f"Write {name} as a folder that datasets.load_dataset and the Hub take."
    )
    parser.add_argument("output", type=Path, help="the folder to write")
    parser.add_argument("--data-dir", help="the benchmark's files, instead of downloading them")
    args = parser.parse_args()
    try:
        splits = load_dataset(name, data_dir=args.data_dir)
    except (OSError, ValueError) as error:
        parser.exit(1, f"{parser.prog}: error: {error}\n")

    # Parquet keeps the column types; the JSON loader would guess them, and read dates as timestamps.
    files = [{"split": str(split), "path": f"data/{split}.parquet"} for split in splits]
    (args.output / "data").mkdir(parents=True, exist_ok=True)
    for file in files:
        splits[file["split"]].to_parquet(args.output / file["path"])
    card = DatasetCard.load(card_path)
    card.data["configs"] = [{"config_name": "default", "data_files": files}]
    card.save(args.output / "README.md")
