"""Make a small training set of NYT's dev file, less the texts that are also in its test file.

python benchmarks/nyt_from_dev.py nyt/dev.json nyt/test.json nyt-dev-only.jsonl
"""

import sys

import hf_rtf

dev, test, output = sys.argv[1:]
in_test = set(hf_rtf.read_dataset(test)["text"])
rows = hf_rtf.read_dataset(dev)
kept = rows.select([i for i, text in enumerate(rows["text"]) if text not in in_test])
kept.to_json(output)
print(f"Kept {len(kept)} of {len(rows)} rows.")
